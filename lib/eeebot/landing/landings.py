"""What has landed, as main's own commits tell it. The state hears of it a moment later."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import islice
from typing import NamedTuple

from eeebot.base import clock
from eeebot.git import messages
from eeebot.git.ancestry import apart
from eeebot.git.repository import CommitInfo, Repository
from eeebot.state import cycles, flight, standings
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle
from eeebot.state.store import Edit

MAX_SEARCHED = 50


class Landing(NamedTuple):
    cycle: str
    demand: str
    commit: CommitInfo


def between(repository: Repository, earlier: str, tip: str) -> list[Landing]:
    """The commits of cycles that `tip` has and `earlier` lacks, newest first."""
    found = _landings(apart(repository, tip, [earlier]).ours)
    return [each for each in found if not repository.is_ancestor(each.commit.id, earlier)]


def note_unrecorded(instance: Instance) -> Iterator[str]:
    """Mark demand as done that another host landed, if it has not got to push its record."""
    from eeebot.demand import queue  # Slow to import, and `integrate` needs none of it.

    recent = islice(instance.repository.first_parents(instance.tip()), MAX_SEARCHED)
    latest = {each.demand: each for each in reversed(list(_landings(recent)))}
    state, oldest = instance.store.snapshot(), (clock.now() - cycles.KEPT).timestamp()
    known = {name[:-5] for day in state.names("cycles") for name in state.names(f"cycles/{day}")}
    known |= {a["cycle"] for each in standings.read(state).values() for a in each["attempts"]}
    known |= flight.ids(instance.private)
    unknown = {d: each for d, each in latest.items() if each.cycle not in known}
    # A defect needs no note, as its test is run again on the new main.
    for demand, standing in queue.everything(instance) if unknown else ():
        landing = unknown.get(demand["id"])
        if not landing or demand["kind"] == "defect" or standing["status"] == "done":
            continue
        is_done = not any(messages.trailer(landing.commit.message, k) for k in ("reverts", "step"))
        if landing.commit.time > oldest and is_done:
            when = clock.stamp(datetime.fromtimestamp(landing.commit.time, UTC))
            reason = "another host landed it"
            stand_in = Cycle(id=landing.cycle, outcome="integrated", reason=reason, demand=demand)
            yield _note(instance, stand_in | {"started": when, "finished": when})


def _note(instance: Instance, cycle: Cycle) -> str:
    demand = cycle["demand"]
    line = f"{demand['id']} is done: another host landed {cycle['id']}"

    def change(edit: Edit) -> str:
        standings.record(edit, cycle)
        return messages.compose(line, {f"{demand['kind'].capitalize()}:": demand["title"]})

    instance.store.update(change)
    return line


def _landings(commits: Iterable[CommitInfo]) -> Iterator[Landing]:
    for commit in commits:
        cycle, demand = (messages.trailer(commit.message, key) for key in ("cycle", "demand"))
        if cycle and demand:
            yield Landing(cycle.strip(), demand.strip(), commit)
