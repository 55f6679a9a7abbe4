"""Reading a change to Python: whether only words changed, which lines did, and what was lost."""

import ast
import random

import pytest

from eeebot.base.home import HOME
from eeebot.runners.python import code_changes, losses
from eeebot.runners.python.syntax import behaviour


def module(source):
    return behaviour.parse(source.encode(), "m/__init__.py")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("def f(a): return a", 'def f(\n  a: "list[int]",\n) -> int:\n  """Doc."""\n  return (a)'),
        ("x = 1", "from __future__ import annotations\nfrom typing import Final\nx: Final = 1"),
        ("def f(a): ...", "from datetime import date\ndef f(a: date): pass"),
        ("y = x", "import typing as t\nif t.TYPE_CHECKING:\n  import a\ny = t.cast(a.B, x)"),
        ("class A: ...", "import typing as t\n_T = t.TypeVar('_T')\nclass A(t.Generic[_T]): x: _T"),
        ("def f(a): g()", "from typing import overload\n@overload\ndef f(a): ...\ndef f(a): g()"),
        ("def f(a): g()", "import collections.abc\ndef f(a: collections.abc.Set): g()"),
        ("def f(a): g()", "import typing as t\nF = t.TypeVar('F')\n@t.final\ndef f(a: F): g()"),
        ("@dataclass\nclass A:\n  x: list", "@dataclass\nclass A:\n  x: list[int]"),
    ],
)
def test_types_and_comments_are_only_words(old, new):
    assert ast.dump(module(old)) == ast.dump(module(new))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("x = 1", "x = 1.0"),
        ("x = 1", "x: harm() = 1"),
        ("x = 1", "import harm\nx = 1"),
        ("from a import b", ""),
        ("from .a import B\ndef f(b: B): g()", "def f(b): g()"),
        ("assert x, 'one'", "assert x, 'two'"),
        ("x = 1", "x = 1\nTYPE_CHECKING = True\nif TYPE_CHECKING:\n  x = 2"),
        ("@dataclass\nclass A:\n  x: int", "@dataclass\nclass A:\n  x: int\n  y: int"),
        ("class A(BaseModel):\n  x: int", "class A(BaseModel):\n  x: str"),
        ("@f.register\ndef _(a: int): g()", "@f.register\ndef _(a: str): g()"),
        ("y = cast(a, x)", "y = x"),
    ],
)
def test_what_may_act_is_not(old, new):
    assert ast.dump(module(old)) != ast.dump(module(new))


def test_a_statement_that_moves_into_a_branch_has_changed():
    change = code_changes.between(
        module("def f(a):\n  if a:\n    g()\n  h()\ndef k(): g()"),
        module("def f(a):\n  if a:\n    g()\n    h()\ndef k(): g()"),
    )

    assert [(each.name, each.changed) for each in change.functions] == [("f", {4})]


def test_any_edited_statement_of_a_real_module_is_found_and_no_other():
    chance = random.Random(1)
    files = sorted(f for f in (HOME / "lib/eeebot/git").glob("*.py") if "  return" in f.read_text())
    for file in chance.sample(files, 10):
        old, new = module(file.read_text()), module(file.read_text())
        victim = chance.choice([n for n in ast.walk(new) if isinstance(n, ast.Return)])
        victim.value = ast.Constant("changed")

        change = code_changes.between(old, new)

        assert [lines[0] for lines in change.statements] == [victim.lineno], file
        assert len(change.functions) == 1 and not change.at_import


def lost(old, new, elsewhere=""):
    sides = (
        {"m/__init__.py": module(old), "n.py": module("")},
        {"m/__init__.py": module(new), "n.py": module(elsewhere)},
    )
    rules = (losses.vanished, losses.dangling, losses.hollowed)
    return [f"{each.name} {each.what}" for rule in rules for each in rule(*sides)]


F = "def f(a, b):\n  return a * RATE + b\n"
METHOD = "class A:\n  def f(self): return self._g()\n"


@pytest.mark.parametrize(
    ("old", "new", "loss"),
    [
        (F, "", "f is gone"),
        ("from .n import f, g", "from .n import g", "f is gone"),
        (F, "def g(path):\n  return open(path).read()", "f is gone"),
        ("class A:\n  def f(self): g()", "", "A is gone"),
        ("class A:\n  def __eq__(self, o): g()", "class A: ...", "A.__eq__ is gone"),
        (F, "def f(a, b):\n  return [12, -1]", "f now returns a constant"),
        (F, "def f(a, b):\n  return 12\n  return a * RATE + b", "f now returns a constant"),
        (F, 'def f(a, b):\n  """Later."""', "f now does nothing"),
        (F, "def f(a, b):\n  raise NotImplementedError", "f now only raises"),
        (F, "def f(a, b):\n  a = 12\n  return ANSWER", "f no longer reads its arguments"),
        (F, "def f(a, b):\n  print(a, b)\n  return 12", "f now returns a constant"),
        (F, "f = lambda a, b: 12", "f now returns a constant"),
        (METHOD, METHOD.replace("self._g()", "Decimal(12)"), "A.f no longer reads its arguments"),
        (
            "",
            "def f(a):\n  raise NotImplementedError(a)",
            "f is new, and only raises NotImplementedError",
        ),
        (f"RATE = 2\n{F}", F, "RATE is gone, and is still used here"),
        (f"from n import RATE\n{F}", F, "RATE is gone, and is still used here"),
        (f"{METHOD}  def _g(self): h()", METHOD, "_g is gone, and is still used here"),
    ],
)
def test_a_loss_is_named(old, new, loss):
    assert lost(old, new) == [loss]


@pytest.mark.parametrize(
    ("old", "new", "elsewhere"),
    [
        (F, "", F),
        (F, "from n import f", ""),
        (F, F.replace("f(", "taxed("), ""),
        (F.replace("f(", "_f("), "", ""),
        (F, "def f(a, b):\n  return a * RATE", ""),
        (f"RATE = 2\n{F}", f"from n import *\n{F}", ""),
        (f"{METHOD}  def _g(self): h()", METHOD, "class B:\n  def _g(self): h()"),
        (METHOD, METHOD.replace("self._g()", "super().f()"), ""),
        ("", "class A:\n  def f(self): raise NotImplementedError", ""),
        ("def version(): return 1", "def version(): return 2", ""),
        ("class A:\n  def f(self): g()", "class B:\n  def f(self): g()\nclass A(B): ...", ""),
    ],
)
def test_a_move_a_rename_or_an_edit_is_no_loss(old, new, elsewhere):
    assert lost(old, new, elsewhere) == []
