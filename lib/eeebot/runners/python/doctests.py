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
Documented = ast.Module | ast.ClassDef | Function


class Doctests:
    def __init__(self, before: Sources, after: Sources, changed: Collection[str]) -> None:
        self._before, self._after, self._changed = before, after, changed
        self.moved_from: set[str] = set()  # Files whose doctests may run under other names now.

    def have_changed(self, path: str) -> bool:
        was, now = (
            [(each.source, each.want) for _, examples in _doctests(side, path) for each in examples]
            for side in (self._before, self._after)
        )
        return bool(now) and was != now

    def check(self, guarded: Collection[str]) -> Iterator[Finding]:
        old = (path for path in self._changed if path in self._before.reach.files)
        broken = (path for path in old if _is_broken(self._after, path))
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


def with_new_docstrings(old: bytes, new: bytes) -> bytes:
    """The old module, in which each docstring that now has examples is the new one."""
    texts = {name: text for name, text, _ in _docstrings(ast.parse(new), "") if ">>>" in text}
    module = ast.parse(old)
    for name, _, node in _docstrings(module, ""):
        if name in texts:
            has_one = ast.get_docstring(node) is not None
            node.body[:has_one] = [ast.Expr(ast.Constant(texts[name]))]
    return ast.unparse(module).encode()


def _is_broken(sources: Sources, path: str) -> bool:
    return path.endswith(".py") and sources.syntax(path) is None


def _doctests(sources: Sources, path: str) -> Iterator[tuple[str, Examples]]:
    source = sources.read(path)
    if b">>>" not in source or _is_broken(sources, path):
        return
    from doctest import DocTestParser  # Slow to import, and most files have no examples.

    texts = [("", source.decode(errors="replace"))]
    if path.endswith(".py"):
        texts = [(name, text) for name, text, _ in _docstrings(ast.parse(source), "")]
    for name, text in texts:
        try:
            examples = DocTestParser().get_examples(text.replace("\r\n", "\n"))
        except ValueError:
            continue
        if examples:
            yield name, examples


def _docstrings(node: ast.AST, name: str) -> Iterator[tuple[str, str, Documented]]:
    if isinstance(node, Documented):
        yield name, ast.get_docstring(node, clean=False) or "", node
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
