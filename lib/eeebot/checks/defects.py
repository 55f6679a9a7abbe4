"""Sorts a test report's failures into defects, and faults of the environment."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from eeebot.base.errors import EeebotError
from eeebot.base.text import clip, count, digest, one_line
from eeebot.checks import causes
from eeebot.runners import table
from eeebot.runners.report import CouldNotRun, Report, TestResult, function_of
from eeebot.runners.runner import Lack, Runner
from eeebot.state.feed_records import Defect, LocalCiFeed
from eeebot.state.instance import Instance

MAX_DEFECTS = 50
MAX_EXAMPLES = 3
_REMEDIES = {
    "prepare": "Mend that command. It runs in the sandbox, with no network.",
    "stopped": "Raise gate.timeout_seconds in eeebot.yaml.",
}
_CHANGES_BETWEEN_RUNS = re.compile(r"0x[0-9a-f]+|/tmp/\S+|\d+")


def as_feed(
    instance: Instance, commit: str, report: Report, earlier: Sequence[Defect]
) -> LocalCiFeed:
    runners = table.of_tree(instance.repository.files(commit), instance.settings(commit)["gate"])
    if report.could_not_run and not report.tests:
        raise _cannot_run(report.could_not_run, report.output, runners)
    surface = instance.settings(commit)["surface"]
    lacks: dict[str, Lack] = {}
    for runner in runners if report.failures() else ():
        lacks |= runner.diagnose(instance.repository, commit, report, surface)
    cases: defaultdict[str, list[TestResult]] = defaultdict(list)
    for name, result in sorted(report.failures().items()):
        if name not in lacks:
            cases[function_of(name)].append(result)
    lacking = {lack.what for lack in lacks.values()}
    if lacking and not report.passes():
        remedy = " ".join(sorted({lack.remedy for lack in lacks.values()}))
        raise EeebotError(f"no test can run: {', '.join(sorted(lacking)[:5])}", remedy)

    # A defect that fails as before keeps its words, so that the feed does not churn.
    known = {(defect["test"], defect["fingerprint"]): defect for defect in earlier}
    found = [_defect(test, results, commit) for test, results in cases.items()]
    found = _by_cause(report, [known.get((d["test"], d["fingerprint"]), d) for d in found])
    feed = LocalCiFeed(
        probe="present" if report.found or report.tests else "present_uninitialized",
        defects=found[:MAX_DEFECTS],
    )
    if report.problem:
        feed["problem"] = report.problem
    if len(found) > MAX_DEFECTS:
        feed["more_defects"] = len(found) - MAX_DEFECTS
    if lacking:
        feed["environment"] = sorted(lacking)[:MAX_DEFECTS]
    return feed


def with_the_same_cause(
    report: Report, listed: Sequence[Defect], tests: Collection[str]
) -> set[str]:
    """The functions that fail for the same cause as `tests`, beyond the feed's limit too."""
    alike = {each["test"] for each in listed if each.get("same_cause_as") in tests}
    if len(listed) == MAX_DEFECTS:
        unlisted = set(map(function_of, report.failures())) - {each["test"] for each in listed}
        groups = causes.groups(report, {*tests, *alike, *unlisted})
        alike.update(next((group for group in groups if set(tests) & set(group)), ()))
    return alike


def steady_gist(test: str, result: TestResult) -> str:
    """What went wrong, without what changes from one run to the next."""
    return _CHANGES_BETWEEN_RUNS.sub("", table.of_test(test).gist(result.detail))


def _by_cause(report: Report, found: list[Defect]) -> list[Defect]:
    """The same defects, with those that another one stands for marked, and last."""
    by_test = {defect["test"]: defect.copy() for defect in found}
    began: defaultdict[str, set[str]] = defaultdict(set)
    for test, defect in by_test.items():
        defect.pop("same_cause_as", None)
        defect.pop("others", None)
        began[defect["seen_at"]].add(test)  # What broke at another time has another cause.
    for group in (group for tests in began.values() for group in causes.groups(report, tests)):
        # A test that ends is the better witness, and the cheaper one to run.
        first, *others = sorted(group, key=lambda test: by_test[test]["status"] != "failed")
        by_test[first]["others"] = _examples(by_test[first], [by_test[test] for test in others])
        for test in others:
            by_test[test]["same_cause_as"] = first
    return sorted(by_test.values(), key=lambda defect: "same_cause_as" in defect)


def _examples(first: Defect, others: list[Defect]) -> str:
    def gist(defect: Defect) -> str:
        return one_line(table.of_test(defect["test"]).gist(defect["evidence"]), 200)

    unlike = {
        _CHANGES_BETWEEN_RUNS.sub("", gist(each)): each for each in reversed([first, *others])
    }
    examples = [each for each in reversed(unlike.values()) if each is not first] or others[:1]
    cases = sum(each["cases"] for each in (first, *others))
    lines = [f"{each['test']}: {gist(each)}" for each in examples[:MAX_EXAMPLES]]
    total = f"{count(cases, 'test')} in {count(len(others) + 1, 'function')}"
    return "\n".join([f"{total} fail, most likely for this one cause. Among them:", *lines])


def _cannot_run(trouble: CouldNotRun, output: str, runners: Sequence[Runner]) -> EeebotError:
    last_words = one_line(" ".join(output.strip().splitlines()[-4:]), 300)
    cause = f"the tests cannot run: {trouble.why}" + (f" ({last_words})" if last_words else "")
    how_to_install = " ".join(r.how_to_install for r in runners if trouble.runner in ("", r.name))
    return EeebotError(cause, _REMEDIES.get(trouble.cause, how_to_install))


def _defect(test: str, results: list[TestResult], commit: str) -> Defect:
    first = results[0]
    lines = clip(first.detail, 2000).strip().splitlines()
    return Defect(
        test=test,
        status=first.status,
        cases=len(results),
        seen_at=commit,
        fingerprint=digest(first.status, len(results), steady_gist(test, first)),
        evidence="\n".join(line.rstrip() for line in lines),
    )
