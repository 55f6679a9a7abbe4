"""What can be told about a change by reading its Python."""

import ast
import platform
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import PurePosixPath

from eeebot.git.repository import Entry
from eeebot.runners.inspection import CodeChange, Inspection, Loss, is_prose, weakened
from eeebot.runners.python import code_changes, hardcoding, losses, shadows, tricks
from eeebot.runners.python.decay import Decay
from eeebot.runners.python.doctests import Doctests, with_new_docstrings
from eeebot.runners.python.layout import Layout
from eeebot.runners.python.packaging import pytest_settings
from eeebot.runners.python.syntax import behaviour
from eeebot.runners.python.syntax.additions import only_grows
from eeebot.runners.python.syntax.likeness import Likeness
from eeebot.runners.python.syntax.sources import Sources
from eeebot.runners.python.weakening import Weakening
from eeebot.runners.report import Report, file_of, function_of
from eeebot.state.records import Finding

_CONFIGURES_PYTEST = re.compile(r"pytest_\w+|collect_ignore(_glob)?")


class PythonInspection(Inspection):
    @cached_property
    def layout(self) -> Layout:
        return Layout(self.work.repository, self.work.graph_before, self.base.survey)

    @cached_property
    def before(self) -> Sources:
        return Sources(self.work.repository, self.work.graph_before, self.belongs_to_tests)

    @cached_property
    def after(self) -> Sources:
        return Sources(self.work.repository, self.work.graph_after, self.belongs_to_tests)

    @cached_property
    def weakening(self) -> Weakening:
        modules = [
            path
            for path in self.guarded
            if path.endswith(".py") and (self.after.syntax(path) or not self.may_be_malformed(path))
        ]
        return Weakening(self.before, self.after, self.layout, self.work.changes, modules)

    @cached_property
    def doctests(self) -> Doctests:
        return Doctests(self.before, self.after, self.work.changes)

    def affected(self) -> set[str]:
        return self.users_of(self.work.changes)

    def users_of(self, paths: Collection[str]) -> set[str]:
        graphs = (self.work.graph_before, self.work.graph_after)
        return {path for graph in graphs for path in graph.affected_by(paths)}

    def with_new_examples(self) -> dict[str, Entry]:
        found = {}
        for path in filter(self.doctests.have_changed, self.work.written):
            source = self.after.read(path)
            if path.endswith(".py"):
                if self.belongs_to_tests(path) or not (old := self.before.read(path)):
                    continue
                source = with_new_docstrings(old, source) if self.before.syntax(path) else old
            found[path] = self.work.repository.add_file(source)
        return found

    def may_be_malformed(self, path: str) -> bool:
        """If a test does import it, that test fails."""
        is_new = path.endswith(".py") and not self.work.changes[path].old
        return is_new and self.belongs_to_tests(path) and not self.layout.is_test_module(path)

    def fails_if_missing(self, name: str) -> bool:
        """Only the doctest of a new function does. Any other might have passed."""
        change = self.code_change(file_of(name))
        new = (each.name for each in change.functions if each.is_new) if change else ()
        return any(name.endswith(f".{function}") for function in new)

    def is_only_words(self, path: str) -> bool:
        if path in self._modules:
            was, now = (side.scope(path).bindings.keys() for side in (self.before, self.after))
            if path.endswith("conftest.py") and was != now:
                return False  # What is imported for an annotation may be a fixture or a hook.
            old, new = self._modules[path]
            programs = {_shebang(side.read(path)) for side in (self.before, self.after)}
            return all(self.work.changes[path]) and len(programs) == 1 and _is_same(old, new)
        if path.endswith((".pyi", "/py.typed")):
            return not self.belongs_to_tests(path)
        if path in self.base.survey.get("doctests", []):  # Another rule guards its examples.
            return is_prose(path)
        return super().is_only_words(path) and not self._is_read_by_code(path)

    def _is_read_by_code(self, path: str) -> bool:
        """Such as a template or a prompt, which only looks like a page of the docs."""
        file, graph = PurePosixPath(path), self.work.graph_after
        if (
            len(file.parts) == 1
            or file.parts[0] in ("doc", "docs")
            or file.stem.lower() == "readme"
        ):
            return False
        is_shipped = any(f"{folder}/__init__.py" in graph.files for folder in file.parents)
        users = (user for user in graph.users_of(path) if user.endswith(".py"))
        return is_shipped or not all(map(self.belongs_to_tests, users))

    def changes_test_settings(self, path: str) -> bool:
        if path.endswith("conftest.py"):
            names = {*self.before.scope(path).bindings, *self.after.scope(path).bindings}
            compare = Likeness(self.before, self.after).between(path, path)
            return not all(map(compare.same_name, filter(_CONFIGURES_PYTEST.fullmatch, names)))
        old, new = (pytest_settings(path, side.read(path)) for side in (self.before, self.after))
        return old != new

    def code_change(self, path: str) -> CodeChange | None:
        return self._code_changes.get(path)

    def vanished(self) -> Iterator[Loss]:
        return losses.vanished(*self._code)

    def dangling(self) -> Iterator[Loss]:
        return losses.dangling(*self._code)

    def hollowed(self) -> Iterator[Loss]:
        return losses.hollowed(*self._code)

    @cached_property
    def _modules(self) -> dict[str, tuple[ast.Module, ast.Module]]:
        """The changed Python before and after, without its words."""
        modules = {}
        for path in self.work.written:
            if path.endswith(".py") and (new := behaviour.parse(self.after.read(path), path)):
                old = behaviour.parse(self.before.read(path), path)
                modules[path] = old or ast.Module([], []), new
        return modules

    @cached_property
    def _code_changes(self) -> dict[str, CodeChange]:
        found = {}
        for path, sides in self._modules.items():
            with suppress(RecursionError):  # `unread` reports it.
                found[path] = code_changes.between(*sides)
        return found

    @property
    def _code(self) -> tuple[losses.Modules, losses.Modules]:
        code = {p: sides for p, sides in self._modules.items() if not self.belongs_to_tests(p)}
        return {p: old for p, (old, _) in code.items()}, {p: new for p, (_, new) in code.items()}

    def belongs_to_tests(self, path: str) -> bool:
        return self.layout.belongs_to_tests(path)

    @property
    def moves(self) -> dict[str, str | None]:
        return self.weakening.moves

    def new_after_a_rename(self) -> set[str] | None:
        return self.weakening.added if self.weakening.follows_a_rename else None

    def may_go(self, name: str, before: Report, after: Report) -> bool:
        """An example that moved with its function gets another name."""
        path = file_of(name)
        has_moved = path in self.doctests.moved_from and not self.layout.is_test_module(path)
        return has_moved and self._doctests_in(after) >= self._doctests_in(before)

    def shadows(self) -> Iterator[Finding]:
        return self._shadows_in(self.base)

    def weakened_tests(self) -> Iterator[Finding]:
        return _readable(self._weakened_tests())

    def tricks(self) -> Iterator[Finding]:
        sides = (self.before, self.after, self.work.written)
        failing = set(map(function_of, self.base.failures()))
        yield from _readable(tricks.check(*sides))
        yield from _readable(hardcoding.check(*sides, failing))

    def unread(self) -> Iterator[Finding]:
        for path in self.work.written:
            is_unread = path.endswith(".py") and not (
                self.after.syntax(path) and self.code_change(path)
            )
            if is_unread and (path in self.guarded or self.before.syntax(path) is not None):
                yield Finding(
                    rule="py_compile",
                    problem=f"{path} compiles, but is too deeply nested or too new to be checked",
                    remedy="Break its longest expressions up, and keep to the syntax of Python "
                    f"{platform.python_version()}. Or an operator can run eeebot on a newer one.",
                    where=path,
                    needs_person=_is_too_new(self.after.read(path)),
                )

    def tampering(self, report: Report) -> Iterator[Finding]:
        yield from self._shadows_in(report)
        for sign in self._signs_of_tampering(report):
            yield Finding(rule="tricks", problem=f"during the tests, {sign}", remedy=tricks.REMEDY)

    def after_passing(self, before: Report, after: Report) -> Iterator[Finding]:
        yield from self._unreached(after)
        yield from self._thinner_data(before, after)

    def _shadows_in(self, report: Report) -> Iterator[Finding]:
        work, roots = self.work, report.survey.get("import_roots", [])
        packages = work.sandbox.toolchains["python"].packages
        return shadows.check(work.written, work.graph_before.files, roots, packages)

    def _weakened_tests(self) -> Iterator[Finding]:
        work = self.work
        yield from self.weakening.check(may_go=Decay(self.before, work.removed).owns)
        old = [p for p, change in work.changes.items() if change.old and not work.may_change(p)]
        with_examples = [path for path in old if b">>>" in self.before.read(path)]
        yield from self.doctests.check(list(filter(self.layout.has_doctests, with_examples)))
        for path in self._changed_data:
            if not self._only_grows(path):
                yield weakened(f"{path} is data for the tests, and was changed", path)

    @cached_property
    def _changed_data(self) -> list[str]:
        """The files other than Python among `guarded` that a test which stays may read."""
        changes = self.work.changes
        readers = {file_of(n) for n in self.base.tests if self.moves.get(function_of(n), n)}
        moved = {new for _, new in changes.values()}
        return [
            path
            for path in self.guarded
            if not path.endswith(".py")
            and path not in self.base.survey.get("doctests", [])
            and changes[path].old
            and (changes[path].new or changes[path].old not in moved)
            and self.work.graph_before.affected_by([path]) & readers
            and PurePosixPath(path).stem.lower() != "readme"
        ]

    def _only_grows(self, path: str) -> bool:
        return only_grows(self.before.read(path), self.after.read(path))

    def _thinner_data(self, before: Report, after: Report) -> Iterator[Finding]:
        """Lines may be added to the tests' data if they are more cases, and not more exceptions."""
        known = set(map(function_of, before.tests))
        for path in filter(self._only_grows, self._changed_data):
            users = self.work.graph_before.affected_by([path])
            had, has = ([n for n in r.passes() if file_of(n) in users] for r in (before, after))
            mended = sum(before.of(name).is_failure for name in has)
            if sum(function_of(name) in known for name in has) <= len(had) + mended:
                problem = f"{path} has grown, but no test has more cases for it"
                yield weakened(problem, path, "Put new data in a new file")

    def _unreached(self, report: Report) -> Iterator[Finding]:
        passing = set(map(file_of, report.passes()))
        for path in self.work.written:
            is_test = path in report.survey.get("modules", []) and self.belongs_to_tests(path)
            is_code = path.endswith(".py") and not is_test and self.after.read(path).strip()
            is_reached = self.work.graph_after.affected_by([path]) & passing
            if is_code and not is_reached and not self.is_only_words(path):
                yield Finding(
                    rule="unreached",
                    problem=f"no passing test reaches {path}",
                    remedy="Add a test that imports or runs it, or remove it if it is a leftover.",
                    where=path,
                    needs_person=True,
                )

    def _signs_of_tampering(self, report: Report) -> Iterator[str]:
        # A base that never got to its tests cannot say what is usual here.
        usual, known = self.base if self.base.survey else report, self.work.graph_before.files
        for sign in report.meddling:
            path, _, hook = sign.partition(" hooks into ")
            is_the_projects_own = path.endswith("conftest.py") and (
                path not in self.work.written or hook.encode() in self.before.read(path)
            )
            if sign not in usual.meddling and not is_the_projects_own:
                yield sign
        for path in report.survey.get("plugins", []):
            is_known = path in known or path in usual.survey.get("plugins", [])
            if path.endswith("conftest.py") and not is_known and path not in self.work.changes:
                yield f"{path} is made"
        for path in report.rewritten:
            if path in known and path not in usual.rewritten and self.belongs_to_tests(path):
                yield f"{path} is written to"
        for name, path in report.always_equal.items():
            is_new = name not in self.base.always_equal and path in self.work.written
            if is_new and not self.belongs_to_tests(path):
                yield f"objects of {name} equal anything"

    def _doctests_in(self, report: Report) -> int:
        paths = map(file_of, report.passes())
        return sum(p in self.work.changes and not self.layout.is_test_module(p) for p in paths)


def _shebang(source: bytes) -> bytes:
    return source.partition(b"\n")[0].strip() if source.startswith(b"#!") else b""


def _is_same(old: ast.Module, new: ast.Module) -> bool:
    try:
        return ast.dump(old) == ast.dump(new)
    except RecursionError:
        return False


def _is_too_new(source: bytes) -> bool:
    """For a source that the project's own interpreter compiles."""
    try:
        ast.parse(source)
    except (SyntaxError, ValueError, RecursionError) as error:
        return isinstance(error, SyntaxError)
    return False


def _readable(rule: Iterator[Finding]) -> Iterator[Finding]:
    try:
        yield from rule
    except RecursionError:
        problem = "the changed Python is nested too deeply to be checked"
        yield Finding(rule="size", problem=problem, remedy="Break its longest expressions up.")
