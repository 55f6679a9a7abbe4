"""The last rule: find what shows that the work was done, and say so if nothing does."""

import re
from collections.abc import Iterator
from functools import cached_property

from eeebot.base.text import count, one_line
from eeebot.checks.command import Command
from eeebot.gate import verdicts
from eeebot.gate.candidate import Candidate
from eeebot.gate.proofs import new_tests, stronger_tests
from eeebot.gate.proofs.evidence import Evidence
from eeebot.runners import table
from eeebot.runners.report import function_of
from eeebot.state.records import Finding, Proof

MAX_TESTS = 10
MAX_FILES = 20
MAX_LINES = 50
_ASKS_FOR_A_NUMBER = re.compile(
    r"(?<![\w`.-])(faster|quicker|speed(\s+\w+){0,3}[ -]?up|performance|optimi[sz]e"
    r"|(is|are|too|very) slow|takes too long|more efficient|less (memory|time|cpu)"
    r"|(reduce|lower|cut|shrink|improve)(\s+\S+){0,3}\s+(time|latency|memory|size|overhead|speed))"
    r"(?![\w(`])",  # Such as `optimize()`, which only names code.
    re.IGNORECASE,
)
_ADD_A_TEST = (
    "If behaviour changes, add a test that fails without the change and passes with it. "
    "If none should, as in a refactoring, a person will decide."
)


def check(candidate: Candidate) -> Iterator[Finding]:
    search = _Search(candidate)
    proof = candidate.verdict.get("proof") or search.proof()  # An earlier rule may have one.
    missed = [] if proof["kind"] == "revert" else search.not_entered()
    is_lacking = proof["kind"] in verdicts.NO_PROOF
    lacks = [_no_proof(proof, search.remedy)] if is_lacking else []
    if missed and not is_lacking:
        summary = f"{proof['summary']}, but {missed[0]['problem']}"
        proof = Proof(kind="unproven", summary=summary)
    candidate.verdict["proof"] = _fit_to_keep(proof, search)
    if candidate.settings["gate"]["proof"] == "required":
        yield from (*lacks, *missed)


class _Search:
    def __init__(self, candidate: Candidate) -> None:
        self._candidate, self._request = candidate, candidate.request
        self._acting = [path for path in candidate.written if not candidate.is_only_words(path)]
        self.evidence = [Evidence(each, self._acting) for each in candidate.comparisons]
        self.remedy = _ADD_A_TEST  # If there is no proof.

    def proof(self) -> Proof:
        return (
            self._undoing()
            or self._own_check()
            or self._words()
            or self._tests_alone()
            or self._a_number()
            or self._new_test()
            or self._none("no test fails without this change")
        )

    def not_entered(self) -> list[Finding]:
        return [
            Finding(
                rule="proof",
                problem=f"no passing test enters `{function.name}` at {path}:{function.line}",
                remedy="Add a test that calls it and checks the result.",
                where=f"{path}:{function.line}",
                needs_person=True,
            )
            for evidence in self.evidence
            for path, function in evidence.not_entered()
        ]

    def _undoing(self) -> Proof | None:
        candidate = self._candidate
        if merge := self._request.get("reverts"):
            summary = f"the files are as they were before {merge[:12]}"
            if candidate.written:
                summary += f", apart from later changes to {', '.join(candidate.written)}"
            return Proof(kind="revert", summary=summary)
        if candidate.removed:
            summary = f"nothing used {', '.join(sorted(candidate.removed))}"
            return Proof(kind="decay", summary=summary)
        return None

    def _own_check(self) -> Proof | None:
        """Earlier rules have seen to it that the check passes now."""
        mended = [
            name
            for evidence in self.evidence
            for name in evidence.base.failures()
            if evidence.suite.is_required(name)
        ]
        if mended:
            return Proof(kind="check", summary=_red_to_green(mended), tests=mended)
        if command := self._request["check"].get("command"):
            with self._candidate.checks_may_fail():  # What it runs may be what is new.
                before = self._candidate.checks.recall(Command(command), self._request["base"])
            if not before.passes():
                summary = f"the check `{one_line(command, 100)}` fails on the base and passes now"
                return Proof(kind="check", summary=summary)
        return None

    def _words(self) -> Proof | None:
        if self._acting:
            return None
        proof = Proof(kind="words_only", summary="no behaviour changed")
        if all(map(table.of_file, self._candidate.written)):
            proof["only_in_code"] = True
        return proof

    def _tests_alone(self) -> Proof | None:
        if not all(map(self._candidate.belongs_to_tests, self._acting)):
            return None
        if proof := next(filter(None, map(stronger_tests.find, self.evidence)), None):
            return proof
        if all(evidence.report.lines is None for evidence in self.evidence):
            self.remedy = "Nothing here can measure them, so a person will decide."
            return Proof(kind="unproven", summary="the tests pass, but lines were not recorded")
        self.remedy = "Test code that no test runs yet, or check a result that none checks."
        summary = "the tests run no line and catch no seeded fault beyond what the base's do"
        return Proof(kind="unproven", summary=summary)

    def _a_number(self) -> Proof | None:
        """A test that passes says nothing of speed or size."""
        title = self._request.get("asked", "").partition("\n")[0]
        if not self._candidate.is_priority or not _ASKS_FOR_A_NUMBER.search(title):
            return None
        self.remedy = (
            "Only an objective or the priority's --check can prove a gain, so a person will "
            "decide. If you saw no gain, give up instead."
        )
        return self._none("the gain was not measured")

    def _new_test(self) -> Proof | None:
        for evidence in self.evidence:
            if tests := new_tests.find(evidence):
                is_old = tests[0] in evidence.base.passes()
                summary = ("as changed, " if is_old else "") + _red_to_green(tests)
                return Proof(kind="new_test", summary=summary, tests=tests)
        return None

    def _none(self, why: str) -> Proof:
        if self._is_behaviour_kept:
            summary = f"{why}; the base's tests run every changed line"
            return Proof(kind="behaviour_kept", summary=summary)
        return Proof(kind="unproven", summary=why)

    @cached_property
    def _is_behaviour_kept(self) -> bool:
        with_code = [evidence for evidence in self.evidence if evidence.sources]
        seen = {path for each in with_code for path in (*each.sources, *each.tests)}
        return (
            seen == set(self._acting)
            and any(change.functions for each in with_code for change in each.code.values())
            and all(evidence.keeps_behaviour() for evidence in with_code)
        )


def _red_to_green(tests: list[str]) -> str:
    first, *others = dict.fromkeys(map(function_of, tests))
    if others:
        return f"{first} and {count(len(others), 'other test')} fail on the base and pass now"
    return f"{first} fails on the base and passes now"


def _no_proof(proof: Proof, remedy: str) -> Finding:
    return Finding(rule="proof", problem=proof["summary"], remedy=remedy, needs_person=True)


def _fit_to_keep(proof: Proof, search: _Search) -> Proof:
    summary = one_line(proof["summary"], 400)
    is_blind = any(each.sources and not each.code for each in search.evidence)
    if is_blind and proof["kind"] in ("check", "new_test"):
        summary += " (which lines ran is not known)"
    proof["summary"] = summary
    if "tests" in proof:
        functions = list(dict.fromkeys(map(function_of, proof["tests"])))
        proof["tests"] = [one_line(name, 1000) for name in functions[:MAX_TESTS]]
    not_run = [pair for each in search.evidence for pair in each.not_run().items()]
    if not_run:
        proof["not_run"] = {path: lines[:MAX_LINES] for path, lines in not_run[:MAX_FILES]}
    return proof
