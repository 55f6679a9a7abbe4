"""Demand from the scorecard: each missed target whose evidence names something to change.

Any other miss is for the operator, and costs no model call.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator

from eeebot.base import clock
from eeebot.base.text import digest
from eeebot.fitness import artifacts, measures, scorecard, targets
from eeebot.gate.rules import surface
from eeebot.runners import table
from eeebot.runners.table import belongs_to_tests
from eeebot.state import briefs, feeds
from eeebot.state.feed_records import CHECKS
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle, Demand, Scorecard

MAX_NAMED = 5
Culprits = Iterator[tuple[str, str]]  # Paths, each with what is wrong there.


def gather(instance: Instance) -> list[Demand]:
    card: Scorecard | None = instance.store.snapshot().read(scorecard.FILE)
    demands = (as_demand(instance, miss) for miss in targets.missed(card)) if card else ()
    return list(filter(None, demands))


def id_of(miss: targets.Miss) -> str:
    return f"goal-gap-{digest(miss.metric)}"


def as_demand(instance: Instance, miss: targets.Miss) -> Demand | None:
    if miss.metric not in _LEADS:
        return None
    title, find = _LEADS[miss.metric]
    tip, allowed = instance.tip(), instance.settings()["surface"]
    named = [
        (path, what)
        for path, what in sorted(find(instance))
        if instance.repository.entry(tip, path) and not surface.objection(path, allowed)
    ][:MAX_NAMED]
    if not named:
        return None
    paths = [path for path, _ in named]
    demand = Demand(
        id=id_of(miss),
        kind="goal-gap",
        title=title,
        source=f"{scorecard.FILE}, {miss.metric}",
        evidence="\n".join([f"{miss}.", *(f"{path}: {what}" for path, what in named)]),
        fingerprint=digest(paths),  # Not the figure, which changes from day to day.
        lever=miss.metric,
    )
    if find is _broken_files:
        demand["check"] = {"command": table.of_test(paths[0]).compile_command(paths)}
        demand["fingerprint"] = digest([instance.repository.entry(tip, path) for path in paths])
    return demand


def _broken_files(instance: Instance) -> Culprits:
    if feed := feeds.latest(instance, CHECKS):
        yield from feed.get("broken", {}).items()


def _stumbling_blocks(instance: Instance) -> Culprits:
    """Failures on one demand are that demand's affair. On several, the file is to blame."""
    failed: defaultdict[str, dict[str, Cycle]] = defaultdict(dict)
    for cycle in _window(instance):
        if cycle["outcome"] in measures.FAILURES and "executor" in cycle:
            for path in cycle["executor"].get("files", []):
                failed[path][cycle["demand"]["id"]] = cycle
    for path, by_demand in failed.items():
        if len(by_demand) > 1 and not belongs_to_tests(path):
            latest = list(by_demand.values())[-2:]
            yield path, "; ".join(f"{c['id']} {c['outcome']}: {c['reason']}" for c in latest)


def _unused_artifacts(instance: Instance) -> Culprits:
    idle = {path: a for path, a in artifacts.latest(instance).items() if "idle_since" in a}
    recent = {cycle["id"] for cycle in _window(instance)} if idle else set()
    for path, artifact in idle.items():
        if artifact["made_by"] in recent:
            yield path, f"made by {artifact['made_by']}, and nothing uses it"


def _window(instance: Instance) -> list[Cycle]:
    """Without the work on gaps, which would otherwise be its own evidence for ever."""
    recent = briefs.since(instance.store.snapshot(), clock.now() - scorecard.WINDOW)
    return [cycle for cycle in recent if cycle["demand"]["kind"] != "goal-gap"]


_LEADS: dict[str, tuple[str, Callable[[Instance], Culprits]]] = {
    "quality.clean_compiles": ("Make the broken files compile", _broken_files),
    "loop.repeat_failure_rate": (
        "Make the files on which cycles keep failing easier to change",
        _stumbling_blocks,
    ),
    "value.confirmed_rate": (
        "Put the unused scripts to a real use, if they have one",
        _unused_artifacts,
    ),
}
