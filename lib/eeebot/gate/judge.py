"""The gate: its rules in order, stopping at the first that finds something."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import NamedTuple

from eeebot.base.text import clip, one_line
from eeebot.gate import verdicts
from eeebot.gate.candidate import Candidate
from eeebot.gate.rules import demand_check, secrets, skill_files, source, surface, tests
from eeebot.gate.verdicts import Request
from eeebot.git.repository import Repository
from eeebot.state.instance import Instance
from eeebot.state.records import Finding, Verdict

MAX_FINDINGS = 5


class Rule(NamedTuple):
    check: Callable[[Candidate], Iterable[Finding]]
    binds_people: bool = False  # A person's own branch need only compile and fail no test anew.


# The rules run lazily, in order. The first that finds something stops the gate.
RULES = [
    Rule(surface.check),
    Rule(surface.check_size),
    Rule(secrets.check),
    Rule(source.check_shadows),
    Rule(source.check_decay),
    Rule(skill_files.check),
    Rule(source.check_weakened_tests),
    Rule(source.check_tricks),
    Rule(source.check_syntax, binds_people=True),
    Rule(source.check_readable),
    Rule(tests.check, binds_people=True),
    Rule(demand_check.check, binds_people=True),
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
    request = candidate.request
    for rule in RULES:
        findings = (
            _first_of(rule.check(candidate)) if request["by_loop"] or rule.binds_people else []
        )
        if findings:
            return _red(request["base"], request["tree"], findings)
    return candidate.verdict


def leak_in(repository: Repository, base: str, tree: str) -> Verdict | None:
    """The red verdict on a tree that brings a secret, and that must never become a commit."""
    findings = list(secrets.in_changes(repository, repository.changes(base, tree)))
    return _red(base, tree, findings) if findings else None


def _red(base: str, tree: str, findings: Iterable[Finding]) -> Verdict:
    kept = list(map(_fit_to_keep, islice(findings, MAX_FINDINGS)))
    return Verdict(result="red", base=base, tree=tree, findings=kept)


def _first_of(rule: Iterable[Finding]) -> list[Finding]:
    found: dict[str, Finding] = {}
    for finding in rule:
        found.setdefault(finding["problem"], finding)
        if len(found) == MAX_FINDINGS:
            break
    return list(found.values())


def _fit_to_keep(finding: Finding) -> Finding:
    finding["problem"] = one_line(finding["problem"], 300)
    finding["remedy"] = one_line(finding["remedy"], 500)
    if output := clip(finding.pop("output", ""), 1500).strip("\n"):
        finding["output"] = output
    return finding
