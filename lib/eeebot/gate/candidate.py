"""The facts of one request to the gate, each worked out when a rule first needs it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from eeebot.base.paths import is_within
from eeebot.checks.running import Checks
from eeebot.gate.rules import surface
from eeebot.gate.selection import Suite
from eeebot.gate.verdicts import Request
from eeebot.git.repository import Change
from eeebot.runners import table
from eeebot.runners.report import Report
from eeebot.runners.runner import Runner
from eeebot.state.instance import Instance
from eeebot.state.records import Verdict

if TYPE_CHECKING:
    from eeebot.gate.test_comparison import TestComparison
    from eeebot.runners.table import ImportGraph


class Candidate:
    def __init__(self, instance: Instance, request: Request) -> None:
        self.instance, self.request = instance, request
        self.repository, self.cache = instance.repository, instance.cache
        self.settings = instance.settings(request["base"])
        self.checks = Checks(instance, self.settings["gate"])
        self.sandbox = self.checks.sandbox
        self.required = request["check"].get("tests", [])
        self.is_priority = request.get("kind") == "priority"
        # What the verdict will be if no rule objects. Rules add what they learn.
        self.verdict = Verdict(result="green", base=request["base"], tree=request["tree"])
        self.contested: set[str] = set()  # Tests whose changes a person will be shown.
        self.comparisons: list[TestComparison] = []  # Of the suites that have passed.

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
        runners = table.of_tree(self.repository.files(self.request["base"]), self.settings["gate"])
        return [Suite(self, runner) for runner in runners]

    def base_report(self, runner: Runner) -> Report:
        return next(suite.base for suite in self.suites if suite.runner is runner)

    def belongs_to_tests(self, path: str) -> bool:
        return any(suite.inspection.belongs_to_tests(path) for suite in self.suites)

    @contextmanager
    def checks_may_fail(self) -> Iterator[None]:
        """For runs on code that is meant to fail. If they break off, the host is not to blame."""
        was_hindered = self.checks.was_hindered
        yield
        self.checks.was_hindered = was_hindered

    def is_only_words(self, path: str) -> bool:
        """The runner of its language decides. Of any other file, all the runners must agree."""
        runner, (old, new) = table.of_file(path), self.changes[path]
        judges = [suite for suite in self.suites if runner in (None, suite.runner)]
        if not judges or (old and new and old.mode != new.mode):
            return False
        return all(suite.inspection.is_only_words(path) for suite in judges)

    @cached_property
    def reconfigured(self) -> list[str]:
        """The changed packaging files that might have the tests run differently."""
        return [
            path
            for suite in (self.suites if self.request["by_loop"] else ())
            for path in self.written
            if surface.is_packaging(path, suite.runner)
            and suite.inspection.changes_test_settings(path)
        ]

    @cached_property
    def tested_tree(self) -> str:
        """The candidate, with the base's settings for the tests."""
        restored = {path: self.changes[path].old for path in self.reconfigured}
        tree = self.request["tree"]
        return self.repository.edit_tree(tree, restored) if restored else tree
