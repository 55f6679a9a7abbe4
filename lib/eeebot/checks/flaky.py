"""A flaky test as a check: it must be steady over many runs, with its assertions kept."""

import re

from eeebot.checks.repair import RULE, Judgement, Repair, refused, silenced
from eeebot.checks.results import whole
from eeebot.checks.running import Checks
from eeebot.checks.suite import Run
from eeebot.runners import table
from eeebot.runners.report import TestResult, function_of
from eeebot.runners.surveyor import RETRYING
from eeebot.settings.instance import Settings
from eeebot.state.records import Finding, Proof, Target

TASK = (
    "Find why this test's result varies, such as chance, time or order, and remove that cause in "
    "the code or in the test's set-up. Keep every assertion as it is. Do not retry or skip it."
)
STEADY_RUNS = 40
_MAX_STARTS = 12  # A slow test gets fewer rounds from each.


def name_of(target: Target) -> str:
    return f"{target['path']}::{target['subject']}"


def rounds(checks: Checks, tree: str, cases: list[str], until_varied: bool) -> list[str | None]:
    """For each run of these cases, how it failed, or None. It may stop at the first news."""
    results: list[str | None] = []
    for _ in range(_MAX_STARTS):
        more = Run(checks, tree).repeat(cases) if cases else []
        results += map(_failure, more)
        has_news = any(results) and (None in results or not until_varied)
        if has_news or not more or len(results) >= STEADY_RUNS:
            break
    return results


def _failure(results: dict[str, TestResult]) -> str | None:
    bad = (each.detail or each.status for each in results.values() if each.status != "passed")
    return next(bad, None)


def _varies(checks: Checks, tree: str, target: Target) -> list[str | None] | None:
    cases = [name for name in whole(checks, tree).tests if function_of(name) == name_of(target)]
    results = rounds(checks, tree, cases, until_varied=True)
    return results if any(results) and None in results else None


def holds(checks: Checks, settings: Settings, tree: str, target: Target) -> bool:
    return _varies(checks, tree, target) is not None


def judge(repair: Repair, target: Target) -> Judgement:
    if hidden := list(silenced(repair, re.compile(RETRYING).findall)):
        return Judgement(hidden)
    name, path, checks = name_of(target), target["path"], repair.checks
    if how := table.surveyor(path).loosened(*repair.versions(path), name):
        remedy = "Keep the assertions and the other tests as they are, and remove the cause."
        return refused(f"{path} is weaker than before: {how}", remedy)
    cases = [each for each in whole(checks, repair.base).tests if function_of(each) == name]
    after = rounds(checks, repair.tree, cases, until_varied=False)
    if any(after) or not after:
        problem = f"{name} failed {sum(map(bool, after))} of {len(after)} runs"
        return refused(problem, "It must pass every time.", next(filter(None, after), ""))
    before = _varies(checks, repair.base, target)
    if not before:
        problem = f"{name} did not vary on main either, so its steady runs prove nothing"
        return Judgement([Finding(rule=RULE, problem=problem, remedy="", needs_person=True)])
    summary = (
        f"{name} passed all {len(after)} runs with its assertions kept, and failed "
        f"{sum(map(bool, before))} of {len(before)} on main"
    )
    return Judgement([], Proof(kind="check", summary=summary, tests=[name]))
