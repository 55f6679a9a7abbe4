"""Which tests the gate runs for a change, and how they stand on the base."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from eeebot.base.paths import is_within
from eeebot.checks import comparing, results
from eeebot.checks.defects import steady_gist
from eeebot.checks.suite import Run, last_whole_run, note_whole_run
from eeebot.runners import table
from eeebot.runners.report import Report, file_of, function_of, is_among
from eeebot.runners.runner import Runner
from eeebot.state.records import Finding

if TYPE_CHECKING:
    from eeebot.gate.candidate import Candidate

# The demand's own tests get a run of their own if the others take longer than that would.
START_SECONDS = 3


class Suite:
    """One runner's tests: which of them to run, and how they stand on the base."""

    def __init__(self, candidate: "Candidate", runner: Runner) -> None:
        self.candidate, self.runner = candidate, runner
        self.inspection = runner.inspect(candidate)
        self.required = [name for name in candidate.required if table.of_test(name) is runner]
        self._is_from_the_map = False

    @property
    def base(self) -> Report:
        return self.on_base[1]

    @cached_property
    def on_base(self) -> tuple[Run, Report]:
        """The selected tests, and their results. `lines` may cover the other tests too."""
        known = self._from_the_map()
        self._is_from_the_map = known is not None
        return known or self._by_running()

    @cached_property
    def _all(self) -> Run:
        return Run(self.candidate.checks, self.candidate.request["base"], runner=self.runner)

    def _from_the_map(self) -> tuple[Run, Report] | None:
        is_worth_it = self.runner.selects_by_lines and not results.is_quick(self.candidate.checks)
        whole = results.derived(self._all) if is_worth_it and self._requires_tests() else None
        if whole is None:
            return None
        names = results.selected(self._all, whole, self.candidate.request["tree"])
        if names is None:
            return self._all, whole
        names |= {*self.required, *self._core()}
        if all(is_among(name, names) for name in whole.tests):
            return self._all, whole
        if not self._fails_alike_alone(whole):
            return None
        report = whole.only(lambda name: is_among(name, names))
        report.lines = whole.lines
        return self._all._replace(files=names), report

    def _fails_alike_alone(self, whole: Report) -> bool:
        """If not, the demand's tests depend on others, and their passing alone proves nothing."""
        own = [name for name in self._own_failures(whole) if whole.of(name).status == "failed"]
        if not own:
            return True
        alone = self._all._replace(files=set(map(function_of, own))).recall()
        return all(
            alone.of(name).is_failure
            and steady_gist(name, alone.of(name)) == steady_gist(name, whole.of(name))
            for name in own
        )

    def _own_failures(self, report: Report) -> list[str]:
        return [name for name in report.failures() if self.is_required(name)]

    def early_findings(self) -> list[Finding]:
        """The demand's own tests run first, so that a wrong fix does not wait for the others."""
        base = self.base
        own = set(map(function_of, self._own_failures(base)))
        seconds = sum(base.seconds_by_test.get(name, 0) for name in own)
        others = sum(base.seconds_by_test.values()) - seconds
        if not (own and self._is_from_the_map and others > 2 * seconds + START_SECONDS):
            return []
        report = self._all._replace(tree=self.candidate.request["tree"], files=own).report()
        unmended = self._unmended(report)
        return list(comparing.unmet(sorted(set(map(function_of, unmended))), base, report))

    def _unmended(self, report: Report) -> list[str]:
        """The demand's tests that fail, and that get no further than they did on the base."""

        def own_lines(each: Report, name: str) -> set[int]:
            return set((each.lines or {}).get(name, {}).get(file_of(name), ()))

        return [
            name
            for name in self._own_failures(self.base)
            if report.of(name).status == self.base.of(name).status
            and file_of(name) not in self.candidate.changes
            and own_lines(report, name) <= own_lines(self.base, name)
        ]

    def widens(self, findings: Iterable[Finding], report: Report) -> bool:
        """Choose again without the map, if it may be to blame for what `report` shows."""
        if not self._is_from_the_map:
            return False
        run, expected = self.on_base
        if any(finding["rule"] == "check" for finding in findings):
            is_sure = run.files is None or bool(self._unmended(report))
        else:
            actual = run.recall()
            is_sure = not actual.could_not_run and actual.passes() == expected.passes()
        if not is_sure:
            self.on_base = self._by_running(at_least=map(file_of, run.files or ()))
            self._is_from_the_map = False
        return not is_sure

    def keep(self, run: Run, report: Report) -> None:
        """If this tree lands, these results are the next base."""
        if not results.is_quick(self.candidate.checks):
            results.carry_over(self._all, run, report)

    def _by_running(self, at_least: Iterable[str] = ()) -> tuple[Run, Report]:
        candidate, files = self.candidate, self._selection()
        run = self._all._replace(files=None if files is None else {*files, *at_least})
        report = run.recall()
        if run.files is not None and self._is_unlike_the_whole(report):
            run = run._replace(files=None)
            report = run.recall()
        if run.files is None and not report.could_not_run and not self._is_timed():
            note_whole_run(candidate.cache, report)
        if run.files is None and not results.is_quick(candidate.checks):
            results.remember(run, report)
        return run, report

    def is_required(self, test: str) -> bool:
        return any(comparing.covers(wanted, test) for wanted in self.required)

    def _is_timed(self) -> bool:
        return bool(last_whole_run(self.candidate.cache)["seconds"])

    def _selection(self) -> set[str] | None:
        """By the import graph, the files whose tests to run, or None for all."""
        if results.is_quick(self.candidate.checks):
            return None
        affected = self.inspection.affected()
        if affected is None or not self._requires_tests():
            return None
        return {*affected, *map(file_of, self.required), *self._core()}

    def _requires_tests(self) -> bool:
        """Whether the demand names only files of tests, and not a folder or its fixtures."""
        files, required = self.candidate.graph_before.files, map(file_of, self.required)
        return all(p in files and self.runner.covered_by(p) == f"{p}/" for p in required)

    def _core(self) -> list[str]:
        core = list(map(file_of, self.candidate.settings["gate"]["core_tests"]))
        return [path for path in self.candidate.graph_before.files if is_within(path, core)]

    def _is_unlike_the_whole(self, report: Report) -> bool:
        """Tests that depend on each other behave otherwise when some are left out."""
        misses_the_demand = self.required and not any(map(self.is_required, report.failures()))
        usual = set(last_whole_run(self.candidate.cache)["failures"])
        return bool(misses_the_demand) or not report.failures().keys() <= usual
