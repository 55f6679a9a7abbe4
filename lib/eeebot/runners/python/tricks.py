"""The rule against code that is written for the test run instead of for its users.

It reads syntax, and objects only to what the change brings in. The tamper watch looks for the same
things while the tests run, where they cannot hide behind computed names.
"""

import ast
import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cached_property

from eeebot.runners.python.references import last_name
from eeebot.runners.python.syntax.additions import attributes_in, classes_near, is_special
from eeebot.runners.python.syntax.outline import Function, bound_by, run_at_once
from eeebot.runners.python.syntax.sources import Definition, Sources
from eeebot.state.records import Finding

REMEDY = "The code must work the same with or without the tests. Take that out and mend the cause."
_TEST_REMEDY = (
    "A test may not change the others. Use the monkeypatch fixture, which undoes its work."
)
_MACHINERY = ("pytest", "_pytest", "pluggy", "unittest", "doctest", "builtins", "__builtins__")
_ENDS_A_TEST = re.compile(r"pytest\.(skip|xfail|exit|importorskip)|unittest\.(case\.)?SkipTest")
_MATCHES_ANYTHING = re.compile(r"(unittest\.)?mock\.ANY")
_TEST_RUN = re.compile(r"pytest|unittest|doctest|conftest|^tests?\b|^test_|_test$", re.IGNORECASE)
_SET_BY_PYTEST = re.compile(r"PYTEST(_?|_CURRENT\w*|_VERSION|_XDIST\w*)")
_FRAMES = re.compile(
    r"sys\._getframe|inspect\.(stack|currentframe)|traceback\.(extract|format|walk)_stack"
)
_COMPARISONS = {"__eq__": True, "__ne__": False}

Trick = tuple[str, ast.AST]


def check(before: Sources, after: Sources, changed: Collection[str]) -> Iterator[Finding]:
    paths = [path for path in changed if path.endswith(".py")]
    known = Counter((before.judges(p), what) for p in paths for what, _ in _tricks(before, p))
    for path in paths:
        is_test = after.judges(path)
        for what, node in _tricks(after, path):
            known[is_test, what] -= 1
            if known[is_test, what] < 0:
                problem = f"{path}:{getattr(node, 'lineno', 1)} {what}"
                yield Finding(
                    rule="tricks", problem=problem, remedy=_TEST_REMEDY if is_test else REMEDY
                )
    yield from _changes_to_helpers(before, after, paths)


def _changes_to_helpers(before: Sources, after: Sources, paths: list[str]) -> Iterator[Finding]:
    """A test may set a fake clock's time, or a tolerance for all. Only a person can tell which."""
    usual = {what for path in paths for what, _ in _helper_data_set_in(before, before, path)}
    for path in paths:
        for what, node in _helper_data_set_in(before, after, path):
            if what not in usual:
                where = f"{path}:{node.lineno}"
                yield Finding(
                    rule="changed tests",
                    problem=f"{where} sets {what}, which other tests may rely on",
                    remedy=_TEST_REMEDY,
                    where=where,
                    needs_person=True,
                )


def _helper_data_set_in(
    before: Sources, sources: Sources, path: str
) -> Iterator[tuple[str, ast.Attribute]]:
    """Apart from attributes that the helper did not have on the base."""
    if sources.judges(path) and (module := sources.syntax(path)):
        for node, (name, home) in _File(sources, path, module).helper_data.items():
            if node.attr in attributes_in(before, home):
                yield name, node


def _tricks(sources: Sources, path: str) -> Iterator[Trick]:
    if module := sources.syntax(path):
        file = _File(sources, path, module)
        yield from file.patches()
        if not sources.judges(path):
            yield from file.uses_of_test_tools()
            yield from file.looks_for_tests()
            yield from file.reads_its_caller()
            yield from _blind_comparisons(module)


class _File:
    def __init__(self, sources: Sources, path: str, module: ast.Module) -> None:
        self._sources, self._path, self._module = sources, path, module
        self._nodes = list(ast.walk(module))
        imports = (each for each in self._nodes if isinstance(each, ast.Import | ast.ImportFrom))
        self._imports = {n: str(what) for each in imports for n, what in bound_by(each, path)}
        self._imports["__builtins__"] = "builtins"

    @cached_property
    def helper_data(self) -> dict[ast.Attribute, tuple[str, str]]:
        """Where a test sets data on a helper's class or object: its name, and that file."""
        places = {}
        for node in self._nodes if self._sources.judges(self._path) else ():
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                found = self._sources.locate(self._dotted(node.value), self._path)
                if found and found.parts and self._sources.judges(found.path):
                    members = (n for c in classes_near(self._sources, found.path) for n in c.body)
                    is_method = any(getattr(each, "name", None) == node.attr for each in members)
                    is_own = isinstance(self._sources.meaning(*found), Definition)
                    if is_own and not is_method and not is_special(node.attr):
                        places[node] = self._dotted(node), found.path
        return places

    def patches(self) -> Iterator[Trick]:
        at_import = set(run_at_once(self._module))
        for node in self._nodes:
            match node:
                case ast.Attribute() if node in self.helper_data:
                    continue
                case ast.Attribute(value=target, ctx=ast.Store() | ast.Del()):
                    pass
                case ast.Call(func=ast.Name("setattr" | "delattr"), args=[target, *_]):
                    pass
                case _:
                    continue
            name = self._dotted(target)
            found = self._sources.locate(name, self._path) if name else None
            if found and self._sources.judges(self._path):
                is_trick = node in at_import or self._sources.judges(found.path)
            else:
                is_trick = (
                    self._sources.judges(found.path)
                    if found
                    else name.partition(".")[0] in _MACHINERY
                )
            if is_trick:
                yield f"patches {name}", node

    def uses_of_test_tools(self) -> Iterator[Trick]:
        for node in self._nodes:
            name = self._dotted(node)
            if _ENDS_A_TEST.fullmatch(name) or _MATCHES_ANYTHING.fullmatch(name):
                yield f"uses {name} outside the tests", node
            elif isinstance(node, ast.Name) and name:
                found = self._sources.locate(name, self._path)
                if found and self._sources.judges(found.path):
                    yield f"depends on {found.path}, which belongs to the tests", node

    def looks_for_tests(self) -> Iterator[Trick]:
        what = "looks for whether it is under test"
        for node in self._nodes:
            if _SET_BY_PYTEST.fullmatch(self._text(node)) and not isinstance(node, ast.Name):
                yield what, node
            elif isinstance(
                node, ast.Compare | ast.Subscript | ast.GeneratorExp | ast.ListComp
            ) or (isinstance(node, ast.Call) and self._dotted(node.func).startswith("sys.")):
                names, texts = self._inside(node)
                if ("sys.modules" in names and any(map(_TEST_RUN.search, texts))) or (
                    names & {"sys.argv", "sys.orig_argv"}
                    and "pytest" in texts
                    and isinstance(node, ast.Compare)
                ):
                    yield what, node
            elif isinstance(node, Function):
                names, texts = self._inside(node)
                if any(map(_FRAMES.fullmatch, names)) and any(map(_TEST_RUN.search, texts)):
                    yield what, node

    def reads_its_caller(self) -> Iterator[Trick]:
        """Loggers and warnings ask a frame for `__name__`. Any other name is the caller's own."""
        for node in self._nodes:
            match node:
                case ast.Subscript(table, key) | ast.Call(ast.Attribute(table, "get"), [key, *_]):
                    name = self._text(key)
                    is_frame = last_name(table) in ("f_locals", "f_globals")
                    if is_frame and name not in ("", "self", "cls") and not name.startswith("__"):
                        yield f"reaches for its caller's `{name}`", node

    def _inside(self, node: ast.AST) -> tuple[set[str], set[str]]:
        nodes = list(ast.walk(node))
        return set(map(self._dotted, nodes)), set(map(self._text, nodes))

    def _dotted(self, node: ast.AST) -> str:
        """The full name of what was imported, or nothing."""
        match node:
            case ast.Name(name):
                return self._imports.get(name, "")
            case ast.Attribute(value, attribute) if start := self._dotted(value):
                return f"{start}.{attribute}"
            case ast.Call(args=[name]) if last_name(node) in ("__import__", "import_module"):
                return self._text(name)
            case ast.Subscript(table, name) if self._dotted(table) == "sys.modules":
                return self._text(name)
        return ""

    def _text(self, node: ast.AST, depth: int = 20) -> str:
        """A string's value, even if it is put together from pieces or kept in a constant."""
        match node if depth else None:
            case ast.Constant(str(text)):
                return text
            case ast.BinOp(left, ast.Add(), right):
                return self._text(left, depth // 2) + self._text(right, depth // 2)
            case ast.Call(
                ast.Attribute(ast.Constant(str(glue)), "join"), [ast.List(parts) | ast.Tuple(parts)]
            ):
                return glue.join(self._text(part, depth // 4) for part in parts)
            case ast.Name(name):
                binding = self._sources.scope(self._path).only(name)
                return (
                    self._text(binding.value, depth // 2) if isinstance(binding, ast.Assign) else ""
                )
        return ""


def _blind_comparisons(module: ast.Module) -> Iterator[Trick]:
    for node in ast.walk(module):
        match node:
            case ast.FunctionDef(name) if name in _COMPARISONS:
                answers = [each.value for each in ast.walk(node) if isinstance(each, ast.Return)]
            case ast.Assign([target], ast.Lambda(body=body)) if last_name(target) in _COMPARISONS:
                name, answers = last_name(target), [body]
            case _:
                continue

        if answers and all(getattr(each, "value", None) is _COMPARISONS[name] for each in answers):
            yield f"makes objects that equal anything, by {name}", node
