"""Whether a test's new name for the code is what its old name has become."""

import ast
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePosixPath

from eeebot.runners.python.references import last_name
from eeebot.runners.python.syntax.outline import Function, chain_of, stored_in
from eeebot.runners.python.syntax.sources import Sources


class Renames:
    def __init__(self, before: Sources, after: Sources) -> None:
        self._before = before
        self._after = after
        self._gone, self._new = (
            {
                PurePosixPath(p).stem
                for p in one.reach.files.keys() - other.reach.files.keys()
                if p.endswith(".py") and not one.judges(p)
            }
            for one, other in ((before, after), (after, before))
        )
        self.followed = False  # Then the base's tests use names that no longer exist.

    def same_name(self, old: str, new: str, importer: str) -> bool:
        if old == new:
            return True
        was, now = self._before.origin(old, importer), self._after.origin(new, importer)
        if not was or not now:
            return False
        if still := self._after.origin(old, importer):
            return still == now  # Otherwise the test has turned away from code that lives on.
        is_left_behind = any(old in names for names in self._after.reach.mentions.values())
        is_new = self._before.origin(new, importer) in (None, was)
        is_moved = is_new and was.parts[1:] == now.parts[1:] and not is_left_behind
        self.followed |= is_moved
        return is_moved

    def same_text(self, old: str, new: str) -> bool:
        """For a script's path, or a dotted name in a string."""
        is_moved = any(
            old.replace(form.format(gone), form.format(came)) == new
            for gone in self._gone
            if gone in old and old != new
            for came in self._new
            for form in ("{}.py", ".{}")
        )
        self.followed |= is_moved
        return is_moved or old == new

    def same_member(self, old: str, new: str) -> bool:
        """For a method or an attribute of one of the code's classes."""
        is_renamed = old != new and (old, new) in self._members
        self.followed |= is_renamed
        return is_renamed

    def in_old_words(self, old: tuple[str, ...], new: tuple[str, ...]) -> tuple[str, ...]:
        """The dotted name `new`, with the renaming of members undone."""
        own = 2 if old[0] in ("self", "cls") else 1  # These are the test's own names.
        if len(old) != len(new):
            return new
        pairs = zip(old[own:], new[own:], strict=True)
        return (*new[:own], *(was if self.same_member(was, now) else now for was, now in pairs))

    def with_old_keywords(self, old: ast.Call, new: ast.Call) -> ast.Call:
        keywords = list(new.keywords)
        for place, (was, now) in enumerate(zip(old.keywords, new.keywords, strict=False)):
            if was.arg != now.arg and (last_name(old), was.arg, now.arg) in self._keywords:
                keywords[place] = ast.keyword(was.arg, now.value)
                self.followed = True
        return ast.Call(new.func, new.args, keywords)

    @cached_property
    def _members(self) -> set[tuple[str, str]]:
        """A name that some changed class still has is not renamed: that code lives on."""
        was, now = (
            {key: _members_of(node) for key, node in side.items() if isinstance(node, ast.ClassDef)}
            for side in self._definitions
        )
        alive = set().union(*now.values())
        return {
            (old, new)
            for key in was.keys() & now.keys()
            for old in was[key] - alive
            for new in now[key] - was[key]
        }

    @cached_property
    def _keywords(self) -> set[tuple[str, str | None, str | None]]:
        """What is called, and the old and new name of a parameter that kept its place."""
        was, now = (
            {key: _parameters_of(node) for key, node in side.items() if isinstance(node, Function)}
            for side in self._definitions
        )
        return {
            (key[-2] if key[-1] == "__init__" else key[-1], old, new)
            for key in was.keys() & now.keys()
            for old, new in zip(was[key], now[key], strict=False)
            if old not in now[key] and new not in was[key]
        }

    @cached_property
    def _definitions(self) -> list[dict[tuple[str, ...], ast.AST]]:
        """Those of the changed code, before and after, by file and nested names."""
        files = self._before.reach.files.items() ^ self._after.reach.files.items()
        paths = {
            path for path, _ in files if path.endswith(".py") and not self._before.judges(path)
        }
        return [
            dict(each for path in paths for each in _defined_in(side.syntax(path), (path,)))
            for side in (self._before, self._after)
        ]


def _defined_in(
    node: ast.AST | None, key: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], ast.AST]]:
    for each in getattr(node, "body", ()):
        if isinstance(each, Function | ast.ClassDef):
            yield (*key, each.name), each
        if isinstance(each, ast.ClassDef):
            yield from _defined_in(each, (*key, each.name))


def _members_of(node: ast.ClassDef) -> set[str]:
    stored = (n for n in ast.walk(node) if isinstance(getattr(n, "ctx", None), ast.Store))
    on_self = {chain[1] for chain in map(chain_of, stored) if chain[:-1] == ("self",)}
    return on_self | {name for statement in node.body for name in stored_in(statement)}


def _parameters_of(node: Function) -> list[str]:
    return [each.arg for each in (*node.args.args, *node.args.kwonlyargs)]
