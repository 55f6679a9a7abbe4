"""Finds the tests whose result varies on one and the same tree."""

from collections.abc import Collection
from typing import NamedTuple

from eeebot.runners.python import pytest_run
from eeebot.runners.report import Report
from eeebot.sandbox.scratch import Sandbox
from eeebot.settings.instance import GateSettings

MAX_REPEATED = 100


class Run(NamedTuple):
    """A run of the tests that can be made again."""

    sandbox: Sandbox
    settings: GateSettings
    tree: str
    files: Collection[str] | None = None
    skip: Collection[str] = ()

    def report(self) -> Report:
        return pytest_run.run_tests(self.sandbox, self.tree, self.settings, self.files, self.skip)


class Unsteady(NamedTuple):
    by_chance: set[str]  # Both passed and failed when repeated on their own.
    all: set[str]  # Those, and the ones that ended otherwise in a second run like the first.


def unsteady(run: Run, report: Report, names: Collection[str]) -> Unsteady:
    """Those of `names` that do not always end as they did in `report`."""
    # To repeat a hang would cost its time limit again and again.
    names = [name for name in names if report.of(name).status in ("passed", "failed")]
    if not (names := names[:MAX_REPEATED]):
        return Unsteady(set(), set())
    # The first round is left out: a test may leave a file behind that all later rounds find.
    rounds = pytest_run.repeat(run.sandbox, run.tree, run.settings, names)[1:]
    passed = report.passes()
    seen = {n: {n in each and each[n].status == "passed" for each in rounds} for n in names}
    varying = {name for name in names if len(seen[name]) > 1}
    # A test that is steadily different on its own may depend on the tests that run before it.
    contrary = {name for name in names if seen[name] == {name not in passed}}
    changed = contrary & (passed ^ run.report().passes()) if contrary else set()
    return Unsteady(varying, varying | changed)
