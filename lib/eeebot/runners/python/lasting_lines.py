"""The lines of a module whose effect may outlast the test that runs them.

A later test then uses what they left, such as a cached result, without running the code that
made it. So its own lines do not show all that it depends on.
"""

import ast
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_CACHES = re.compile(r"cache|memo|lazy", re.IGNORECASE)
_MUTATORS = re.compile(r"add|append|extend|insert|put|set|setdefault|update")
_FIELD = re.compile(r"self\.(\w+)")


class Lasting(NamedTuple):
    line: int
    # Of what it stores, which is then read by that name. None if a reader may run no line.
    name: str | None = None
    is_in_a_wrapper: bool = False  # So it may keep the result of any function.


def lines_of_the_import(source: bytes) -> list[int]:
    """Without those that also run when a function is called."""

    def is_a_one_liner(statement: ast.stmt) -> bool:
        if isinstance(statement, _Function):
            return statement.body[0].lineno == statement.lineno
        return any(isinstance(node, ast.Lambda) for node in ast.walk(statement))

    return [each.lineno for each in _parsed(source).body if not is_a_one_liner(each)]


def lasting_lines(source: bytes) -> list[Lasting]:
    """Those in functions that fill a cache, or that change what is shared."""
    module = _parsed(source)
    nodes = list(ast.walk(module))
    # As in `square = lru_cache()(_square)`.
    calls = (node for node in nodes if isinstance(node, ast.Call) and node.args)
    cached = _named_in(c.args[0] for c in calls if _CACHES.search(" ".join(_named_in([c.func]))))
    # A change to `sys.path` or `os.environ` is a patch, and keeps no result.
    imported = {each.name for node in nodes if isinstance(node, ast.Import) for each in node.names}
    return list(_in_scope(module, cached, imported & sys.stdlib_module_names))


def _parsed(source: bytes) -> ast.Module:
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return ast.Module([], [])


def _in_scope(scope: ast.AST, cached: Collection[str], passing: set[str]) -> Iterator[Lasting]:
    """What the names in `passing` stand for is gone when the call of `scope` ends."""
    nodes = list(_own_nodes(scope))
    returned = _named_in(node for node in nodes if isinstance(node, ast.Return))
    for function in (node for node in nodes if isinstance(node, _Function)):
        if function.name in cached or any(map(_CACHES.search, _named_in(function.decorator_list))):
            yield from map(Lasting, range(function.body[0].lineno, (function.end_lineno or 0) + 1))
        # A function that is handed out keeps the variables around it alive.
        is_handed_out = function.name in returned
        inside = (passing - _locals_of(scope) if is_handed_out else passing) | _locals_of(function)
        for line, name in _stores(function, inside):
            yield Lasting(line, name, is_handed_out or function.name == "__call__")
        yield from _in_scope(function, cached, inside)


def _stores(function: _Function, passing: set[str]) -> Iterator[tuple[int, str]]:
    nodes = list(_own_nodes(function))
    returned = _named_in(node for node in nodes if isinstance(node, ast.Return))
    conditions = [node.test for node in nodes if isinstance(node, ast.If)]
    for target in filter(None, map(_changed_by, nodes)):
        text = ast.unparse(target)
        path = text.partition("[")[0].split(".")
        if field := _FIELD.fullmatch(text):
            # An object that works out a field when first asked may be shared by the tests.
            looked_at = _named_in(each for each in conditions if each.lineno < target.lineno)
            is_lazy = text in returned or text in looked_at or _CACHES.search(text)
            if is_lazy and function.name != "__init__":
                yield target.lineno, field[1]
        elif all(map(str.isidentifier, path)):
            is_of_a_class = path[0] == "cls" and path[1:]
            if path[0] not in passing or is_of_a_class:
                yield target.lineno, path[-1]


def _changed_by(node: ast.AST) -> ast.expr | None:
    match node:
        case ast.Name(_, ast.Store()) | ast.Attribute(_, _, ast.Store()):
            return node
        case ast.Subscript(container, _, ast.Store()):
            return container
        case ast.Call(ast.Attribute(container, method)) if _MUTATORS.fullmatch(method):
            return container
    return None


def _locals_of(scope: ast.AST) -> set[str]:
    """Without a parameter whose default is a container, since all calls share that."""
    if not isinstance(scope, _Function):
        return set()
    given, outer = scope.args, set()
    names = {each.arg for each in ast.walk(given) if isinstance(each, ast.arg)}
    parameters = [*given.posonlyargs, *given.args, *given.kwonlyargs]
    defaults = [*given.defaults, *given.kw_defaults]
    for parameter, default in zip(reversed(parameters), reversed(defaults), strict=False):
        if isinstance(default, ast.Dict | ast.List):
            outer.add(parameter.arg)
    for node in _own_nodes(scope):
        match node:
            case ast.Name(name, ast.Store()) | ast.FunctionDef(name) | ast.ClassDef(name):
                names.add(name)
            case ast.Global(declared) | ast.Nonlocal(declared):
                outer.update(declared)
    return names - outer


def _named_in(nodes: Iterable[ast.AST]) -> set[str]:
    """Such as `a` and `a.b`."""
    names = set()
    for part in (part for node in nodes for part in ast.walk(node)):
        match part:
            case ast.Name(name):
                names.add(name)
            case ast.Attribute(ast.Name(name), field):
                names.add(f"{name}.{field}")
    return names


def _own_nodes(scope: ast.AST) -> Iterator[ast.AST]:
    """All that is in it, but not what is inside its functions."""
    waiting = list(ast.iter_child_nodes(scope))
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, _Function):
            waiting += ast.iter_child_nodes(node)
