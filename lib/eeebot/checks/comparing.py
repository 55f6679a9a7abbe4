"""Judges each test of a candidate against the same test in an earlier run."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from eeebot.runners import table
from eeebot.runners.report import Report, TestResult, file_of, function_of
from eeebot.state.records import Finding

_WORDS = {
    "failed": "failed",
    "hung": "hung",
    "crashed": "crashed {}",
    "uncollectable": "cannot be collected",
    "skipped": "was skipped",
    "missing": "did not run",
}


def completeness(report: Report, tool: str, may_be_empty: bool = False) -> Iterator[Finding]:
    is_empty = not report.found and not report.tests and not may_be_empty
    if problem := report.problem or (f"{tool} collects nothing" if is_empty else None):
        remedy = "The gate needs a whole run of the tests. Mend what stops it."
        output = report.output
        if is_empty and not report.problem:
            remedy, output = f"Add a test for the change, where {tool} finds it.", ""
        yield Finding(rule="tests", problem=problem, remedy=remedy, output=output)


def renamed(report: Report, moves: Mapping[str, str | None]) -> Report:
    """`report`, with its tests under their new names and without those that may go."""
    tests = {}
    for name, result in report.tests.items():
        if new_name := new_name_of(name, moves):
            tests[new_name] = result
    return replace(report, tests=tests)


def new_name_of(name: str, moves: Mapping[str, str | None]) -> str | None:
    old = function_of(name)
    new = moves.get(old, old)
    return new and new + name.removeprefix(old)


def newly_failing(before: Report, after: Report, edited: Collection[str] = ()) -> list[str]:
    """A test that was skipped has no claim to pass, unless its file is `edited`.

    But one that is marked as bound to fail, and no longer does, would leave main failing.
    """
    return [
        name
        for name in after.failures()
        if status_in(before, name) in ("passed", "missing")
        or (
            status_in(before, name) == "skipped"
            and (file_of(name) in edited or after.of(name).is_unexpected_pass)
        )
    ]


def lost(before: Report, after: Report, edited: Collection[str] = ()) -> list[str]:
    """The tests that ran, and now are skipped or missing.

    More cases can change the names of the others, so in an `edited` file cases are counted.
    """
    ran_before, ran_after = (
        Counter(function_of(n) for n, each in report.tests.items() if each.status != "skipped")
        for report in (before, after)
    )
    return [
        name
        for name, result in before.tests.items()
        if "::" in name
        and result.status in ("passed", "failed")
        and after.of(name).status in ("skipped", "missing")
        and not (
            file_of(name) in edited
            and ran_after[function_of(name)] >= ran_before[function_of(name)]
        )
    ]


def status_in(report: Report, name: str) -> str:
    """A test's status, or that of the file or folder that could not be collected."""
    return report.of(_cause_of(report, name)).status


def _cause_of(report: Report, name: str) -> str:
    around = (each for each in report.tests if "::" not in each and covers(each, name))
    return name if name in report.tests else next(around, name)


def unmet(required: Collection[str], base: Report, candidate: Report) -> Iterator[Finding]:
    """Where the demand's own tests, each a function or a file, do not all pass."""
    remedy = "This is what the demand is about. Change the code so that it passes."
    for wanted in required:
        names = [name for name in {**base.tests, **candidate.tests} if covers(wanted, name)]
        for name in names:
            status = candidate.of(name).status
            must_pass = "::" in name and base.of(name).is_failure
            if status != "passed" and (must_pass or (name == wanted and status != "missing")):
                cause = _cause_of(candidate, name)
                yield finding("check", cause, candidate.of(cause), remedy)
                break
        else:
            needs_a_pass = not table.of_test(wanted).need_only_compile(wanted)
            if needs_a_pass and candidate.passes().isdisjoint(names):
                first = next((name for name in names if name in candidate.tests), wanted)
                yield finding("check", first, candidate.of(first), remedy)


def covers(wanted: str, name: str) -> bool:
    folder = table.of_test(wanted).covered_by(wanted)
    return name.startswith(folder) or wanted in (function_of(name), file_of(name))


def finding(rule: str, name: str, result: TestResult, remedy: str) -> Finding:
    words = _WORDS.get(result.status, "did not pass").format(table.of_test(name).tool)
    found = Finding(rule=rule, problem=f"{name} {words}", remedy=remedy)
    if result.detail:
        found["output"] = result.detail
    return found
