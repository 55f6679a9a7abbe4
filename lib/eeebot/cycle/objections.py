"""What the reviewer's objection does to a verdict. The gate itself asks no model."""

from eeebot.state.records import Finding, Verdict


def held(verdict: Verdict, objection: str | None) -> Verdict:
    """Green becomes `needs_person`, and red stays red."""
    if not objection or verdict["result"] == "red":
        return verdict
    finding = Finding(
        rule="reviewer",
        problem=objection.rstrip("."),
        remedy="That is a model's opinion. Mend the work if it is right.",
    )
    return verdict | {"result": "needs_person", "findings": [*verdict.get("findings", []), finding]}
