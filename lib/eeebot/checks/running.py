"""The one way to run a check on a tree: scratch, carry, prepare, run, and remember."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple, Protocol

from eeebot.base.text import digest
from eeebot.runners.report import CouldNotRun, Report
from eeebot.runners.sandbox import Sandbox
from eeebot.sandbox.scratch import Scratch
from eeebot.settings.instance import GateSettings
from eeebot.state.instance import Instance
from eeebot.state.records import Demand
from eeebot.state.store import BRANCH

KEPT_REPORTS = 64


class Check(Protocol):
    """Anything that, run on a tree, gives findings with stable names."""

    def identity(self) -> object:
        """All that tells it from others of its kind, as JSON."""

    def run(self, scratch: Scratch, gate: GateSettings) -> Report: ...


class Failure(NamedTuple):
    """A finding on main. It becomes a defect, and is bisected if it once passed."""

    demand: Demand
    name: str  # In words.
    finding: str  # Its name in a report.
    check: Callable[[str], Check]  # The check that would find it on a given tree.
    failed_at: str
    passed_at: str | None = None
    known: Callable[[str], Report | None] | None = None  # A wider run on a tree, if one was made.


class Checks:
    """Runs checks under one set of settings, which are main's unless others are given."""

    def __init__(self, instance: Instance, gate: GateSettings | None = None) -> None:
        self._instance, self._gate = instance, gate
        self.repository, self.cache = instance.repository, instance.cache
        self.sandbox = Sandbox(instance.repository, python=instance.python)
        self.was_hindered = False  # Whether any check could not run.

    @cached_property
    def gate(self) -> GateSettings:
        return self._gate or self._instance.settings()["gate"]

    @cached_property
    def conditions(self) -> str:
        """All that a result depends on, besides its check and its tree."""
        return digest(self.gate, self.sandbox.fingerprint(self.gate["carry"]))

    @contextmanager
    def prepared(self, tree: str) -> Iterator[tuple[Scratch, Report | None]]:
        """A scratch copy after `gate.prepare`, and a report if that command failed."""
        started = time.monotonic()
        with self.sandbox.scratch(tree, self.gate["carry"]) as scratch:
            failure = None
            if "prepare" in self.gate:
                result = scratch.shell(self.gate["prepare"], self.gate["timeout_seconds"])
                if result.status != 0:
                    trouble = CouldNotRun("prepare", f"gate.prepare {result.ending}")
                    failure = Report(could_not_run=trouble, output=result.output)
            yield scratch, failure
        self.cache.put("seconds in checks", "", self.seconds_spent() + time.monotonic() - started)

    def seconds_spent(self) -> float:
        """By every process, since the cache was made."""
        return float(self.cache.get("seconds in checks", "") or 0)

    def run(self, check: Check, tree: str, attempt: int = 0) -> Report:
        """Run it now. `tree` may be a commit."""
        with self.prepared(tree) as (scratch, failure):
            report = failure or check.run(scratch, self.gate)
            if scratch.caches.folder and tree == self._main():
                scratch.caches.keep()
        if report.could_not_run:
            self.was_hindered = True
        else:
            key = self._key(check, tree, attempt)
            self.cache.put("report", key, report.to_json(), KEPT_REPORTS)
        return report

    def recall(self, check: Check, tree: str, attempt: int = 0) -> Report:
        """Run it unless its result is known. Each `attempt` is a run of its own."""
        return self.known(check, tree, attempt) or self.run(check, tree, attempt)

    def known(self, check: Check, tree: str, attempt: int = 0) -> Report | None:
        fields = self.cache.get("report", self._key(check, tree, attempt))
        return Report.from_json(fields) if fields else None

    def _main(self) -> str | None:
        """Before the adoption, it is what is checked out."""
        is_adopted = self.repository.tip(BRANCH)
        return self._instance.tip() if is_adopted else self.repository.ref("HEAD")

    def _key(self, check: Check, tree: str, attempt: int) -> str:
        content = sorted(self.repository.children(tree).items())  # Alike for a commit and its tree.
        return digest(type(check).__name__, check.identity(), content, self.conditions, attempt)
