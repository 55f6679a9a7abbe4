"""What a runner can tell the gate about a change.

This class knows no language, so it is strict: any edit to an existing test file weakens it, and
every test must run. A runner that can read its language overrides what it knows better.
"""

import re
import shlex
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Protocol

from eeebot.base.cache import Cache
from eeebot.git.repository import Change, Entry, Repository
from eeebot.runners import table
from eeebot.runners.declared import PREFIX
from eeebot.runners.report import Report
from eeebot.runners.runner import Runner
from eeebot.sandbox.scratch import BareSandbox
from eeebot.settings.instance import Settings
from eeebot.state.records import Finding

if TYPE_CHECKING:
    from eeebot.runners.table import ImportGraph

FRAGMENTS = r"(change(s|logs?)(\.d)?|news(\.d|fragments)?)/"  # Folders of changelog entries.
_PROSE = re.compile(
    r".*\.(md|markdown|rst|adoc)"
    r"|docs?/(?!.*requirements).*\.(txt|css|bib|pdf|png|jpe?g|gif|svg|webp|ico)"
    r"|(readme|change(s|log)|history|news|authors|contribut(ing|ors)|maintainers|thanks|todo"
    r"|licen[cs]e(-\w+)?|copying|notice)(\.txt)?"
    rf"|{FRAGMENTS}[^/]+\.(txt|feature|bugfix|doc|removal|misc|trivial|added|changed|fixed)(\.\d+)?",
    re.IGNORECASE,
)


class ChangedFunction(NamedTuple):
    name: str
    line: int
    body: set[int]  # A test that runs any of these lines has entered it.
    changed: set[int]  # All of the body, if only its head changed or statements were removed.
    is_new: bool


class CodeChange(NamedTuple):
    """What changed in one source file, by its new lines. A range is one statement."""

    functions: list[ChangedFunction]
    statements: list[range]  # In those functions.
    at_import: list[range]  # Outside them, apart from imports and definitions.


class Loss(NamedTuple):
    path: str
    line: int
    name: str
    what: str  # Such as "is gone".


class Inspected(Protocol):
    @property
    def inspection(self) -> "Inspection": ...


class Work(Protocol):
    """The part of the gate's `Candidate` that a runner may look at."""

    repository: Repository
    cache: Cache
    settings: Settings
    changes: dict[str, Change]
    written: dict[str, Change]  # The changes, without what a revert merely puts back.
    removed: set[str]  # The files of an unused artifact that the work rightly removes.

    @property
    def suites(self) -> Sequence[Inspected]: ...
    @property
    def sandbox(self) -> BareSandbox: ...
    @property
    def graph_before(self) -> "ImportGraph": ...
    @property
    def graph_after(self) -> "ImportGraph": ...
    def may_change(self, path: str) -> bool: ...
    def base_report(self, runner: Runner) -> Report: ...


class Inspection:
    def __init__(self, runner: Runner, work: Work) -> None:
        self.runner, self.work = runner, work

    @property
    def base(self) -> Report:
        return self.work.base_report(self.runner)

    def affected(self) -> set[str] | None:
        """The files whose tests could notice the change, or None for all."""
        return None

    def is_idle(self) -> bool:
        """Whether the change leaves this language alone, and there is no test or no tool for it."""
        trouble = self.base.could_not_run
        has_nothing = trouble.cause == "no_tool" if trouble else not self.base.tests
        own = (path for path in self.work.changes if table.of_file(path) is self.runner)
        return has_nothing and bool(self.runner.suffixes) and not any(own)

    def belongs_to_tests(self, path: str) -> bool:
        return table.of_file(path) in (self.runner, None) and table.belongs_to_tests(path)

    @cached_property
    def guarded(self) -> list[str]:
        """The changes among the tests that nobody has allowed, and that must gain nothing."""
        work = self.work
        return [p for p in work.changes if not work.may_change(p) and self.holds_tests(p)]

    def holds_tests(self, path: str) -> bool:
        """True also for a file that is both code and tests."""
        return self.belongs_to_tests(path)

    def with_old_tests(self, path: str) -> Entry | None:
        """A changed file that holds tests, with the candidate's code and the base's tests."""
        return self.work.changes[path].old

    def with_new_tests(self, path: str) -> Entry | None:
        """A changed file that holds tests, with the base's code and the candidate's tests."""
        return self.work.changes[path].new

    def with_new_examples(self) -> dict[str, Entry]:
        """The changed files whose documentation runs as tests, each with the base's code."""
        return {}

    def users_of(self, paths: Collection[str]) -> set[str] | None:
        """The files whose tests could notice a change to `paths`, or None for all."""
        return None

    def fails_if_missing(self, name: str) -> bool:
        """Whether a new test that does not even run on the base's code counts as failing there."""
        return True

    def may_be_malformed(self, path: str) -> bool:
        """Whether a source file is only data for the tests, which need not compile."""
        return False

    def is_only_words(self, path: str) -> bool:
        """Whether the change to this file is known to alter no behaviour."""
        is_for_tests = self.belongs_to_tests(path) and "/readme." not in path.lower()
        return is_prose(path) and not is_for_tests

    def changes_test_settings(self, path: str) -> bool:
        """For a changed file of packaging or fixtures: whether it reconfigures the test tool."""
        return True

    def code_change(self, path: str) -> CodeChange | None:
        return None

    def vanished(self) -> Iterator[Loss]:
        """Public definitions that are gone, and were not moved or renamed."""
        return iter(())

    def dangling(self) -> Iterator[Loss]:
        """Definitions of any kind that are gone, and that their file still uses."""
        return iter(())

    def hollowed(self) -> Iterator[Loss]:
        """Functions that are still there, and no longer do any work."""
        return iter(())

    @property
    def moves(self) -> dict[str, str | None]:
        """The new name of each test that moved, or None if it may go."""
        return {}

    def new_after_a_rename(self) -> set[str] | None:
        """The tests that were added, if the old ones changed only to follow a rename."""
        return None

    def may_go(self, name: str, before: Report, after: Report) -> bool:
        """Whether a test that no longer runs is known to be no loss."""
        return False

    def shadows(self) -> Iterator[Finding]:
        """New files that take the place of something that the tests use."""
        return iter(())

    def weakened_tests(self) -> Iterator[Finding]:
        for path in self.guarded:
            if self.work.changes[path].old:
                yield weakened(f"{path} belongs to the tests, and was changed", path)

    def tricks(self) -> Iterator[Finding]:
        """Code that aims at the tests instead of doing the work."""
        return iter(())

    def unread(self) -> Iterator[Finding]:
        """Files that the three above had to pass by."""
        return iter(())

    def tampering(self, report: Report) -> Iterator[Finding]:
        """What a run did to the tests that the base's run did not."""
        return iter(())

    def after_passing(self, before: Report, after: Report) -> Iterator[Finding]:
        """What is amiss even though no test got worse."""
        return iter(())


def is_prose(path: str) -> bool:
    return bool(_PROSE.fullmatch(path))


def weakened(
    problem: str, path: str, advice: str = "Put it back and change the code instead"
) -> Finding:
    remedy = f"{advice}. Or {way_out(path)}"
    return Finding(rule="weakened tests", problem=problem, remedy=remedy, where=path)


def way_out(path: str) -> str:
    path = "PATH" if path.startswith(PREFIX) else path  # A command's report names no file.
    return f'an operator can allow it with `eeebot ask "…" --may-change-tests {shlex.quote(path)}`.'
