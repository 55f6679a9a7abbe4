"""Takes some test functions out of a test file, so that they can judge work that never saw them."""

import ast
from collections.abc import Collection, Iterator

_Function = ast.FunctionDef | ast.AsyncFunctionDef


def without(source: bytes, names: Collection[str]) -> bytes:
    """`source` without the functions so named, as pytest does it: `test_a` or `TestB::test_c`."""
    try:
        found = list(_functions(ast.parse(source).body, ""))
    except (SyntaxError, ValueError):
        return source
    lines = source.splitlines(keepends=True)
    for name, function in reversed(found):
        if name in names:
            first = min(node.lineno for node in (function, *function.decorator_list)) - 1
            indent = lines[function.lineno - 1][: function.col_offset]
            lines[first : function.end_lineno] = [indent + b"pass\n"] if indent else []
    return b"".join(lines)


def _functions(body: list[ast.stmt], prefix: str) -> Iterator[tuple[str, _Function]]:
    for node in body:
        if isinstance(node, ast.ClassDef):
            yield from _functions(node.body, f"{prefix}{node.name}::")
        elif isinstance(node, _Function):
            yield prefix + node.name, node
