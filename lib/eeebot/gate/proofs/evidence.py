"""What one suite's passing run shows about the changed code."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from eeebot.runners import table
from eeebot.runners.inspection import ChangedFunction, CodeChange
from eeebot.runners.report import OUTSIDE, Report, file_of

if TYPE_CHECKING:
    from eeebot.gate.test_comparison import TestComparison

Lines = dict[str, set[int]]


def lines_run(report: Report, tests: Iterable[str]) -> Lines:
    ran: Lines = defaultdict(set)
    recorded = report.lines or {}
    # Some runners record by file of tests, not by test.
    for key in {test if test in recorded else file_of(test) for test in tests}:
        for path, numbers in recorded.get(key, {}).items():
            ran[path].update(numbers)
    return ran


class Evidence:
    def __init__(self, comparison: "TestComparison", acting: Collection[str]) -> None:
        """`acting` are the changed files in which more than words changed."""
        self.suite, self.candidate = comparison.suite, comparison.suite.candidate
        self.base, self.report, self.run = comparison.base, comparison.report, comparison.run
        self._with_base_tests = comparison.with_base_tests
        self.passing = self.report.passes() - comparison.flaky
        self.tests = [path for path in acting if self.candidate.belongs_to_tests(path)]
        self.sources = [
            path
            for path in acting
            if path not in self.tests and table.of_file(path) is self.suite.runner
        ]

    @cached_property
    def code(self) -> dict[str, CodeChange]:
        """The changes that can be held against recorded lines."""
        if self.report.lines is None:
            return {}
        read = ((path, self.suite.inspection.code_change(path)) for path in self.sources)
        return {path: change for path, change in read if change}

    @cached_property
    def touched(self) -> set[str]:
        """The passing tests that the changes among the tests may have a bearing on."""
        inspection = self.suite.inspection
        changed = list(filter(inspection.holds_tests, self.candidate.written))
        files = inspection.users_of(changed) if changed else set()
        return {name for name in self.passing if files is None or file_of(name) in files}

    def not_entered(self) -> list[tuple[str, ChangedFunction]]:
        """A decorator does its work while the tests are imported, so that counts here."""
        return [
            (path, function)
            for path, change in self.code.items()
            for function in change.functions
            if self._in_tests[path].isdisjoint(function.body)
            and self._at_import[path].isdisjoint(function.body - {function.line})
        ]

    def not_run(self) -> dict[str, list[int]]:
        missed: dict[str, list[int]] = {}
        for path, change in self.code.items():
            ran = self._in_tests[path] | self._at_import[path]
            statements = (*change.statements, *change.at_import)
            if lines := sorted({each[0] for each in statements if ran.isdisjoint(each)}):
                missed[path] = lines
        return missed

    def runs_the_change(self, test: str) -> bool:
        """A changed constant is run by no one test, so one that uses its module has to do."""
        if not any(change.functions for change in self.code.values()):
            return True
        ran = lines_run(self.report, [test])
        return any(
            (change.at_import and ran[path])
            or any(ran[path] & function.changed for function in change.functions)
            for path, change in self.code.items()
        )

    def keeps_behaviour(self) -> bool:
        """Whether the base's own tests pass, and run every changed line."""
        old = self._with_base_tests
        if old is None or self.code.keys() != set(self.sources):
            return False
        ran = lines_run(old, old.passes() & self.base.tests.keys())
        return all(
            not change.at_import
            and all(ran[path].intersection(lines) for lines in change.statements)
            and all(ran[path] & function.body for function in change.functions)
            for path, change in self.code.items()
        )

    @cached_property
    def _in_tests(self) -> Lines:
        return lines_run(self.report, self.passing)

    @cached_property
    def _at_import(self) -> Lines:
        return lines_run(self.report, [OUTSIDE])
