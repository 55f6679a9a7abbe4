"""Which tests the gate runs for a change, and how they stand on the base."""

from functools import cached_property
from typing import TYPE_CHECKING

from eeebot.base.paths import is_within
from eeebot.checks import comparing
from eeebot.checks.suite import Run, last_whole_run, note_whole_run
from eeebot.runners import table
from eeebot.runners.report import Report, file_of
from eeebot.runners.runner import Runner

if TYPE_CHECKING:
    from eeebot.gate.candidate import Candidate

RUN_ALL_UNDER_SECONDS = 10


class Suite:
    """One runner's tests: which of them to run, and how they stand on the base."""

    def __init__(self, candidate: "Candidate", runner: Runner) -> None:
        self.candidate, self.runner = candidate, runner
        self.inspection = runner.inspect(candidate)
        self.required = [name for name in candidate.required if table.of_test(name) is runner]

    @property
    def base(self) -> Report:
        return self.on_base[1]

    @cached_property
    def on_base(self) -> tuple[Run, Report]:
        candidate = self.candidate
        run = Run(candidate.checks, candidate.request["base"], self._selection(), (), self.runner)
        report = run.recall()
        if run.files is not None and self._is_unlike_the_whole(report):
            run = run._replace(files=None)
            report = run.recall()
        if run.files is None and not report.could_not_run and not self._is_timed():
            note_whole_run(candidate.cache, report)
        return run, report

    def is_required(self, test: str) -> bool:
        return any(comparing.covers(wanted, test) for wanted in self.required)

    def _is_timed(self) -> bool:
        return bool(last_whole_run(self.candidate.cache)["seconds"])

    def _selection(self) -> set[str] | None:
        """The files whose tests to run, or None for all."""
        candidate, required = self.candidate, set(map(file_of, self.required))
        if last_whole_run(candidate.cache)["seconds"] < RUN_ALL_UNDER_SECONDS:
            return None
        files, affected = candidate.graph_before.files, self.inspection.affected()
        are_test_files = all(p in files and self.runner.covered_by(p) == f"{p}/" for p in required)
        if affected is None or not are_test_files:
            return None
        core = list(map(file_of, candidate.settings["gate"]["core_tests"]))
        return affected | required | {path for path in files if is_within(path, core)}

    def _is_unlike_the_whole(self, report: Report) -> bool:
        """Tests that depend on each other behave otherwise when some are left out."""
        misses_the_demand = self.required and not any(map(self.is_required, report.failures()))
        usual = set(last_whole_run(self.candidate.cache)["failures"])
        return bool(misses_the_demand) or not report.failures().keys() <= usual
