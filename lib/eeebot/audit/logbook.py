"""`log` and `show`: the cycles on record, and those that this host has not finished."""

from collections.abc import Iterator
from datetime import datetime
from itertools import chain
from typing import NotRequired, cast

from eeebot.llm.calls import tokens
from eeebot.state import diffs, flight
from eeebot.state.history import History
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle


class Entry(Cycle):
    """A record, and what follows from it."""

    tokens: int
    waits_at: NotRequired[str]  # For a cycle that has no record yet, a stage or `parked`.
    reverted_by: NotRequired[str]
    diff: NotRequired[str | None]  # None where this clone lacks the commits.


def log(instance: Instance, since: datetime | None = None) -> Iterator[Entry]:
    """Newest first."""
    history = History(instance)
    recorded = (_entry(history, cycle) for cycle in history.newest_first(since))
    return chain(unrecorded(instance, history), recorded)


def show(instance: Instance, name: str) -> Entry:
    history = History(instance)
    still_open = {each["id"]: each for each in unrecorded(instance, history)}
    cycle = history.find(name, list(still_open.values()))
    entry = still_open.get(cycle["id"]) or _entry(history, cycle)
    entry["diff"] = patch_of(instance, cycle)
    return entry


def patch_of(instance: Instance, cycle: Cycle) -> str | None:
    return diffs.of(instance, cycle)


def unrecorded(instance: Instance, history: History) -> Iterator[Entry]:
    current = flight.current(instance.private)
    for each in filter(None, (current, *flight.parked(instance.private))):
        cycle = each.cycle() | Cycle(model_calls=each.calls.read())
        cycle.pop("presented", None)
        # A cycle that is running may have ended since its folder was seen.
        if "id" in cycle and not history.get(cycle["id"]):
            entry = _entry(history, cycle)
            stage = "scorecard" if "outcome" in cycle else each.next_stage()
            entry["waits_at"] = stage if each is current else "parked"
            yield entry


def _entry(history: History, cycle: Cycle) -> Entry:
    entry = cast(Entry, {**cycle, "tokens": tokens(cycle["model_calls"])})
    if revert := history.revert_of(cycle):
        entry["reverted_by"] = revert["id"]
    return entry
