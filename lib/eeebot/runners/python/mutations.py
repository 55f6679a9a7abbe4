"""Makes one-line faults in Python source, to find out whether tests notice them."""

import ast
import random
from collections.abc import Iterator, Mapping

from eeebot.runners.runner import Fault

_OTHER_OPERATOR: dict[type[ast.AST], str] = {
    ast.Add: "-", ast.Sub: "+", ast.Mult: "+", ast.Div: "*", ast.FloorDiv: "*",
    ast.Eq: "!=", ast.NotEq: "==", ast.Lt: ">=", ast.LtE: ">", ast.Gt: "<=", ast.GtE: "<",
    ast.Is: "is not", ast.IsNot: "is", ast.In: "not in", ast.NotIn: "in",
    ast.And: "or", ast.Or: "and",
}  # fmt: skip


def faults(sources: Mapping[str, bytes], seed: int) -> Iterator[Fault]:
    """Faults in a seeded order, at most one a line. The files take turns, so small ones count."""
    chance = random.Random(seed)
    queues = []
    for path, source in sorted(sources.items()):
        by_line = {fault.line: fault for fault in _faults_in(path, source)}
        queues.append(chance.sample(list(by_line.values()), len(by_line)))
    chance.shuffle(queues)
    while queues := [queue for queue in queues if queue]:
        yield from (queue.pop() for queue in queues)


def _faults_in(path: str, source: bytes) -> Iterator[Fault]:
    try:
        if source.startswith(b"\xef\xbb\xbf") or not source.decode():
            return  # The parser's columns would not be those of the file.
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError, RecursionError):
        return
    # Before Python 3.12, positions inside an f-string are not to be trusted.
    in_text = {part for node in nodes if isinstance(node, ast.JoinedStr) for part in ast.walk(node)}
    for node in nodes:
        if node not in in_text and (change := _spoiled(node)):
            part, text = change
            if part.lineno == part.end_lineno and part.end_col_offset:
                yield Fault(path, part.lineno, part.col_offset, part.end_col_offset, text)


def _spoiled(node: ast.AST) -> tuple[ast.expr, str] | None:
    """An expression in `node`, and a wrong one to put in its place."""
    match node:
        case (
            ast.BinOp(left, op, right)
            | ast.BoolOp(op, [left, right])
            | ast.Compare(left, [op], [right])
        ):
            if other := _OTHER_OPERATOR.get(type(op)):
                return node, f"(({ast.unparse(left)}) {other} ({ast.unparse(right)}))"
        case ast.Constant(bool(value)):
            return node, str(not value)
        case ast.Constant(int(value)):
            return node, str(value + 1)
        case ast.If(test) if "__name__" not in ast.unparse(test):
            return test, f" not ({ast.unparse(test)})"
        case ast.Return(ast.Call() | ast.Name() as value):
            return value, " None"
    return None
