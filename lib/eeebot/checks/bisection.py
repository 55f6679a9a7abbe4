"""Defects that were green once, and the commit of main that turned each red."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import islice

from eeebot.base.progress import Progress
from eeebot.checks.comparing import covers
from eeebot.checks.kinds import KINDS
from eeebot.checks.running import Checks, Failure
from eeebot.git.repository import CommitInfo
from eeebot.state.instance import Instance
from eeebot.state.records import Demand

MAX_SUSPECTS = 500
CONFIRMING_RUNS = 3


def gather(instance: Instance) -> Iterator[Failure]:
    return (each for kind in KINDS for each in kind.failures(instance) if each.passed_at)


def passes(instance: Instance, failure: Failure, tree: str, attempt: int = 0) -> bool:
    with Progress("demand", f"testing {tree[:7]}, to find what broke {failure.name}"):
        known = failure.known(tree) if failure.known and not attempt else None
        report = known or Checks(instance).recall(failure.check(tree), tree, attempt)
    own = [result for name, result in report.tests.items() if covers(failure.finding, name)]
    return any(each.status == "passed" for each in own) and not any(r.is_failure for r in own)


def always(instance: Instance, failure: Failure, passing: bool, tree: str) -> bool:
    """Whether run after run agrees, which a flaky check seldom would."""
    return all(passes(instance, failure, tree, n) == passing for n in range(CONFIRMING_RUNS))


def culprit(instance: Instance, regression: Failure) -> CommitInfo | None:
    """The first commit on which it fails, found by bisection."""
    suspects: list[CommitInfo] = []
    for commit in islice(instance.repository.first_parents(regression.failed_at), MAX_SUSPECTS):
        if commit.id == regression.passed_at:
            break
        suspects.insert(0, commit)
    else:
        return None  # Main was rewritten, or it was all too long ago.
    first = bisect_left(
        suspects[:-1], True, key=lambda each: not passes(instance, regression, each.id)
    )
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
