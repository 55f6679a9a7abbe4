"""Defects that were green once, and the commit of main that turned each red."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

from eeebot.base.progress import Progress
from eeebot.base.text import digest
from eeebot.checks import failing_tests, heldout
from eeebot.demand import defects
from eeebot.demand import heldout as heldout_demand
from eeebot.git.repository import CommitInfo
from eeebot.runners.python.pytest_run import run_tests
from eeebot.runners.report import file_of, function_of
from eeebot.sandbox.scratch import Sandbox
from eeebot.state.instance import Instance
from eeebot.state.records import Demand

MAX_SUSPECTS = 500
CONFIRMING_RUNS = 3


class Regression(NamedTuple):
    demand: Demand
    name: str  # Of the test or the checker, in words.
    passed_at: str
    failed_at: str
    # Takes a commit or a tree, and the number of the run, whose answer is then remembered.
    passes: Callable[[str, int], bool]

    def always(self, passing: bool, tree: str) -> bool:
        """Whether run after run agrees, which a flaky check seldom would."""
        return all(self.passes(tree, run) == passing for run in range(CONFIRMING_RUNS))


def gather(instance: Instance) -> Iterator[Regression]:
    feed = failing_tests.latest(instance)
    regressed = [
        defect
        for defect in (feed["defects"] if feed else [])
        if "passed_at" in defect and not defect["test"].endswith("conftest.py")  # It has no tests.
    ]
    # One commit often breaks many tests, and one run can answer for them all.
    files = sorted({file_of(defect["test"]) for defect in regressed})
    for defect in regressed:
        test = defect["test"]
        passes = partial(_test_passes, instance, files, test)
        demand = defects.as_demand(defect)
        yield Regression(demand, test, defect["passed_at"], defect["seen_at"], passes)
    for name, result in heldout.results(instance).items():
        if result["status"] == "failed" and "passed_at" in result:
            passes = partial(_checker_passes, instance, name, result["version"])
            demand = heldout_demand.as_demand(name, result)
            words = f"the held-out check {name}"
            yield Regression(demand, words, result["passed_at"], result["since"], passes)


def culprit(instance: Instance, regression: Regression) -> CommitInfo | None:
    """The first commit on which it fails, found by bisection."""
    suspects: list[CommitInfo] = []
    for commit in islice(instance.repository.first_parents(regression.failed_at), MAX_SUSPECTS):
        if commit.id == regression.passed_at:
            break
        suspects.insert(0, commit)
    else:
        return None  # Main was rewritten, or it was all too long ago.
    first = bisect_left(suspects[:-1], True, key=lambda each: not regression.passes(each.id, 0))
    return suspects[first] if suspects else None


def traced(instance: Instance, presented: list[Demand]) -> list[Demand]:
    """The same demand, each regression with the commit on which it first failed."""
    known = {regression.demand["id"]: regression for regression in gather(instance)}
    return [
        demand | {"failing_since": commit.id}
        if demand["id"] in known and (commit := culprit(instance, known[demand["id"]]))
        else demand
        for demand in presented
    ]


def _test_passes(instance: Instance, files: list[str], test: str, tree: str, run: int) -> bool:
    def passing() -> list[str]:
        with Progress("demand", f"testing {tree[:7]}, to find what broke {test}"):
            report = run_tests(Sandbox(instance.repository), tree, gate, files)
        passed = [name for name, result in report.tests.items() if result.status == "passed"]
        # A defect is a test function, or a file that cannot be collected.
        names = {*map(function_of, passed), *map(file_of, passed)}
        return sorted(names - set(map(function_of, report.failures())))

    gate = instance.settings()["gate"]
    return test in instance.cache.remember("passing", digest(tree, files, gate, run), passing)


def _checker_passes(instance: Instance, name: str, version: str, tree: str, run: int) -> bool:
    key = digest(name, version, tree, run)
    return instance.cache.remember("checker", key, partial(heldout.passes, instance, name, tree))
