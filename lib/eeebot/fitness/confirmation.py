"""Which integrations are confirmed: by a check that the loop did not write, or by use."""

from collections.abc import Iterable, Iterator, Sequence

from eeebot.state import feeds
from eeebot.state.records import Cycle
from eeebot.state.store import Snapshot


def creditable(cycles: Iterable[Cycle]) -> list[Cycle]:
    """The integrations that could be confirmed. Removing what decayed earns no credit."""
    return [c for c in cycles if c["outcome"] == "integrated" and c["demand"]["kind"] != "decay"]


def confirmed(state: Snapshot, cycles: Sequence[Cycle]) -> dict[str, str]:
    """The evidence for each confirmed one of `cycles`, by its id, as things stand in `state`.

    Reverts and later runs are looked for among `cycles`, so give all up to the state's time.
    """
    undone = {
        c["demand"]["reverts"]["cycle"]
        for c in cycles
        if c["outcome"] == "reverted" and "reverts" in c["demand"]
    }
    standing = [cycle for cycle in creditable(cycles) if cycle["id"] not in undone]
    evidence = dict(_by_checks(state, standing))
    # Anyone can run a script. It counts when the cycle that did so went on to mend something.
    runs = {
        path: f"run by {cycle['id']}"
        for cycle in standing
        if cycle["id"] in evidence
        for path in cycle.get("effect", {}).get("ran", [])
    }
    ids = {cycle["id"] for cycle in standing}
    for path, artifact in (feeds.present(state, "artifacts") or {}).get("artifacts", {}).items():
        if artifact["made_by"] in ids and (use := artifact.get("used") or runs.get(path)):
            evidence.setdefault(artifact["made_by"], f"{path}: {use}")
    return evidence


def _by_checks(state: Snapshot, cycles: Sequence[Cycle]) -> Iterator[tuple[str, str]]:
    """Where a feed is unknown, so is whether a check has stayed green."""
    tests, checks = feeds.present(state, "local-ci"), feeds.present(state, "checks")
    unsound = {d["test"] for d in tests["defects"]} | {*tests.get("flaky", [])} if tests else set()
    checkers = (feeds.present(state, "heldout") or {}).get("checkers", {})
    menders = {each["mended_by"]: name for name, each in checkers.items() if "mended_by" in each}
    for cycle in cycles:
        effect = cycle.get("effect", {})
        mended = [test for test in effect.get("mended_tests", []) if test not in unsound]
        if tests and mended:
            yield cycle["id"], f"{mended[0]} went from red to green"
        elif cycle.get("merge") in menders:
            yield (
                cycle["id"],
                f"the held-out check {menders[cycle['merge']]} went from red to green",
            )
        elif checks and "mended_check" in effect and cycle["id"] not in checks["lapsed"]:
            yield cycle["id"], "the demand's check went from red to green"
