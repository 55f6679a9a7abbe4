"""Proof of work on the tests alone: they run a line or catch a fault that the base's do not."""

import time
from collections import Counter
from collections.abc import Collection

from eeebot.base.text import count
from eeebot.checks import results
from eeebot.checks.suite import Run
from eeebot.gate import verdicts
from eeebot.gate.proofs.evidence import Evidence, Lines, lines_run
from eeebot.runners import table
from eeebot.runners.report import Report, file_of
from eeebot.runners.runner import Fault
from eeebot.state.records import Proof

MAX_FAULTS = 12
FAULT_SECONDS = 60  # No further fault is tried after this long.


def find(evidence: Evidence) -> Proof | None:
    candidate = evidence.candidate
    tests = evidence.touched - evidence.base.tests.keys() or evidence.touched
    ran = {
        path: lines
        for path, lines in lines_run(evidence.report, tests).items()
        if table.of_file(path) and not candidate.belongs_to_tests(path)
    }
    if not ran:
        return None
    # The gate may have run only some of the base's tests, and all of them count here.
    whole = Run(candidate.checks, candidate.request["base"], runner=evidence.suite.runner)
    before = results.derived(whole) or whole.recall()
    if before.lines is None or before.could_not_run:
        return None
    with candidate.checks_may_fail():
        by_lines = _by_lines(evidence, tests, ran, before)
        return by_lines or _by_fault(evidence, tests, ran, before, whole)


def _by_lines(evidence: Evidence, tests: set[str], ran: Lines, before: Report) -> Proof | None:
    known = lines_run(before, before.lines or ())
    reworded = evidence.candidate.changes  # Their lines may have moved.
    new = {p: lines - known[p] for p, lines in sorted(ran.items()) if p not in reworded}
    if not (gained := {path: sorted(lines) for path, lines in new.items() if lines}):
        return None
    lines = count(sum(map(len, gained.values())), "line")
    by = [t for t in tests if any(lines_run(evidence.report, [t])[p] & new[p] for p in gained)]
    summary = f"the tests run {lines} that none ran before ({verdicts.places(gained)})"
    return Proof(kind="stronger_tests", summary=summary, tests=sorted(by))


def _by_fault(
    evidence: Evidence, tests: set[str], ran: Lines, before: Report, whole: Run
) -> Proof | None:
    deadline = time.monotonic() + FAULT_SECONDS
    for fault in _likeliest_missed(evidence, ran, before)[:MAX_FAULTS]:
        if time.monotonic() > deadline:
            break
        caught = _caught(evidence.run, fault, _running(evidence.report, fault) & tests)
        if caught and _caught(whole, fault, _running(before, fault)) == []:
            summary = (
                f"{caught[0]} catches a fault seeded at {fault.path}:{fault.line}, "
                "which the base's tests miss"
            )
            return Proof(kind="stronger_tests", summary=summary, tests=caught)
    return None


def _likeliest_missed(evidence: Evidence, ran: Lines, before: Report) -> list[Fault]:
    """Faults on the lines that the new tests run, and first where the fewest old ones do."""
    candidate, base = evidence.candidate, evidence.candidate.request["base"]
    paths = ran.keys() - candidate.changes.keys()
    sources = {path: candidate.repository.read_path(base, path) or b"" for path in paths}
    faults = [f for f in evidence.suite.runner.faults(sources, 0) if f.line in ran[f.path]]
    by_test = (before.lines or {}).values()
    runs = Counter((p, line) for each in by_test for p in paths for line in each.get(p, ()))
    return sorted(faults, key=lambda fault: runs[fault.path, fault.line])


def _running(report: Report, fault: Fault) -> set[str]:
    return {t for t in report.passes() if fault.line in lines_run(report, [t])[fault.path]}


def _caught(run: Run, fault: Fault, tests: Collection[str]) -> list[str] | None:
    """Those of `tests` that do not pass with the fault. None if they could not be run."""
    repository = run.checks.repository
    faulty = repository.add_file(
        fault.applied_to(repository.read_path(run.tree, fault.path) or b"")
    )
    old = repository.entry(run.tree, fault.path)
    assert old
    tree = repository.edit_tree(run.tree, {fault.path: old._replace(id=faulty.id)})
    report = run._replace(tree=tree, files=set(map(file_of, tests)) or None).report()
    if report.could_not_run:
        return None
    return sorted(set(tests) - report.passes())
