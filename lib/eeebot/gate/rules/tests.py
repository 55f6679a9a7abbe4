"""The rule that no test gets worse, and that the demand's own tests pass."""

from collections.abc import Iterator
from typing import Literal

from eeebot.base.text import one_line
from eeebot.gate.candidate import Candidate
from eeebot.gate.test_comparison import TestComparison
from eeebot.runners.report import function_of
from eeebot.state.records import Finding, Verdict

MAX_LISTED_TESTS = 50


def check(candidate: Candidate) -> Iterator[Finding]:
    for suite in candidate.suites:
        is_needed = len(candidate.suites) == 1 and suite.base.could_not_run
        if not is_needed and suite.inspection.is_idle():
            continue
        if early := suite.early_findings():
            yield from early
            return
        comparison = TestComparison(suite)
        with candidate.checks.sandbox.building_once(candidate.tested_tree):  # For the repeats.
            findings = list(comparison.check())
        red = [finding for finding in findings if not finding.get("needs_person")]
        if (red or comparison.flaky) and suite.widens(red, comparison.report):
            comparison = TestComparison(suite)
            findings = list(comparison.check())
        elif not red:
            suite.keep(comparison.run, comparison.report)
        yield from findings
        _note_results(comparison, candidate.verdict)
        candidate.comparisons.append(comparison)


def _note_results(comparison: TestComparison, verdict: Verdict) -> None:
    report, flaky = comparison.report, comparison.flaky
    failed_before = comparison.base.failures().keys() - flaky
    collect_again = {name for name in failed_before if "::" not in name} - report.tests.keys()
    failing = set(map(function_of, failed_before - report.passes() - collect_again))
    failing |= set(map(function_of, report.failures().keys() - flaky))
    verdict["tests_passed"] = verdict.get("tests_passed", 0) + len(report.passes())
    _list(verdict, "fixed", set(map(function_of, failed_before)) - failing)
    _list(verdict, "already_failing", failing)
    _list(verdict, "flaky", set(map(function_of, flaky)))


def _list(
    verdict: Verdict, key: Literal["fixed", "already_failing", "flaky"], names: set[str]
) -> None:
    if names:
        listed = sorted({*verdict.get(key, []), *names})[:MAX_LISTED_TESTS]
        verdict[key] = [one_line(name, 1000) for name in listed]
