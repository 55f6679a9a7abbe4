"""Which lines of a module a test must run before it can notice a change to that module."""

import ast
from collections.abc import Iterator
from itertools import zip_longest

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")


def edited_lines(before: bytes, after: bytes) -> set[int] | None:
    """Lines of `before`. None if more than the bodies of its functions changed."""
    try:
        old, new = ast.parse(before), ast.parse(after)
        if _skeleton(old) != _skeleton(new):
            return None
        pairs = zip(_functions(old), _functions(new), strict=True)
        return {line for was, now in pairs for line in _in_function(was, now)}
    except (SyntaxError, ValueError, RecursionError):
        return None


def _functions(node: ast.AST) -> Iterator[_Function]:
    """The outermost ones, in order."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, _Function):
            yield child
        elif not isinstance(child, ast.expr):
            yield from _functions(child)


def _skeleton(module: ast.Module) -> str:
    """All that runs at import. A docstring is part of it, since code and doctests read it."""
    bodies = [(function, function.body) for function in _functions(module)]
    for function, body in bodies:
        function.body = body[:1] if ast.get_docstring(function) is not None else []
    dumped = ast.dump(module)
    for function, body in bodies:
        function.body = body
    return dumped


def _in_function(old: _Function, new: _Function) -> Iterator[int]:
    if ast.dump(old) == ast.dump(new):
        return
    whole = _span(old.body[0], old.body[-1])
    if all(map(_is_silent, old.body)):
        yield from _span(old, old)
    elif _changes_scope(old, new):
        yield from whole
    else:
        yield from _in_block(old.body, new.body, whole)


def _changes_scope(old: _Function, new: _Function) -> bool:
    """A `yield`, or binding a name, acts on the whole function even if it never runs."""
    (bound, used), (now_bound, now_used) = _names(old), _names(new)
    return bool((bound ^ now_bound) & used & now_used)


def _names(function: _Function) -> tuple[set[str], set[str]]:
    bound, used = set(), {"yield"}
    for node in ast.walk(function):
        match node:
            case ast.Yield() | ast.YieldFrom():
                bound.add("yield")
            case ast.Global(names) | ast.Nonlocal(names):
                bound.update(f"outer {name}" for name in names)
            case ast.Name(name, ast.Load()):
                used.update((name, f"outer {name}"))
            case ast.Name(name):
                bound.add(name)
                used.update((name, f"outer {name}"))
            case ast.alias(name, alias):
                bound.add(alias or name.partition(".")[0])
            case _ if isinstance(label := getattr(node, "name", None), str):
                bound.add(label)
    return bound, used


def _in_block(old: list[ast.stmt], new: list[ast.stmt], around: range) -> Iterator[int]:
    """`around` holds the lines of the statement that the block is part of."""
    for index, (was, now) in enumerate(zip_longest(old, new)):
        if was and now and ast.dump(was) == ast.dump(now):
            continue
        if was and now and len(old) == len(new) and _head(was) == _head(now):
            if isinstance(was, _Function) and isinstance(now, _Function):
                yield from _in_function(was, now)
                continue
            for block, other in zip(_blocks(was), _blocks(now), strict=True):
                yield from _in_block(block, other, _span(was, was))
            continue
        # What is added at the end is reached by way of the statement before it.
        reached = was or (old[index - 1] if old else None)
        yield from around if reached is None or _is_silent(reached) else _span(reached, reached)
        if len(old) != len(new):
            return  # The rest of the block can only be reached from here.


def _blocks(node: ast.AST) -> Iterator[list[ast.stmt]]:
    for name in _BLOCKS:
        parts = getattr(node, name, None)
        if name in ("handlers", "cases"):
            yield from (part.body for part in parts or ())
        elif parts is not None:
            yield parts


def _head(node: ast.AST) -> list[object]:
    """A statement without the blocks in it."""
    head: list[object] = [type(node)]
    for name, value in ast.iter_fields(node):
        parts = value if isinstance(value, list) else [value]
        if name in ("handlers", "cases"):
            head.append(list(map(_head, parts)))
        elif name not in _BLOCKS:
            head.append([ast.dump(each) if isinstance(each, ast.AST) else each for each in parts])
    return head


def _is_silent(statement: ast.stmt) -> bool:
    """Whether it may be compiled to nothing, so that its line is never reported."""
    match statement:
        case ast.Pass() | ast.Global() | ast.Nonlocal() | ast.AnnAssign(value=None):
            return True
        case ast.Expr(ast.Constant()) | ast.If(ast.Constant()) | ast.While(ast.Constant()):
            return True
    return False


def _span(first: ast.stmt, last: ast.stmt) -> range:
    start = min(each.lineno for each in (first, *getattr(first, "decorator_list", ())))
    return range(start, (last.end_lineno or last.lineno) + 1)
