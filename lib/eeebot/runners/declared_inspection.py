"""Which files are the tests of the commands in `gate.checks`."""

from collections.abc import Iterator

from eeebot.base.paths import is_within
from eeebot.runners import table
from eeebot.runners.inspection import Inspection
from eeebot.runners.report import Report, file_of
from eeebot.settings.checks import runs_tests
from eeebot.state.records import Finding


class DeclaredInspection(Inspection):
    def belongs_to_tests(self, path: str) -> bool:
        """For a check without `tests`, the name of the file or its folder decides."""
        return any(
            is_within(path, check["tests"]) if "tests" in check else table.belongs_to_tests(path)
            for check in filter(runs_tests, self.work.settings["gate"]["checks"])
        )

    def may_go(self, name: str, before: Report, after: Report) -> bool:
        """Which file held it is not known, so leave to change any of them has to do."""
        changed = (path for path, change in self.work.changes.items() if change.old)
        return any(self.work.may_change(path) and self.belongs_to_tests(path) for path in changed)

    def after_passing(self, before: Report, after: Report) -> Iterator[Finding]:
        """A run that died on the base lists no tests, though some of them may have passed."""
        listed = {file_of(name) for name in before.tests if "::" in name}
        unlisted = before.failures().keys() - listed
        for name in after.failures():
            if file_of(name) in unlisted:
                yield Finding(
                    rule="tests",
                    problem=f"{name} fails, and the base's run is too broken to compare with",
                    remedy="Change the code so that it passes.",
                    needs_person=True,
                )

    def weakened_tests(self) -> Iterator[Finding]:
        """A runner that reads a file's language can tell an addition from a weakening."""
        readers = {suite.inspection.runner: suite.inspection for suite in self.work.suites}
        for finding in super().weakened_tests():
            path, runner = finding["where"], table.of_file(finding["where"])
            if not (runner in readers and runner and readers[runner].belongs_to_tests(path)):
                yield finding
