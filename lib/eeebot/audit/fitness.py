"""What `status` says of the loop's fitness, and the operator's way to raise a hypothesis."""

from collections.abc import Collection, Iterator, Sequence
from typing import TypedDict

from eeebot.base import clock
from eeebot.base.errors import EeebotError
from eeebot.checks import heldout, heldout_checker, validators
from eeebot.demand import goal_gaps
from eeebot.fitness import hypotheses, metrics, targets, tech_tree
from eeebot.git import messages
from eeebot.state import feeds
from eeebot.state.instance import Instance
from eeebot.state.records import Scorecard
from eeebot.state.store import Edit


class Gap(TypedDict):
    metric: str
    problem: str
    demand: str | None  # None if it is for the operator.


class Fitness(TypedDict):
    missed_targets: list[Gap]
    direction: tech_tree.Direction | None
    feeds: dict[str, feeds.Health]
    heldout: dict[str, str]
    hypotheses: list[hypotheses.Hypothesis]
    notes: list[str]


def fitness_of(instance: Instance, card: Scorecard, queued: Collection[str] = ()) -> Fitness:
    """`queued` has the ids of the demand that is not done."""
    state, now = instance.store.snapshot(), clock.now()
    tree, health = tech_tree.read(state), feeds.health_now(instance)
    notes = [*_feed_notes(health), *_checker_notes(instance), *_validator_notes(instance)]
    notes += (
        f"{tech_tree.FILE}: the lever {each['lever']} of {each['name']} is no metric"
        for each in tree["directions"]
        if each["lever"] not in metrics.of(state)
    )
    return Fitness(
        missed_targets=[_gap(miss, queued) for miss in targets.missed(card)],
        direction=tech_tree.current(tree, now),
        feeds=health,
        heldout={name: each["status"] for name, each in heldout.results(instance).items()},
        hypotheses=list(hypotheses.read(state).values()),
        notes=notes,
    )


def hypothesize(
    instance: Instance, title: str, lever: str, evidence: str | None, sources: Sequence[str]
) -> str:
    sources = sources or [instance.tip()]
    idea = hypotheses.Idea(title, evidence or title, sources, lever.strip(), "operator")
    raised = []

    def change(edit: Edit) -> str:
        raised.append(new := hypotheses.add(instance, edit, idea))
        return messages.compose(f"hypothesis: {new['title']}", {"Lever:": lever}, demand=new["id"])

    instance.store.update(change, instance.repository.person())
    return f"{raised[-1]['id']} is open. It is tried when no more trusted demand is awake."


def _gap(miss: targets.Miss, queued: Collection[str]) -> Gap:
    demand = goal_gaps.id_of(miss)
    return Gap(metric=miss.metric, problem=str(miss), demand=demand if demand in queued else None)


def _feed_notes(health: dict[str, feeds.Health]) -> Iterator[str]:
    for feed in feeds.FEEDS:
        if (each := health[feed.name])["probe"] == "probe_unavailable":
            yield f"the feed {feed.name} is probe_unavailable: {each['problem']}"
        elif each["freshness"] == "stale":
            yield f"the feed {feed.name} is stale. `eeebot {feed.renewed_by}` renews it."


def _checker_notes(instance: Instance) -> Iterator[str]:
    """The state may not quote a checker, so the reason is found again here."""
    for name, result in heldout.results(instance).items():
        if result["status"] == "flaky":
            yield f"the held-out checker {name} both passed and failed on one commit"
    try:
        files = heldout_checker.files(instance) or {}
    except EeebotError as error:
        yield str(error)
        return
    for name, content in files.items():
        try:
            heldout_checker.parse(name, content)
        except EeebotError as error:
            yield f"a held-out checker is probe_unavailable: {error}"


def _validator_notes(instance: Instance) -> Iterator[str]:
    for path, each in validators.latest(instance).items():
        if "set_aside" in each:
            yield f"{path} is set aside until it changes: {each['set_aside']}"
        elif each["status"] == "crashed":
            yield f"{path} crashed: {each.get('evidence')}"
