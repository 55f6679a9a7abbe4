"""All demand, most trusted first, each with its standing."""

from collections.abc import Callable
from functools import partial
from itertools import dropwhile
from typing import NamedTuple

from eeebot.base import clock
from eeebot.checks.kinds import KINDS
from eeebot.demand import (
    decay,
    defects,
    findings,
    goal_gaps,
    hypotheses,
    issues,
    priorities,
    skills,
)
from eeebot.fitness import tech_tree
from eeebot.state import feeds, flight, standings
from eeebot.state.instance import Instance
from eeebot.state.records import Demand, Kind, Standing

MAX_PRESENTED = 10


class Source(NamedTuple):
    gather: Callable[[Instance], list[Demand]]
    # Brings the evidence up to date. It may be slow, so it runs only when the source's turn comes.
    refresh: Callable[[Instance], None] | None = None
    lever: str | None = None  # The metric that its demand moves, unless that names its own.


SOURCES: dict[Kind, list[Source]] = {
    "priority": [Source(priorities.gather), Source(issues.gather)],
    "defect": [
        *(Source(partial(defects.gather, kinds=[k]), k.recheck, k.lever) for k in KINDS),
        Source(skills.gather),
    ],
    "goal-gap": [Source(goal_gaps.gather, feeds.renew), Source(findings.gather)],
    "hypothesis": [Source(hypotheses.gather)],
    "decay": [Source(decay.gather, decay.recheck)],
}


class Item(NamedTuple):
    demand: Demand
    standing: Standing


def everything(instance: Instance) -> list[Item]:
    return [item for sources in SOURCES.values() for item in _items(instance, sources)]


def of_kind(instance: Instance, kind: Kind) -> list[Item]:
    return _items(instance, SOURCES[kind])


def to_present(instance: Instance) -> list[Demand]:
    """The first items of the most trusted kind that has any awake."""
    for sources in SOURCES.values():
        for refresh in filter(None, (source.refresh for source in sources)):
            refresh(instance)
        awake = [i.demand for i in _items(instance, sources) if i.standing["status"] == "open"]
        awake = list(dropwhile(partial(findings.has_ended, instance), awake))
        if awake:
            return awake[:MAX_PRESENTED]
    return []


def _items(instance: Instance, sources: list[Source]) -> list[Item]:
    recorded, now = standings.read(instance.store.snapshot()), clock.now()
    parked = {each.cycle()["demand"]["id"] for each in flight.parked(instance.private)}
    is_full = standings.how_many_wait(recorded) >= instance.settings()["integrate"]["max_waiting"]
    items = []
    for demand in _in_order(instance, sources):
        standing = standings.current(demand, recorded.get(demand["id"]), now)
        can_wait = "harness_files" in demand or demand["kind"] not in ("priority", "defect")
        is_held = is_full and can_wait and standing["status"] == "open"
        if is_held or demand["id"] in parked:
            standing = standing | {"status": "waiting"}
        items.append(Item(demand, standing))
    if not any(findings.target_of(item.demand) for item in items):
        return items
    restraint = findings.Restraint(instance)
    items.sort(key=lambda item: restraint.turn_of(*item))
    return [Item(item.demand, restraint.applied(*item)) for item in items]


def _in_order(instance: Instance, sources: list[Source]) -> list[Demand]:
    """Within its kind, demand for the lever of the current direction comes first."""
    found = [
        (d, d.get("lever", source.lever)) for source in sources for d in source.gather(instance)
    ]
    if len({lever for _, lever in found}) > 1:
        direction = tech_tree.current(tech_tree.read(instance.store.snapshot()), clock.now())
        found.sort(key=lambda each: not (direction and each[1] == direction["lever"]))
    return [demand for demand, _ in found]
