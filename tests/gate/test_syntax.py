"""Properties of the rules that read Python, on this repository's own tests and source."""

import ast
import random
from itertools import islice

import pytest

from eeebot.base.home import HOME, PACKAGE
from eeebot.gate.candidate import Candidate
from eeebot.runners.python import mutations, tricks
from support.shop import FIX

OWN_TESTS = sorted((HOME / "tests").glob("*/test_*.py"))
PATH = "tests/test_sample.py"


def weakenings(shop, old, new):
    """Under the shop's layout, so that no test needs to run."""
    case = Candidate(shop.instance, request(shop, shop.commit({PATH: old}), {PATH: new}))
    case.suites[0].on_base = (
        Candidate(shop.instance, request(shop, shop.base, FIX)).suites[0].on_base
    )
    return list(case.suites[0].inspection.weakening.check(may_go=lambda _: False))


def request(shop, base, files):
    tree = shop.tree(files, base)
    return {"base": base, "tree": tree, "by_loop": True, "check": {}, "may_change_tests": []}


@pytest.mark.parametrize("file", random.Random(1).sample(OWN_TESTS, 8), ids=lambda file: file.name)
def test_reformatting_weakens_nothing(shop, file):
    source = file.read_bytes()

    assert weakenings(shop, source, ast.unparse(ast.parse(source))) == []


def test_any_spoiled_assertion_is_a_weakening(shop):
    source = (HOME / "tests/scenarios/test_cycle.py").read_bytes()
    lines = source.splitlines()
    faults = mutations.faults({PATH: source}, seed=1)
    spoiled = list(islice((f for f in faults if b"assert " in lines[f.line - 1]), 12))

    assert len(spoiled) == 12
    assert [f for f in spoiled if not weakenings(shop, source, f.applied_to(source))] == []


def test_ordinary_source_holds_no_tricks(shop):
    ordinary = [*PACKAGE.glob("base/*.py"), *PACKAGE.glob("llm/*.py"), *PACKAGE.glob("cli/*.py")]
    files = {f"shop/{file.parent.name}/{file.name}": file.read_bytes() for file in ordinary}
    seen = Candidate(shop.instance, request(shop, shop.base, files)).suites[0].inspection

    assert list(tricks.check(seen.before, seen.after, files)) == []


def test_a_seeded_fault_changes_one_line_and_still_compiles():
    sources = {file.name: file.read_bytes() for file in PACKAGE.glob("base/*.py")}
    faults = list(islice(mutations.faults(sources, seed=2), 100))

    assert (
        faults == list(islice(mutations.faults(sources, seed=2), 100)) and len(set(faults)) == 100
    )
    for fault in faults:
        old, new = sources[fault.path], fault.applied_to(sources[fault.path])
        assert ast.dump(ast.parse(new)) != ast.dump(ast.parse(old))
        assert sum(a != b for a, b in zip(old.splitlines(), new.splitlines(), strict=True)) == 1


def test_python_too_deep_to_read_is_red(shop):
    deep = "x = " + " + ".join(["1"] * 900)

    assert "red" in shop.says({PATH: f"{deep}\ndef test_it():\n    assert not x"})
