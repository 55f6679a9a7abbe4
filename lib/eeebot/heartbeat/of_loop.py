"""The collectors that read the instance. None of them writes to it."""

from pathlib import Path

from eeebot.audit import health, waiting
from eeebot.base import clock
from eeebot.base.text import count
from eeebot.heartbeat.collector import Reading
from eeebot.llm import calls
from eeebot.state import briefs, cycles
from eeebot.state import feeds as feeding
from eeebot.state.instance import Instance, open_instance
from eeebot.state.records import Cycle


def cycle(root: Path) -> Reading:
    with open_instance(root) as instance:
        history = briefs.since(instance.store.snapshot(), clock.now() - cycles.KEPT)
        pause = instance.record().get("paused")
        problems = _lines(instance, "cycle")
    paused = f"paused since {clock.readable(pause['since'])}; " if pause else ""
    if not history:
        summary = f"{paused}no cycle with work to do in {cycles.KEPT.days} days"
        return Reading(summary, problems, "present_uninitialized")
    return Reading(paused + _ending(history[-1]), problems)


def budget(root: Path) -> Reading:
    with open_instance(root) as instance:
        allowed = instance.settings()["budget"]["tokens_per_day"]
        summary = f"{calls.spent_today(instance.private):,} of {allowed:,} tokens spent today"
        return Reading(summary, _lines(instance, "budget"))


def feeds(root: Path) -> Reading:
    with open_instance(root) as instance:
        ages = feeding.freshness(instance.private, clock.now())
        problems = _lines(instance, "feeds")
    fresh = list(ages.values()).count("fresh")
    summary = f"{fresh} of {count(len(ages), 'feed')} fresh" if ages else "no feed has run here"
    return Reading(summary, problems, "present" if ages else "present_uninitialized")


def decisions(root: Path) -> Reading:
    with open_instance(root) as instance:
        found = [each for source in waiting.SOURCES for each in source(instance)]
    problems = {
        _key(each): f"{each.cycle} waits for you ({each.kind}): {each.title}. {each.why} "
        + (each.url or f"`{each.command}`")
        for each in found
    }
    return Reading(f"{count(len(found), 'cycle')} waiting", problems)


def _key(decision: waiting.Decision) -> str:
    """A cycle is announced again when it needs something else, as when a parked one is offered."""
    return decision.cycle if decision.kind == "review" else f"{decision.cycle} {decision.command}"


def _lines(instance: Instance, collector: str) -> dict[str, str]:
    sources = health.ANNOUNCED[collector]
    return {each["key"]: health.line_of(each) for source in sources for each in source(instance)}


def _ending(last: Cycle) -> str:
    return f"{last['id']} {last['outcome']}: {last['reason']} ({clock.readable(last['finished'])})"
