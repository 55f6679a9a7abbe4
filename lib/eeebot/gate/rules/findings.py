"""The rule that work on a finding of the survey passes that finding's own check."""

from collections.abc import Iterator

from eeebot.gate.candidate import Candidate
from eeebot.runners.report import Report
from eeebot.state.records import Finding


def check(candidate: Candidate) -> Iterator[Finding]:
    request = candidate.request
    if not (target := request["check"].get("finding")):
        return
    from eeebot.checks.findings import KINDS  # Slow to import, and most work has no finding.
    from eeebot.checks.repair import Repair

    if not (judge := KINDS[target["source"]].judge):
        return
    before, after = Report(), Report()
    for comparison in candidate.comparisons:
        before.add(comparison.base)
        after.add(comparison.report)
    repair = Repair(
        candidate.checks,
        candidate.settings,
        request["base"],
        request["tree"],
        candidate.changes,
        before,
        after,
        candidate.belongs_to_tests,
    )
    findings, proof = judge(repair, target)
    yield from findings
    if proof:
        candidate.verdict["proof"] = proof
