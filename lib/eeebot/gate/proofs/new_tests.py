"""Proof of new behaviour: a test that fails on the base's code, and passes on the candidate's."""

from eeebot.checks import comparing
from eeebot.gate.proofs.evidence import Evidence
from eeebot.git.repository import Entry
from eeebot.runners.report import Report, TestResult, file_of


def find(evidence: Evidence) -> list[str]:
    base, inspection = evidence.base, evidence.suite.inspection
    mended = (name for name in evidence.passing if base.of(name).is_failure)
    if proving := sorted(filter(evidence.runs_the_change, mended)):
        return proving
    new = evidence.passing - base.tests.keys()
    examples = inspection.with_new_examples()
    reworded = {name for name in evidence.passing if file_of(name) in examples}
    doubted = sorted(filter(evidence.runs_the_change, evidence.touched | new | reworded))
    if not doubted:
        return []
    report = _on_the_old_code(evidence, doubted, examples)
    cause = report.could_not_run and report.could_not_run.cause
    if cause == "stopped":
        return [name for name in doubted if report.of(name).is_failure]
    if cause == "no_tool":  # The host has just run these tests, so what they lack is the new code.
        return [name for name in doubted if name in new] or doubted

    def fails(name: str) -> bool:
        if name in report.tests or name not in new:
            return report.of(name).is_failure
        # A file that does not compile fails as a whole, and only its new tests say anything.
        status = comparing.status_in(report, name)
        return TestResult(status).is_failure or inspection.fails_if_missing(name)

    return list(filter(fails, doubted))


def _on_the_old_code(evidence: Evidence, tests: list[str], examples: dict[str, Entry]) -> Report:
    candidate, inspection = evidence.candidate, evidence.suite.inspection
    changed = filter(inspection.holds_tests, candidate.changes)
    edits = {path: inspection.with_new_tests(path) for path in changed}
    tree = candidate.repository.edit_tree(candidate.request["base"], edits | examples)
    run = evidence.run._replace(tree=tree)
    if inspection.users_of(()) is not None:  # Otherwise it cannot run some files alone.
        run = run._replace(files=set(map(file_of, tests)))
    with candidate.checks_may_fail():
        return run.recall()
