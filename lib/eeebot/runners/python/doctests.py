"""The rule that doctests, too, may be added to and moved, but not deleted or loosened."""

import ast
import re
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from eeebot.runners.inspection import weakened
from eeebot.runners.python.syntax.additions import keeps_in_order
from eeebot.runners.python.syntax.outline import Function, may_act, stored_in
from eeebot.runners.python.syntax.sources import Sources
from eeebot.state.records import Finding

if TYPE_CHECKING:
    from doctest import Example

Examples = list["Example"]


class Doctests:
    def __init__(self, before: Sources, after: Sources, changed: Collection[str]) -> None:
        self._before, self._after, self._changed = before, after, changed
        self.moved_from: set[str] = set()  # Files whose doctests may run under other names now.

    def check(self, guarded: Collection[str]) -> Iterator[Finding]:
        broken = (path for path in self._changed if _is_broken(self._after, path))
        if not guarded or not all(_is_broken(self._before, path) for path in broken):
            return  # That is red by a later rule, which says it better.
        now = {path: dict(_doctests(self._after, path)) for path in self._changed}
        for path in guarded:
            for name, examples in _doctests(self._before, path):
                if _keeps(examples, now[path].get(name, [])):
                    continue
                if any(_keeps(examples, each) for file in now.values() for each in file.values()):
                    self.moved_from.add(path)
                else:
                    where = f"{path}::{name}" if name else path
                    yield weakened(f"the doctest in {where} was changed or deleted", path)


def _is_broken(sources: Sources, path: str) -> bool:
    return path.endswith(".py") and sources.syntax(path) is None


def _doctests(sources: Sources, path: str) -> Iterator[tuple[str, Examples]]:
    source = sources.read(path)
    if b">>>" not in source or _is_broken(sources, path):
        return
    from doctest import DocTestParser  # Slow to import, and most files have no examples.

    is_python = path.endswith(".py")
    texts = (
        _docstrings(ast.parse(source), "") if is_python else [("", source.decode(errors="replace"))]
    )
    for name, text in texts:
        try:
            examples = DocTestParser().get_examples(text.replace("\r\n", "\n"))
        except ValueError:
            continue
        if examples:
            yield name, examples


def _docstrings(node: ast.AST, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(node, ast.Module | ast.ClassDef | Function):
        yield name, ast.get_docstring(node, clean=False) or ""
    for child in () if isinstance(node, Function) else ast.iter_child_nodes(node):
        inner = (
            f"{name}.{child.name}".lstrip(".")
            if isinstance(child, ast.ClassDef | Function)
            else name
        )
        yield from _docstrings(child, inner)


def _keeps(old: Examples, new: Examples) -> bool:
    in_use = {word for each in old for word in re.findall(r"\w+", each.source)}

    def may_insert(example: "Example") -> bool:
        try:
            syntax = ast.parse(example.source)
        except (SyntaxError, ValueError):
            return False
        is_a_copy = any(_code(example) == _code(each) for each in old)
        return not may_act(syntax) and in_use.isdisjoint(stored_in(syntax)) and not is_a_copy

    def matches(was: "Example", now: "Example") -> bool:
        return (_code(was), was.want, was.options) == (_code(now), now.want, now.options)

    return keeps_in_order(old, new, matches, may_insert, may_append=True)


def _code(example: "Example") -> str:
    try:
        return ast.dump(ast.parse(example.source))
    except (SyntaxError, ValueError):
        return example.source
