"""How code bears on a test that never names it: at import, by a patch, or as a fixture."""

import ast
import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from eeebot.runners.python.references import last_name
from eeebot.runners.python.syntax.outline import Function, chain_of, is_fixture, run_at_once
from eeebot.runners.python.syntax.sources import Definition, Sources

_PATCHING = re.compile(r"(set|del)(attr|item)|patch|globals|exec|eval")


def calls_at_import(sources: Sources, path: str) -> Iterator[ast.expr]:
    """The calls into the tree, decorators included, that importing `path` makes."""
    decorators = decorators_in(sources, path)
    for node in run_at_once(sources.syntax(path) or ast.Pass()):
        if not isinstance(node, ast.expr) or not (isinstance(node, ast.Call) or node in decorators):
            continue
        if chain := chain_of(getattr(node, "func", node)):
            found = sources.meaning(path, chain)
            if isinstance(found, Definition) or sources.locate(found, path):
                yield node


def decorators_in(sources: Sources, path: str) -> set[ast.expr]:
    nodes = run_at_once(sources.syntax(path) or ast.Pass())
    return {each for node in nodes for each in getattr(node, "decorator_list", ())}


def patches(before: Sources, after: Sources, path: str, node: ast.AST) -> bool:
    """Whether `node`, or a new helper that it leads to, puts something in other code's place."""
    seen, waiting = set(), [(path, node)]
    while waiting:
        if (place := waiting.pop()) in seen:
            continue
        seen.add(place)
        path, node = place
        for each in ast.walk(node):
            if isinstance(each, ast.Call) and _is_a_patch(each):
                return True
            if not (chain := chain_of(each)):
                continue
            found = after.meaning(path, chain)
            is_stored = len(chain) > 1 and isinstance(getattr(each, "ctx", None), ast.Store)
            if is_stored and isinstance(found, str) and chain[0] in after.scope(path).bindings:
                return True
            if not any(_definitions(before, found)):
                waiting += _definitions(after, found)
    return False


def is_a_fixture(sources: Sources, path: str, name: str) -> bool:
    return any(
        is_fixture(each) for _, each in _definitions(sources, sources.meaning(path, (name,)))
    )


def conftests(sources: Sources, path: str) -> list[str]:
    files = (str(folder / "conftest.py") for folder in PurePosixPath(path).parents)
    return [file for file in files if file in sources.reach.files]


def fixtures_behind(sources: Sources, path: str) -> Iterator[str]:
    """The fixtures that a `conftest.py` may bring in for the tests in `path`, unasked."""
    for conftest in conftests(sources, path):
        for node in getattr(sources.syntax(conftest), "body", ()):
            if isinstance(node, Function) and is_fixture(node):
                yield from (each.arg for each in node.args.args)
                if _is_autouse(node):
                    yield node.name


def imported_autouse(sources: Sources, path: str) -> list[str]:
    """The fixtures that act on every test in `path` merely because it imports them."""
    scope = sources.scope(path)
    imported = (name for name in scope.bindings if isinstance(scope.only(name), str))
    return [
        name
        for name in imported
        for _, node in _definitions(sources, sources.meaning(path, (name,)))
        if _is_autouse(node)
    ]


def fixtures_named_in(nodes: Iterable[ast.AST]) -> Iterator[str]:
    for call in (each for node in nodes for each in ast.walk(node)):
        if isinstance(call, ast.Call) and "fixture" in last_name(call):
            yield from (str(each.value) for each in call.args if isinstance(each, ast.Constant))


def _is_autouse(node: ast.AST) -> bool:
    return "autouse" in "".join(map(ast.unparse, getattr(node, "decorator_list", ())))


def _is_a_patch(call: ast.Call) -> bool:
    name = chain_of(call.func)
    is_on_itself = name == ("setattr",) and list(map(chain_of, call.args[:1])) == [("self",)]
    return any(map(_PATCHING.fullmatch, name)) and not is_on_itself


def _definitions(sources: Sources, found: Definition | str) -> Iterator[tuple[str, ast.AST]]:
    if isinstance(found, Definition) and found.parts:
        for binding in sources.scope(found.path).bindings.get(found.parts[0], ()):
            if not isinstance(binding, str):
                yield found.path, binding
