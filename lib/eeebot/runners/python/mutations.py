"""Makes one-line faults in Python source, to find out whether tests notice them.

A fault changes as few characters as it can, so the line looks as if a person had written it.
"""

import ast
import random
import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator, Mapping

from eeebot.base.text import digest
from eeebot.runners.faults import Fault, Function, Seed

_Def = ast.FunctionDef | ast.AsyncFunctionDef
# By operator: its text, and each wrong one with the weight of that fault.
_OPERATORS: dict[type[ast.AST], tuple[str, dict[str, int]]] = {
    ast.Add: (r"\+", {"-": 3}), ast.Sub: ("-", {"+": 3}), ast.Mult: (r"\*", {"/": 3}),
    ast.Div: ("/", {"*": 3}), ast.FloorDiv: ("//", {"*": 3}),
    ast.Eq: ("==", {"!=": 4}), ast.NotEq: ("!=", {"==": 4}),
    ast.Lt: ("<", {">=": 4, "<=": 2}), ast.LtE: ("<=", {">": 4, "<": 2}),
    ast.Gt: (">", {"<=": 4, ">=": 2}), ast.GtE: (">=", {"<": 4, ">": 2}),
    ast.Is: ("is", {"is not": 4}), ast.IsNot: (r"is\s+not", {"is": 4}),
    ast.In: ("in", {"not in": 4}), ast.NotIn: (r"not\s+in", {"in": 4}),
    ast.And: ("and", {"or": 2}), ast.Or: ("or", {"and": 3}),
}  # fmt: skip
# What nobody would want a test to pin.
_MESSAGE = re.compile(
    r"(.*\.)?_*(print|warn\w*|sleep|(log|logger|logging|LOG|LOGGER)\.\w+|std(err|out)\.flush)"
)
_PLATFORM = re.compile(r"\b(TYPE_CHECKING|__name__ ==|version_info|sys\.platform|os\.name)")
_NOT_BEHAVIOUR = re.compile(r"overload|abstract|deprecated")
_DISPLAY = re.compile(r"_*repr(_.*)?|__del__|__dir__")
_LEFT_OUT = re.compile(rb"#\s*pragma:? no (cover|mutate)")


def faults(sources: Mapping[str, bytes], seed: int) -> Iterator[Fault]:
    """Faults in a seeded order, at most one a line. The files take turns, so small ones count."""
    chance = random.Random(seed)
    queues = []
    for path, source in sorted(sources.items()):
        by_line = {fault.line: fault for fault in _anywhere(path, source)}
        queues.append(chance.sample(list(by_line.values()), len(by_line)))
    chance.shuffle(queues)
    while queues := [queue for queue in queues if queue]:
        yield from (queue.pop() for queue in queues)


def functions(path: str, source: bytes) -> list[Function]:
    """Each function and method, with the faults in it that a test ought to catch."""
    module, file = _parsed(source), _File(path, source)
    found, seen = [], Counter[str]()
    for name, node in _definitions(module.body if module else [], ""):
        marks = " ".join(map(ast.unparse, node.decorator_list))
        if _DISPLAY.fullmatch(node.name) or _NOT_BEHAVIOUR.search(marks) or file.is_left_out(node):
            continue
        seen[name] += 1  # A property's setter has the name of its getter.
        found.append(file.function(name if seen[name] == 1 else f"{name} ({seen[name]})", node))
    return found


def _parsed(source: bytes) -> ast.Module | None:
    try:
        module = ast.parse(source.decode("utf-8-sig"))
    except (SyntaxError, ValueError, RecursionError):
        return None
    # Columns count bytes of UTF-8, and the parser has not seen those of the mark.
    for node in ast.walk(module) if source.startswith(BOM_UTF8) else ():
        for line, column in (("lineno", "col_offset"), ("end_lineno", "end_col_offset")):
            if getattr(node, line, 0) == 1:
                setattr(node, column, getattr(node, column) + len(BOM_UTF8))
    return module


def _anywhere(path: str, source: bytes) -> Iterator[Fault]:
    module, file = _parsed(source), _File(path, source)
    nodes = list(ast.walk(module)) if module else []
    # Before Python 3.12, positions inside an f-string are not to be trusted.
    in_text = {part for node in nodes if isinstance(node, ast.JoinedStr) for part in ast.walk(node)}
    for node in nodes:
        if node not in in_text:
            # A bare `pass` or a dropped keyword would show where the fault is.
            found = (f for f, _ in file.spoiled(node) if f.text != "pass" and f.text.strip())
            yield from list(found)[:1]
            if isinstance(node, ast.Constant) and type(node.value) is int:
                yield from (fault for fault, _ in file.whole(node, str(node.value + 1), 0))


def _definitions(body: list[ast.stmt], prefix: str) -> Iterator[tuple[str, _Def]]:
    for node in body:
        if isinstance(node, _Def):
            yield prefix + node.name, node
        elif isinstance(node, ast.ClassDef):
            yield from _definitions(node.body, f"{prefix}{node.name}.")


def _own_parts(node: ast.AST) -> Iterator[ast.AST]:
    """A statement and its expressions, without nested statements, annotations and messages."""
    if isinstance(node, ast.JoinedStr) or _is_message(node):
        return
    yield node
    if isinstance(node, ast.Raise | ast.arguments):
        return
    for field, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            is_part = isinstance(child, ast.expr | ast.keyword | ast.comprehension | ast.withitem)
            if is_part and field not in ("annotation", "returns", "decorator_list"):
                yield from _own_parts(child)


def _is_message(node: ast.AST) -> bool:
    match node:
        case ast.Expr(value):
            return isinstance(value, ast.Constant) or _is_message(value)
        case ast.Call(func):
            return bool(_MESSAGE.fullmatch(ast.unparse(func)))
        case ast.keyword("strict"):  # As in `zip`, where it only asserts.
            return True
        case ast.Assign([ast.Name(name)]):
            return name in ("msg", "message")
        case ast.Raise(ast.expr() as error):
            return ast.unparse(error).startswith(("NotImplementedError", "AssertionError"))
        case ast.If(test, body, []):
            return all(map(_is_message, body)) or bool(_PLATFORM.search(ast.unparse(test)))
        case ast.If(test):
            return bool(_PLATFORM.search(ast.unparse(test)))
        case ast.ExceptHandler(ast.Name(name)):
            return name in ("ImportError", "ModuleNotFoundError")
    return isinstance(node, ast.Assert)


def _is_routine(statement: ast.stmt, function: _Def) -> bool:
    """Where the tests do without one of these, the code mostly could too."""
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(ast.Call(ast.Name("super"))))):
            return True
        case ast.Assign(value=ast.Constant(None)):
            return function.name == "__init__"
    return False


class _File:
    def __init__(self, path: str, source: bytes) -> None:
        self._path, self._lines = path, source.splitlines()

    def is_left_out(self, node: ast.stmt | ast.ExceptHandler) -> bool:
        return bool(_LEFT_OUT.search(self._lines[node.lineno - 1]))

    def function(self, name: str, node: _Def) -> Function:
        statements, seeds, seen = [], [], Counter[str]()
        for statement in self._statements(node):
            parts = list(_own_parts(statement))
            last = max((p.end_lineno or 0 for p in parts if isinstance(p, ast.expr)), default=0)
            span = range(statement.lineno, max(last, statement.lineno) + 1)
            statements.append(span)
            for fault, weight in (each for part in parts for each in self.spoiled(part)):
                line = self._lines[fault.line - 1]
                wrong = fault._replace(line=1).applied_to(line)
                # Neither the place nor the name counts, so the id follows code that is moved.
                change = digest(line.decode().split(), wrong.decode().split())
                seen[change] += 1
                weight = min(weight, 2) if _is_routine(statement, node) else weight
                seeds.append(Seed(digest(change, seen[change]), fault, span, weight))
        names = name.split(".")
        is_public = not any(n.startswith("_") and not n.endswith("__") for n in names)
        lines = range(node.lineno, (node.end_lineno or node.lineno) + 1)
        return Function(self._path, name, lines, is_public, statements, seeds)

    def _statements(self, parent: ast.AST) -> Iterator[ast.stmt]:
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, ast.match_case):
                yield from self._statements(node)
            elif isinstance(node, ast.stmt | ast.ExceptHandler):
                if _is_message(node) or self.is_left_out(node):
                    continue
                is_inert = isinstance(node, ast.Pass | ast.Global | ast.Nonlocal | ast.Try)
                if isinstance(node, ast.stmt) and not is_inert:
                    yield node
                yield from self._statements(node)

    def spoiled(self, node: ast.AST) -> Iterator[tuple[Fault, int]]:
        """Each fault in this very node, with how much it would matter, from 1 to 5."""
        match node:
            case (
                ast.BinOp(left, op, right)
                | ast.BoolOp(op, [left, right])
                | ast.Compare(left, [op], [right])
            ):
                yield from self._operator(left, op, right)
            case ast.AugAssign(left, op, right):
                yield from self._operator(left, op, right)
            case ast.Constant(bool(value)):
                yield from self.whole(node, str(not value), 2)
            case ast.UnaryOp(ast.Not()):
                yield from self._keyword(node, "not ", 4)
            case ast.If(ast.Name() | ast.Call() | ast.Attribute() as test) | ast.IfExp(
                ast.Name() | ast.Call() | ast.Attribute() as test
            ):
                at = test.col_offset
                yield Fault(self._path, test.lineno, at, at, "not "), 4
            case ast.Return(ast.Constant() | ast.Name("NotImplemented") | None):
                pass
            case ast.Return(ast.expr() as value) if value.lineno == value.end_lineno:
                is_spaced = self._lines[value.lineno - 1][: value.col_offset].endswith((b" ", b"("))
                yield from self.whole(value, "None" if is_spaced else " None", 4)
            case ast.Return():
                yield from self._keyword(node, "return ", 4)
            case ast.Raise(ast.Call(), None):
                yield from self._keyword(node, "raise ", 5)
            case ast.Raise():
                yield from self.whole(node, "pass", 5)
            case (
                ast.Expr(ast.Call())
                | ast.Assign([ast.Attribute() | ast.Subscript()])
                | ast.Delete([ast.Attribute() | ast.Subscript()])
            ):
                yield from self.whole(node, "pass", 3)
            case ast.Break() | ast.Continue():
                yield from self.whole(node, "pass", 1)

    def whole(
        self, node: ast.expr | ast.stmt, text: str, weight: int
    ) -> Iterator[tuple[Fault, int]]:
        if node.lineno == node.end_lineno and node.end_col_offset:
            yield Fault(self._path, node.lineno, node.col_offset, node.end_col_offset, text), weight

    def _keyword(
        self, node: ast.expr | ast.stmt, word: str, weight: int
    ) -> Iterator[tuple[Fault, int]]:
        at = node.col_offset
        if re.match(word.encode() + rb"[^\s\\]", self._lines[node.lineno - 1][at:]):
            yield Fault(self._path, node.lineno, at, at + len(word), ""), weight

    def _operator(
        self, left: ast.expr, op: ast.AST, right: ast.expr
    ) -> Iterator[tuple[Fault, int]]:
        pattern, wrong = _OPERATORS.get(type(op), ("", {}))
        for number in dict.fromkeys((left.end_lineno or 0, right.lineno)) if wrong else ():
            line = self._lines[number - 1]
            start = (left.end_col_offset or 0) if number == left.end_lineno else 0
            end = right.col_offset if number == right.lineno else len(line)
            if found := re.compile(rf"[\s)]*({pattern})".encode()).match(line, start, end):
                for text, weight in wrong.items():
                    yield Fault(self._path, number, *found.span(1), text), weight
                return
