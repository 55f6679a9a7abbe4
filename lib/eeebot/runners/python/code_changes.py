"""Which statements and functions of a module a change touches, going by the syntax."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from eeebot.runners.inspection import ChangedFunction, CodeChange
from eeebot.runners.python.references import last_name
from eeebot.runners.python.syntax.outline import Function

Definition = Function | ast.ClassDef
_BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")
_NEVER_TRACED = (ast.Global, ast.Nonlocal, ast.Try, ast.TryStar)
_ONLY_BINDS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class _Statement(NamedTuple):
    """A simple statement, or the head of a compound one."""

    node: ast.AST
    shape: str  # Equal for two that do the same in the same place.
    lines: range


class _Outline:
    """The statements of each function by its dotted name, and under "" those that run at import."""

    def __init__(self, module: ast.Module) -> None:
        self.statements: defaultdict[str, list[_Statement]] = defaultdict(list)
        self.heads: dict[str, _Statement] = {}
        self._walk(module, "", "", "")

    def _walk(self, parent: ast.AST, function: str, prefix: str, place: str) -> None:
        for block in _BLOCKS:
            for node in getattr(parent, block, ()):
                statement = _Statement(node, f"{place}/{block} {_head_of(node)}", _lines_of(node))
                self.statements[function].append(statement)
                if isinstance(node, Function):
                    name = self._free_name(prefix + node.name)
                    self.heads[name] = statement
                    self._walk(node, name, f"{name}.", "")
                elif isinstance(node, ast.ClassDef):
                    self._walk(node, function, f"{prefix}{node.name}.", f"{place}/{node.name}")
                else:
                    self._walk(node, function, prefix, f"{place}/{block}")

    def _free_name(self, name: str) -> str:
        """A property's setter has the name of its getter."""
        return self._free_name(f"{name}'") if name in self.heads else name


def between(old: ast.Module, new: ast.Module) -> CodeChange:
    before, after = _Outline(old), _Outline(new)
    functions, statements = [], []
    for name, head in after.heads.items():
        was, now = before.statements[name], after.statements[name]
        is_new = name not in before.heads
        if not is_new and _shapes([before.heads[name], *was]) == _shapes([head, *now]):
            continue
        changed = _traced(_new_in(now, was))
        body = {line for lines in _traced(now) for line in lines}
        statements += changed
        marks = map(last_name, getattr(head.node, "decorator_list", ()))
        if body and "abstractmethod" not in marks:  # Otherwise there is nothing to enter.
            lines = {line for each in changed for line in each} or body
            functions.append(
                ChangedFunction(name.replace("'", ""), head.lines[0], body, lines, is_new)
            )
    at_import = _new_in(after.statements[""], before.statements[""])
    acting = [each for each in at_import if not isinstance(each.node, _ONLY_BINDS)]
    return CodeChange(functions, statements, _traced(acting))


def definitions_in(node: ast.AST, prefix: str = "") -> Iterator[tuple[str, Definition]]:
    """Functions, classes and their members by dotted name, but not what a function holds."""
    for child in (each for block in _BLOCKS for each in getattr(node, block, ())):
        if isinstance(child, Definition):
            yield prefix + child.name, child
        if isinstance(child, ast.ClassDef):
            yield from definitions_in(child, f"{prefix}{child.name}.")
        elif not isinstance(child, Function):
            yield from definitions_in(child, prefix)


def _shapes(statements: list[_Statement]) -> list[str]:
    return [each.shape for each in statements]


def _new_in(now: list[_Statement], was: list[_Statement]) -> list[_Statement]:
    matcher = SequenceMatcher(None, _shapes(was), _shapes(now), autojunk=False)
    return [
        statement
        for operation, _, _, start, end in matcher.get_opcodes()
        if operation != "equal"
        for statement in now[start:end]
    ]


def _traced(statements: list[_Statement]) -> list[range]:
    return [each.lines for each in statements if not isinstance(each.node, _NEVER_TRACED)]


def _head_parts(node: ast.AST) -> list[object]:
    fields = (value for name, value in ast.iter_fields(node) if name not in _BLOCKS)
    return [part for value in fields for part in (value if isinstance(value, list) else [value])]


def _head_of(node: ast.AST) -> str:
    parts = (ast.dump(p) if isinstance(p, ast.AST) else repr(p) for p in _head_parts(node))
    return f"{type(node).__name__}({', '.join(parts)})"


def _lines_of(node: ast.AST) -> range:
    """Python reports a statement of several lines by any one of them."""
    if isinstance(node, ast.stmt) and not any(hasattr(node, block) for block in _BLOCKS):
        return range(node.lineno, (node.end_lineno or node.lineno) + 1)
    parts = [n for part in _head_parts(node) if isinstance(part, ast.AST) for n in ast.walk(part)]
    ends = [line for each in parts if (line := getattr(each, "end_lineno", None))]
    start = getattr(node, "lineno", None) or min(ends)  # A `case` has no position of its own.
    return range(start, max([start, *ends]) + 1)
