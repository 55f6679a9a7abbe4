"""What the gate is asked, and its answer in the words that model and operator both read."""

from typing import NotRequired, TypedDict

from eeebot.base.text import count, digest, one_line
from eeebot.state.history import History
from eeebot.state.instance import Instance
from eeebot.state.records import Check, Demand, Finding, Kind, ProofKind, Verdict

KEPT_VERDICTS = 200
MAX_SHOWN_PLACES = 6
NO_PROOF: tuple[ProofKind, ...] = ("behaviour_kept", "unproven")
_LABELS: dict[ProofKind, str] = {
    "words_only": "words only",
    "behaviour_kept": "unproven, behaviour kept",
    "unproven": "unproven",
}


class Request(TypedDict):
    base: str  # A commit. Its settings are the ones that count.
    tree: str
    by_loop: bool  # A person's own branch need only compile and fail no test anew.
    check: Check
    may_change_tests: list[str]
    kind: NotRequired[Kind]  # Of the demand, if there is one.
    asked: NotRequired[str]  # The demand's words.
    reverts: NotRequired[str]  # The commit on main that this tree undoes.
    removes: NotRequired[list[str]]


def request_for(demand: Demand, base: str, tree: str) -> Request:
    request = Request(base=base, tree=tree, by_loop=True, check={}, may_change_tests=[])
    if "reverts" in demand:  # The rest of it describes the work that is being undone.
        request["reverts"] = demand["reverts"]["merge"]
        return request
    request["check"] = demand.get("check", {})
    request["may_change_tests"] = demand.get("may_change_tests", [])
    request["kind"] = demand["kind"]
    request["asked"] = demand["evidence"]
    if "removes" in demand:
        request["removes"] = demand["removes"]
    return request


def kept(instance: Instance, request: Request) -> Verdict | None:
    verdict: Verdict | None = instance.cache.get("verdict", _key(instance, request))
    return verdict


def keep(instance: Instance, request: Request, verdict: Verdict) -> None:
    instance.cache.put("verdict", _key(instance, request), verdict, KEPT_VERDICTS)


def _key(instance: Instance, request: Request) -> str:
    """A verdict holds only on the host as it was, since a host may be mended."""
    from eeebot.checks.running import Checks  # Slow to import, and most callers only read.

    gate = instance.settings(request["base"])["gate"]
    reverted = History(instance).reverts_by_people()  # After a reset, the request is as it was.
    return digest(request, Checks(instance, gate).conditions, reverted)


def headline(verdict: Verdict) -> str:
    if findings := verdict.get("findings"):
        return findings[0]["problem"]
    passed = verdict.get("tests_passed", 0)
    parts = [f"{count(passed, 'test')} passed" if passed else "nothing was tested"]
    if fixed := verdict.get("fixed"):
        parts.append(f"{len(fixed)} fixed")
    if failing := verdict.get("already_failing"):
        parts.append(f"{len(failing)} already failing")
    if flaky := verdict.get("flaky"):
        parts.append(f"{len(flaky)} flaky")
    return ", ".join(parts)


def is_proven(verdict: Verdict) -> bool:
    return "proof" in verdict and verdict["proof"]["kind"] not in NO_PROOF


def proof_line(verdict: Verdict) -> str:
    """What was proven, in one sentence with no full stop. Empty if the gate never got so far."""
    if not (proof := verdict.get("proof")):
        return ""
    line = f"{_LABELS.get(proof['kind'], 'proven')}: {proof['summary']}"
    if not_run := proof.get("not_run"):
        line += f"; no test runs {places(not_run)}"
    return line


def caution(verdict: Verdict) -> str | None:
    """What a model should hear once before green work lands."""
    if verdict["result"] != "green" or "only_in_code" not in verdict.get("proof", ()):
        return None
    return (
        "Only comments, docstrings, annotations or layout changed, so the code does what it did "
        "before. If that is what was asked for, call finish again. If not, change the code."
    )


def places(lines: dict[str, list[int]]) -> str:
    """Such as `a.py:3-5, a.py:9 and 2 more`."""
    spans = []
    for path, numbers in lines.items():
        starts = [n for n in numbers if n - 1 not in numbers]
        ends = [n for n in numbers if n + 1 not in numbers]
        for start, end in zip(starts, ends, strict=True):
            spans.append(f"{path}:{start}" if start == end else f"{path}:{start}-{end}")
    more = len(spans) - MAX_SHOWN_PLACES
    return ", ".join(spans[:MAX_SHOWN_PLACES]) + (f" and {more} more" if more > 0 else "")


def beside_the_proof(verdict: Verdict) -> list[Finding]:
    """The findings, without the one that the proof's line states already."""
    said = one_line(verdict["proof"]["summary"], 300) if "proof" in verdict else None
    return [each for each in verdict.get("findings", []) if each["problem"] != said]


def reason_line(finding: Finding) -> str:
    """The problem, with the place to look at."""
    where = finding.get("where", "")
    return finding["problem"] if where in finding["problem"] else f"{finding['problem']} ({where})"


def explain(verdict: Verdict) -> str:
    if verdict["result"] == "green":
        line = proof_line(verdict)
        proof = f" {line[0].upper()}{line[1:]}." if line else ""
        return f"The gate is green: {headline(verdict)}.{proof}"
    is_red = verdict["result"] == "red"
    lines = ["The gate is red." if is_red else "The gate cannot vouch for this: it needs a person."]
    for finding in verdict["findings"]:
        lines.append(f"- {finding['rule']}: {reason_line(finding)}. {finding['remedy']}")
        lines += (f"    {line}" for line in finding.get("output", "").splitlines())
    return "\n".join(lines)
