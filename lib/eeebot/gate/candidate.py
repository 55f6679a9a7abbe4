"""The facts of one request to the gate, each worked out when a rule first needs it."""

from functools import cached_property
from typing import TYPE_CHECKING

from eeebot.base.paths import is_within
from eeebot.checks import comparing
from eeebot.checks.running import Checks
from eeebot.checks.suite import Run, last_whole_run, note_whole_run
from eeebot.gate.verdicts import Request
from eeebot.git.repository import Change
from eeebot.runners import table
from eeebot.runners.report import Report, file_of
from eeebot.runners.runner import Runner
from eeebot.state.instance import Instance
from eeebot.state.records import Verdict

if TYPE_CHECKING:
    from eeebot.runners.table import ImportGraph

RUN_ALL_UNDER_SECONDS = 10


class Candidate:
    def __init__(self, instance: Instance, request: Request) -> None:
        self.instance, self.request = instance, request
        self.repository, self.cache = instance.repository, instance.cache
        self.settings = instance.settings(request["base"])
        self.checks = Checks(instance, self.settings["gate"])
        self.sandbox = self.checks.sandbox
        self.required = request["check"].get("tests", [])
        # What the verdict will be if no rule objects. Rules add what they learn.
        self.verdict = Verdict(result="green", base=request["base"], tree=request["tree"])

        self.changes = self.repository.changes(request["base"], request["tree"])
        self.deleted = {path for path, change in self.changes.items() if not change.new}
        self.removed = {p for p in self.deleted if is_within(p, request.get("removes", []))}
        # What merely goes back to how main once had it needs no reading.
        undone = self._undone()
        self.restored = {p for p, (old, new) in self.changes.items() if undone.get(p) == (new, old)}
        self.written = {p: change for p, change in self.changes.items() if p not in self.restored}

    def _undone(self) -> dict[str, Change]:
        if not self.before_reverted:
            return {}
        return self.repository.changes(self.before_reverted, self.request["reverts"])

    @cached_property
    def before_reverted(self) -> str | None:
        merge = self.request.get("reverts")
        return self.repository.commit_info(merge).parents[0] if merge else None

    def may_change(self, path: str) -> bool:
        """Whether the tests in `path` may be changed at will."""
        is_allowed = is_within(path, self.request["may_change_tests"]) or path in self.restored
        return is_allowed or not self.request["by_loop"] or path in self.removed

    @cached_property
    def graph_before(self) -> "ImportGraph":
        return table.import_graph(self.repository, self.cache, self.request["base"])

    @cached_property
    def graph_after(self) -> "ImportGraph":
        return table.import_graph(self.repository, self.cache, self.request["tree"])

    @cached_property
    def suites(self) -> list["Suite"]:
        runners = table.of_tree(self.repository.files(self.request["base"]))
        return [Suite(self, runner) for runner in runners]

    def base_report(self, runner: Runner) -> Report:
        return next(suite.base for suite in self.suites if suite.runner is runner)

    def belongs_to_tests(self, path: str) -> bool:
        return any(suite.inspection.belongs_to_tests(path) for suite in self.suites)


class Suite:
    """One runner's tests: which of them to run, and how they stand on the base."""

    def __init__(self, candidate: Candidate, runner: Runner) -> None:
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
