"""What a person needs to decide on a cycle, and the message of the merge that lands it."""

from collections.abc import Iterator

from eeebot.base.text import one_line
from eeebot.gate import verdicts
from eeebot.git import messages
from eeebot.state.cycles import title, undoes
from eeebot.state.records import Cycle, Verdict

MAX_REASONS = 5


def reasons(verdict: Verdict) -> list[str]:
    """Why it needs a person, apart from what its proof says, each with the place to look at."""
    findings = verdicts.beside_the_proof(verdict) if verdict["result"] == "needs_person" else []
    lines = [verdicts.reason_line(finding) for finding in findings[:MAX_REASONS]]
    more = len(findings) - MAX_REASONS
    return [*lines, f"and {more} more"] if more > 0 else lines


def how_to_decide(name: str) -> str:
    return f"`eeebot show {name}`, then `eeebot approve {name}` or `eeebot reject {name}`"


def as_comment(cycle: Cycle) -> str:
    """The head of the record in a review branch."""
    return "".join(f"# {one_line(line, 400)}".rstrip() + "\n" for line in _head(cycle)) + "\n"


def _head(cycle: Cycle) -> Iterator[str]:
    demand, gate = cycle["demand"], cycle["gate"]
    yield cycle["reason"]
    yield ""
    yield f"{demand['kind'].capitalize()}: {demand['title']}"
    yield f"Changed: {', '.join(cycle['executor'].get('files', []))}"
    yield f"Gate: {_tests(gate)}"
    if remaining := cycle["executor"].get("remaining"):
        yield f"Remains: {remaining}"
    if proof := verdicts.proof_line(gate):
        yield f"Proof: {proof}"
    yield from (f"Look at: {reason}" for reason in reasons(gate))
    yield ""
    yield f"To accept, merge this branch or run `eeebot approve {cycle['id']}`."
    yield f'To refuse, run `eeebot reject {cycle["id"]} --reason "…"`.'


def facts(verdict: Verdict) -> dict[str, str | None]:
    """For the message of a commit about work that is not red."""
    return {
        "Gate:": _tests(verdict),
        "Proof:": verdicts.proof_line(verdict),
        "Doubts:": "; ".join(reasons(verdict)),
    }


def merge_message(cycle: Cycle, approved_by: str | None = None) -> str:
    demand = cycle["demand"]
    return messages.compose(
        f"Merge {cycle['id']}: {title(cycle)}",
        {f"{demand['kind'].capitalize()}:": demand["title"], **facts(cycle["gate"])},
        cycle=cycle["id"],
        demand=demand["id"],
        step="more remains" if "remaining" in cycle["executor"] else None,
        reverts=undoes(cycle),
        approver=approved_by,
    )


def _tests(verdict: Verdict) -> str:
    return verdicts.headline(verdict | {"findings": []})
