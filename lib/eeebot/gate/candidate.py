"""The facts of one request to the gate, each worked out when a rule first needs it."""

from functools import cached_property
from typing import TYPE_CHECKING

from eeebot.base.paths import is_within
from eeebot.checks.running import Checks
from eeebot.gate.selection import Suite
from eeebot.gate.verdicts import Request
from eeebot.git.repository import Change
from eeebot.runners import table
from eeebot.runners.report import Report
from eeebot.runners.runner import Runner
from eeebot.state.instance import Instance
from eeebot.state.records import Verdict

if TYPE_CHECKING:
    from eeebot.runners.table import ImportGraph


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
    def suites(self) -> list[Suite]:
        runners = table.of_tree(self.repository.files(self.request["base"]))
        return [Suite(self, runner) for runner in runners]

    def base_report(self, runner: Runner) -> Report:
        return next(suite.base for suite in self.suites if suite.runner is runner)

    def belongs_to_tests(self, path: str) -> bool:
        return any(suite.inspection.belongs_to_tests(path) for suite in self.suites)
