"""The gate: its rules in order, stopping at the first that is red."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import NamedTuple

from eeebot.base.text import clip, one_line
from eeebot.gate import verdicts
from eeebot.gate.candidate import Candidate
from eeebot.gate.rules import (
    demand_check,
    leftovers,
    losses,
    lost_text,
    objectives,
    project_checks,
    proof,
    reverted,
    secrets,
    skill_files,
    source,
    surface,
    tests,
    untested,
)
from eeebot.gate.rules import findings as own_check
from eeebot.gate.verdicts import Request
from eeebot.git.repository import Repository
from eeebot.state.instance import Instance
from eeebot.state.records import Finding, Verdict

MAX_FINDINGS = 5  # From one rule.


class Rule(NamedTuple):
    check: Callable[[Candidate], Iterable[Finding]]
    binds_people: bool = False  # A person's own branch need only compile and fail no test anew.


# The rules run lazily, in order. The first with a red finding stops the gate. A finding that is
# marked `needs_person` is kept, and counts if no rule is red.
RULES = [
    Rule(surface.check),
    Rule(surface.check_size),
    Rule(objectives.check_locked),
    Rule(secrets.check),
    Rule(leftovers.check),
    Rule(lost_text.check),
    Rule(surface.check_opened),
    Rule(source.check_shadows),
    Rule(source.check_decay),
    Rule(skill_files.check),
    Rule(source.check_weakened_tests),
    Rule(project_checks.check_locked),
    Rule(source.check_tricks),
    Rule(source.check_syntax, binds_people=True),
    Rule(source.check_readable),
    Rule(losses.check),
    Rule(reverted.check),
    Rule(project_checks.check),
    Rule(tests.check, binds_people=True),
    Rule(untested.check),
    Rule(demand_check.check, binds_people=True),
    Rule(own_check.check),
    Rule(objectives.check),
    Rule(proof.check),
]


def judge(instance: Instance, request: Request) -> Verdict:
    """The verdict on a tree. It is kept, so that asking again cannot turn red into green."""
    if verdict := verdicts.kept(instance, request):
        return verdict
    candidate = Candidate(instance, request)
    candidate.sandbox.require()
    verdict = _apply_rules(candidate)
    if request["by_loop"] and not candidate.checks.was_hindered:
        verdicts.keep(instance, request, verdict)
    return verdict


def _apply_rules(candidate: Candidate) -> Verdict:
    request, verdict = candidate.request, candidate.verdict
    waiting: list[Finding] = []
    for rule in RULES:
        if request["by_loop"] or rule.binds_people:
            red, doubts = _findings_of(rule.check(candidate))
            if red:
                return _red(request["base"], request["tree"], red)
            waiting += doubts
    if waiting and request["by_loop"]:
        verdict["result"] = "needs_person"
        verdict["findings"] = list(map(_fit_to_keep, waiting))
    return verdict


def leak_in(repository: Repository, base: str, tree: str) -> Verdict | None:
    """The red verdict on a tree that brings a secret, and that must never become a commit."""
    findings = list(secrets.in_changes(repository, repository.changes(base, tree)))
    return _red(base, tree, findings) if findings else None


def _red(base: str, tree: str, findings: Iterable[Finding]) -> Verdict:
    kept = list(map(_fit_to_keep, islice(findings, MAX_FINDINGS)))
    return Verdict(result="red", base=base, tree=tree, findings=kept)


def _findings_of(rule: Iterable[Finding]) -> tuple[list[Finding], list[Finding]]:
    """The first that are red, and the first that need a person."""
    red: dict[str, Finding] = {}
    doubts: dict[str, Finding] = {}
    for finding in rule:
        found = doubts if finding.pop("needs_person", False) else red
        found.setdefault(finding["problem"], finding)
        if len(red) == MAX_FINDINGS:
            break
    shown, hidden = list(doubts.values())[:MAX_FINDINGS], list(doubts.values())[MAX_FINDINGS:]
    if hidden:  # A person who approves must know that the list goes on.
        problem = f"and {len(hidden)} more of this kind"
        output = "\n".join(each["problem"] for each in hidden)
        shown.append(Finding(rule=hidden[0]["rule"], problem=problem, remedy="", output=output))
    return list(red.values()), shown


def _fit_to_keep(finding: Finding) -> Finding:
    finding["problem"] = one_line(finding["problem"], 300)
    finding["remedy"] = one_line(finding["remedy"], 500)
    if "where" in finding:
        finding["where"] = one_line(finding["where"], 300)
    if output := clip(finding.pop("output", ""), 1500).strip("\n"):
        finding["output"] = output
    return finding
