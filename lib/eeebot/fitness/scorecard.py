"""The scorecard: a function of the state and the time, for 7 days beside the 7 before."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from eeebot.base import clock
from eeebot.base.errors import EeebotError
from eeebot.base.text import count
from eeebot.fitness import facts
from eeebot.fitness.metrics import with_objectives
from eeebot.state import briefs
from eeebot.state.briefs import Brief
from eeebot.state.history import History
from eeebot.state.instance import Instance
from eeebot.state.records import Figure, Scorecard, Typed
from eeebot.state.store import Edit, Snapshot

FILE: "Typed[Scorecard]" = Typed("scorecard.yaml")
WINDOW = timedelta(days=7)
_LONGEST_COMMIT = timedelta(minutes=10)


def compute(
    instance: Instance, state: Snapshot, at: datetime, history: Sequence[Brief] | None = None
) -> Scorecard:
    """If no figure differs from the state's own scorecard, it is that one, with its time."""
    history = briefs.since(state, at - 2 * WINDOW) if history is None else history
    recent = facts.gather(state, history, at - WINDOW, at)
    earlier_state = History(instance).at(at - WINDOW)
    before = facts.gather(earlier_state, history, at - 2 * WINDOW, at - WINDOW)
    sections: dict[str, dict[str, Figure]] = {}
    for metric in with_objectives(recent.objectives).values():
        is_known = earlier_state.commit is not None or metric.kind != "level"
        sections.setdefault(metric.section, {})[metric.name] = Figure(
            value=metric.measure(recent), before=metric.measure(before) if is_known else None
        )
    old: Scorecard | None = state.read(FILE)
    is_same = old is not None and old["sections"] == sections
    return Scorecard(at=old["at"] if old and is_same else clock.stamp(at), sections=sections)


def update(instance: Instance, edit: Edit, at: datetime) -> None:
    edit.put(FILE, compute(instance, edit.result(), at))


def as_it_was(instance: Instance, at: datetime) -> Scorecard:
    """Worked out again from the state's history, with nothing of the host's."""
    history = History(instance)
    state = _written_at(instance, history, at) or history.at(at)
    if state.commit is None:
        when = clock.readable(clock.stamp(at))
        raise EeebotError(f"the instance had no state yet at {when}", "Name a later time.")
    return compute(instance, state, at)


def _written_at(instance: Instance, history: History, at: datetime) -> Snapshot | None:
    """The commit of the scorecard that bears this time, which is made a moment after it."""
    repository = instance.repository
    for commit in repository.first_parents(history.at(at + _LONGEST_COMMIT).commit):
        if commit.time < at.timestamp():
            break
        state = Snapshot(repository, instance.cache, commit.id)
        earlier = repository.entry(next(iter(commit.parents), None), FILE)
        is_new = repository.entry(commit.id, FILE) not in (None, earlier)
        card = state.read(FILE) if is_new else None
        if card and card["at"] == clock.stamp(at):
            return state
    return None


def headline_of(state: Snapshot) -> str:
    card = state.read(FILE)
    return headline(card) if card else "there is no scorecard yet"


def headline(card: Scorecard) -> str:
    loop, cost = card["sections"]["loop"], card["sections"]["cost"]
    return (
        f"7 days: {count(int(loop['cycles']['value'] or 0), 'cycle')}, "
        f"{loop['integrated']['value']} integrated, {loop['blocked']['value']} blocked, "
        f"{count(int(cost['tokens']['value'] or 0), 'token')}"
    )
