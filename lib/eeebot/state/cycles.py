"""Where cycle records lie, and for how long the tip keeps them."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from eeebot.base import clock
from eeebot.state.records import Attempt, Cycle, Typed
from eeebot.state.store import Edit, Snapshot

KEPT = timedelta(days=14)
PASSED = ("integrated", "in_review", "revised", "candidate")  # New work that the gate let through.
REVIEWED = ".eeebot/cycles"  # Where a review's branch carries its record, and a merge leaves it.


def path_of(cycle: Cycle) -> Typed[Cycle]:
    return Typed(f"cycles/{cycle['finished'][:10]}/{cycle['id']}.yaml")


def folder_of(day: str) -> Typed[Cycle]:
    return Typed(f"cycles/{day}")


def title(cycle: Cycle) -> str:
    """What was done, in the executor's words. Failing those, what was planned or asked."""
    if "executor" in cycle and "title" in cycle["executor"]:
        return cycle["executor"]["title"]
    return cycle["proposal"]["title"] if "proposal" in cycle else cycle["demand"]["title"]


def as_attempt(cycle: Cycle) -> Attempt:
    return Attempt(
        cycle=cycle["id"],
        finished=cycle["finished"],
        outcome=cycle["outcome"],
        reason=cycle["reason"],
    )


def undoes(cycle: Cycle) -> str | None:
    """If it is a revert, the id of the cycle that it is to take off main."""
    return cycle["demand"]["reverts"]["cycle"] if "reverts" in cycle["demand"] else None


def reverted_by(cycles: Iterable[Cycle]) -> dict[str, str]:
    """The id of each revert among these that landed, by the id of the cycle that it undid."""
    landed = (cycle for cycle in cycles if cycle["outcome"] == "reverted")
    return {undoes(cycle) or cycle["id"]: cycle["id"] for cycle in landed}


def since(state: Snapshot, start: datetime) -> list[Cycle]:
    """The cycles that finished after `start`, oldest first."""
    first = clock.stamp(start)
    days = (day for day in state.names("cycles") if day >= first[:10])
    found = [cycle for day in days for cycle in state.read_folder(folder_of(day))]
    return sorted((c for c in found if c["finished"] > first), key=lambda c: c["finished"])


def drop_old(edit: Edit, now: datetime) -> list[str]:
    """Returns the days that were dropped."""
    days = [day for day in edit.names("cycles") if day < clock.stamp(now - KEPT)[:10]]
    for day in days:
        edit.remove(folder_of(day))
    return days
