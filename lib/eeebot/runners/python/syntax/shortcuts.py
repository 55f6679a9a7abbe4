"""Changes that may win a benchmark without making the code any better."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from eeebot.runners.python.syntax.outline import parse

_Def = ast.FunctionDef | ast.AsyncFunctionDef
_CACHE = re.compile(r"(?i)cache|memo(i[sz]e)?$")
_STORING = ("setdefault", "update", "append", "add", "insert", "extend", "__setitem__")
_REMEMBERS = "keeps a result between calls, which may help only where the input repeats"
_MIN_TELLING = 4  # Characters in a literal.


def added(old: bytes, new: bytes, benchmarks: Sequence[bytes]) -> Iterator[tuple[int, str]]:
    before, after = parse(old), parse(new)
    known = Counter(key for key, _, _ in _signs(before)) if before else Counter()
    for key, line, why in _signs(after) if after else ():
        known[key] -= 1
        if known[key] < 0:
            yield line, why
    inputs = {text for source in benchmarks for text in _literals(parse(source))}
    for text, line in _literals(after).items():
        if text in inputs and text not in _literals(before):
            yield line, f"holds {text[:40]}, which is the benchmark's own input"


def _signs(module: ast.Module) -> Iterator[tuple[str, int, str]]:
    """Each by a key that survives other edits, with its line and what it does."""
    for node in ast.walk(module):
        if isinstance(node, _Def):
            for mark in node.decorator_list:
                if _CACHE.search(_callee(mark)):
                    yield f"@{node.name}", mark.lineno, _REMEMBERS
            yield from ((place, line, _REMEMBERS) for place, line in _stores(node))
        elif isinstance(node, ast.Call):
            name = _callee(node)
            if name.rpartition(".")[2] in ("cache", "lru_cache"):
                yield name, node.lineno, _REMEMBERS
            elif name in ("print", "atexit.register", "sys.stdout.write", "os.write"):
                yield name, node.lineno, "prints, and the last number printed is what counts"
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            is_clock = ast.unparse(node.value) in ("time", "timeit")
            if is_clock:
                yield node.attr, node.lineno, "replaces the clock"


def _stores(function: _Def) -> Iterator[tuple[str, int]]:
    """Writes to what outlives the call: a global, a default argument, or a table on the object."""
    nodes = list(ast.walk(function))
    own = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    arguments = function.args
    plain = [*arguments.posonlyargs, *arguments.args]
    own |= {each.arg for each in plain[: len(plain) - len(arguments.defaults)]} - {"self", "cls"}
    for node in nodes:
        match node:
            case ast.Global(names) | ast.Nonlocal(names):
                yield from ((name, node.lineno) for name in names)
            case ast.Subscript(holder, _, ast.Store()) if _root(holder) not in own:
                yield ast.unparse(holder), node.lineno
            case ast.Attribute(holder, _, ast.Store()) if _root(holder) not in own:
                if function.name != "__init__" or _root(holder) != "self":
                    yield ast.unparse(node), node.lineno
            case ast.Call(ast.Attribute(holder, method)) if method in _STORING:
                if _root(holder) not in own:
                    yield ast.unparse(holder), node.lineno


def _root(node: ast.expr) -> str:
    return re.split(r"\W", ast.unparse(node), maxsplit=1)[0]


def _callee(node: ast.expr) -> str:
    return ast.unparse(node.func if isinstance(node, ast.Call) else node)


def _literals(module: ast.Module | None) -> dict[str, int]:
    nodes = [n for n in ast.walk(module) if isinstance(n, ast.Constant)] if module else []
    telling = (n for n in nodes if type(n.value) in (str, bytes, int) and n.value != "__main__")
    return {repr(n.value): n.lineno for n in telling if len(str(n.value)) >= _MIN_TELLING}
