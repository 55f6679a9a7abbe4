"""What the gate is asked, and its answer in the words that model and operator both read."""

from typing import NotRequired, TypedDict

from eeebot.base.text import count, digest
from eeebot.state.instance import Instance
from eeebot.state.records import Check, Demand, Verdict

KEPT_VERDICTS = 200


class Request(TypedDict):
    base: str  # A commit. Its settings are the ones that count.
    tree: str
    by_loop: bool  # A person's own branch need only compile and fail no test anew.
    check: Check
    may_change_tests: list[str]
    asked: NotRequired[str]  # The operator's words that go with the check's command.
    reverts: NotRequired[str]  # The commit on main that this tree undoes.
    removes: NotRequired[list[str]]


def request_for(demand: Demand, base: str, tree: str) -> Request:
    request = Request(base=base, tree=tree, by_loop=True, check={}, may_change_tests=[])
    if "reverts" in demand:  # The rest of it describes the work that is being undone.
        request["reverts"] = demand["reverts"]["merge"]
        return request
    request["check"] = demand.get("check", {})
    request["may_change_tests"] = demand.get("may_change_tests", [])
    if "command" in request["check"]:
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
    return digest(request, Checks(instance, gate).conditions)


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


def explain(verdict: Verdict) -> str:
    if verdict["result"] == "green":
        return f"The gate is green: {headline(verdict)}."
    lines = ["The gate is red."]
    for finding in verdict["findings"]:
        lines.append(f"- {finding['rule']}: {finding['problem']}. {finding['remedy']}")
        lines += (f"    {line}" for line in finding.get("output", "").splitlines())
    return "\n".join(lines)
