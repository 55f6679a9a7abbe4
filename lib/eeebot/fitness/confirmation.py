"""Which integrations are confirmed: by a check that the loop did not write, or by use."""

from collections.abc import Iterable, Sequence

from eeebot.state import feeds
from eeebot.state.cycles import reverted_by
from eeebot.state.feed_records import ARTIFACTS
from eeebot.state.records import Cycle
from eeebot.state.store import Snapshot


def creditable(cycles: Iterable[Cycle]) -> list[Cycle]:
    """The integrations that could be confirmed. Removing what decayed earns no credit."""
    return [c for c in cycles if c["outcome"] == "integrated" and c["demand"]["kind"] != "decay"]


def confirmed(state: Snapshot, cycles: Sequence[Cycle]) -> dict[str, str]:
    """The evidence for each confirmed one of `cycles`, by its id, as things stand in `state`.

    Reverts and later runs are looked for among `cycles`, so give all up to the state's time.
    """
    from eeebot.checks.kinds import KINDS  # Slow to import, and the metrics' names need none.

    undone = reverted_by(cycles)
    standing = [cycle for cycle in creditable(cycles) if cycle["id"] not in undone]
    evidence: dict[str, str] = {}
    for kind in KINDS:
        for name, reason in kind.confirmations(state, standing):
            evidence.setdefault(name, reason)
    for cycle in standing:
        if "mended_finding" in cycle.get("effect", {}):
            evidence.setdefault(cycle["id"], "the check of the survey's finding proved it")
    # Anyone can run a script. It counts when the cycle that did so went on to mend something.
    runs = {
        path: f"run by {cycle['id']}"
        for cycle in standing
        if cycle["id"] in evidence
        for path in cycle.get("effect", {}).get("ran", [])
    }
    ids = {cycle["id"] for cycle in standing}
    ledger = feeds.present(state, ARTIFACTS)
    for path, artifact in ledger["artifacts"].items() if ledger else ():
        if artifact["made_by"] in ids and (use := artifact.get("used") or runs.get(path)):
            evidence.setdefault(artifact["made_by"], f"{path}: {use}")
    return evidence
