"""The rule that existing tests may be added to, moved and tidied, but not deleted or loosened."""

import ast
from collections.abc import Callable, Collection, Iterator
from functools import cache
from itertools import starmap
from pathlib import PurePosixPath
from typing import NamedTuple

from eeebot.runners.inspection import weakened
from eeebot.runners.python.layout import Layout
from eeebot.runners.python.syntax import influence
from eeebot.runners.python.syntax.likeness import Likeness
from eeebot.runners.python.syntax.outline import Function, Scope, chain_of, is_fixture
from eeebot.runners.python.syntax.sources import Sources
from eeebot.state.records import Finding

_SET_APART = "Put new tests, with all that they need, in a new file, and leave this as it was"


class Test(NamedTuple):
    path: str
    classes: tuple[ast.ClassDef, ...]
    function: Function
    stands: bool  # Nothing later in its scope takes its name.

    @property
    def id(self) -> str:
        return "::".join((self.path, *(each.name for each in self.classes), self.function.name))


class Weakening:
    """`guarded` are the changed Python files among the tests that nobody has allowed to change."""

    def __init__(
        self,
        before: Sources,
        after: Sources,
        layout: Layout,
        changed: Collection[str],
        guarded: Collection[str],
    ) -> None:
        self._before, self._after, self._layout = before, after, layout
        self._changed, self._guarded = changed, guarded
        self._likeness = Likeness(before, after)
        self.moves: dict[str, str | None] = {}  # A test's new name, or None if it may go.
        self.added: set[str] = set()
        self._alike_classes: set[tuple[ast.ClassDef, ast.ClassDef]] = set()
        self._imported_autouse = cache(influence.imported_autouse)

    @property
    def follows_a_rename(self) -> bool:
        return self._likeness.renames.followed

    def check(self, may_go: Callable[[Test], bool]) -> Iterator[Finding]:
        if any(self._after.syntax(path) is None for path in self._guarded):
            return  # It does not compile, which is the next rule's business.
        for path in self._guarded:
            if self._before.syntax(path) is None:
                yield weakened(f"{path} does not parse, so no edit to it can be checked", path)
        yield from self._lost_tests(may_go)
        for path in self._guarded:
            if path in self._before.reach.files and path in self._after.reach.files:
                yield from self._changed_support(path)
        yield from self._additions()

    def _lost_tests(self, may_go: Callable[[Test], bool]) -> Iterator[Finding]:
        old = [test for path in self._changed for test in self._tests(self._before, path)]
        unclaimed = {t.id: t for path in self._changed for t in self._tests(self._after, path)}
        lost: list[tuple[Test, str]] = []
        for test in old:
            if test.path not in self._guarded:
                unclaimed.pop(test.id, None)
            elif test.id not in unclaimed:
                lost.append((test, "was deleted"))
            elif difference := self._difference(test, unclaimed[test.id]):
                lost.append((test, difference))
            else:
                del unclaimed[test.id]
        for test, difference in lost:
            heirs = (name for name, new in unclaimed.items() if not self._difference(test, new))
            if heir := next(heirs, None):
                self.moves[test.id] = unclaimed.pop(heir).id
            elif test.id not in unclaimed and may_go(test):
                self.moves[test.id] = None
            else:
                is_ambient = test.id in unclaimed and self._ambient_change(test, unclaimed[test.id])
                advice = [_SET_APART] if is_ambient else []
                yield weakened(f"{test.id} {difference}", test.path, *advice)
        self.added = set(unclaimed)

    def _additions(self) -> Iterator[Finding]:
        """After a rename the base's tests cannot run, so nothing would show that these help."""
        if not self._guarded:
            return
        before, after = self._before, self._after
        old = [(p, call) for p in self._guarded for call in influence.calls_at_import(before, p)]
        homes = {name.partition("::")[0] for name in self.moves.values() if name}
        loaded = after.reach.needed_by(homes.union(filter(before.judges, before.reach.files)))
        is_rename, beside = self.follows_a_rename, "is added in a change that renames code"
        for path in sorted(loaded.intersection(self._guarded)):
            wrappers = influence.decorators_in(after, path)  # These patch only what they wrap.
            for call in influence.calls_at_import(after, path):
                is_patch = call not in wrappers and influence.patches(before, after, path, call)
                if (is_patch or is_rename) and not any(
                    self._likeness.between(p, path).same_call(each, call) for p, each in old
                ):
                    what = "patches what old tests use" if is_patch else beside
                    yield weakened(f"{path}: `{_first_line(call)}` {what}", path, _SET_APART)
            if is_rename and path not in before.reach.files and path not in homes:
                for statement in after.scope(path).ambient:
                    yield weakened(f"{path}: `{_first_line(statement)}` {beside}", path, _SET_APART)
        for path, what in self._likeness.grown.items() if is_rename else ():
            yield weakened(f"{path}: {what} {beside}", path, _SET_APART)

    def _tests(self, sources: Sources, path: str, *classes: ast.ClassDef) -> Iterator[Test]:
        if not path.endswith(".py") or not self._layout.is_test_module(path):
            return
        scope = Scope(classes[-1].body, path) if classes else sources.scope(path)
        for name, bindings in scope.bindings.items():
            named = [each for each in bindings if getattr(each, "name", None) == name]
            last = named[-1] if named else None
            is_test = self._layout.is_test_function(name) and not is_fixture(last)
            if isinstance(last, ast.ClassDef):
                yield from self._tests(sources, path, *classes, last)
            elif isinstance(last, Function) and is_test:
                yield Test(path, classes, last, bindings[-1] is last)

    def _difference(self, old: Test, new: Test) -> str | None:
        likeness = self._likeness
        likeness.culprit = None
        compare = likeness.between(old.path, new.path)
        if old.stands and not new.stands:
            return "was replaced"
        if not compare.same_function(old.function, new.function, is_test=True):
            culprit = likeness.culprit
            return f"relies on `{culprit}`, which was changed" if culprit else "was changed"
        depth = max(len(old.classes), len(new.classes))
        for was, now in zip(_padded(old.classes, depth), _padded(new.classes, depth), strict=True):
            if (was, now) in self._alike_classes:
                continue
            if not compare.same_class(was, now, with_tests=False):
                part = f" (see `{likeness.culprit}`)" if likeness.culprit else ""
                return f"is in a class that was changed{part}"
            self._alike_classes.add((was, now))
        if statement := self._ambient_change(old, new):
            return f"is affected by a change to `{_first_line(statement)}`"
        if influence.conftests(self._after, old.path) != influence.conftests(self._after, new.path):
            return "was moved under another conftest.py"
        for name in self._unlisted_fixtures(old, new):
            sides = ((self._before, old.path, name), (self._after, new.path, name))
            if any(starmap(influence.is_a_fixture, sides)) and not compare.same_name(name):
                return f"relies on `{name}`, which was changed"
        return None

    def _ambient_change(self, old: Test, new: Test) -> ast.stmt | None:
        compare = self._likeness.between(old.path, new.path)
        return compare.ambient_change(*self._scopes(old.path, new.path))

    def _unlisted_fixtures(self, old: Test, new: Test) -> Iterator[str]:
        """Those that it may get without having a parameter for them."""
        marks = [mark for each in old.classes for mark in each.decorator_list]
        ambient = self._before.scope(old.path).ambient
        yield from influence.fixtures_named_in([old.function, *marks, *ambient])
        yield from influence.fixtures_behind(self._before, old.path)
        yield from self._imported_autouse(self._before, old.path)
        yield from self._imported_autouse(self._after, new.path)

    def _changed_support(self, path: str) -> Iterator[Finding]:
        """What other files may lean on, and what pytest collects without a function to show."""
        compare = self._likeness.between(path, path)
        was, now = self._scopes(path, path)
        is_helper = not self._layout.is_test_module(path)
        stem = PurePosixPath(path).stem
        users = (self._before.reach.mentions[p] for p in self._before.reach.users_of(path))
        is_shared = is_helper or any(stem in name.split(".") for each in users for name in each)
        if is_helper and (statement := compare.ambient_change(was, now)):
            yield weakened(
                f"{path}: `{_first_line(statement)}` acts on the tests, and was changed", path
            )
        for name in was.bindings.keys() & now.bindings.keys():
            old, new = was.only(name), now.only(name)
            if isinstance(old, ast.ClassDef) and isinstance(new, ast.ClassDef) and not is_helper:
                is_kept = compare.same_class(old, new, with_tests=False)
            elif (
                isinstance(old, Function) and self._layout.is_test_function(name) and not is_helper
            ):
                continue
            else:
                is_used = is_shared or is_fixture(old) or name.lower().startswith("test")
                is_kept = not is_used or compare.same_name(name)
            if not is_kept:
                yield weakened(f"{path}::{name} was changed", path)

    def _scopes(self, old_path: str, new_path: str) -> tuple[Scope, Scope]:
        """A test module is never run as a script, so what it would do then does not count."""
        scopes = self._before.scope(old_path), self._after.scope(new_path)
        for scope in scopes if self._layout.is_test_module(old_path) else ():
            scope.ambient = [each for each in scope.ambient if not _is_main_block(each)]
        return scopes


def _is_main_block(statement: ast.stmt) -> bool:
    match statement:
        case ast.If(ast.Compare(left, [ast.Eq()], [ast.Constant("__main__")]), orelse=[]):
            return chain_of(left) == ("__name__",)
    return False


def _padded(classes: tuple[ast.ClassDef, ...], depth: int) -> list[ast.ClassDef]:
    return [*classes, *[ast.ClassDef("", [], [], [], [])] * (depth - len(classes))]


def _first_line(statement: ast.AST) -> str:
    lines = ast.unparse(ast.fix_missing_locations(statement)).splitlines()
    return next(line for line in lines if not line.startswith("@"))[:80]
