"""The collectors that read the instance. None of them writes to it."""

from pathlib import Path

from eeebot.base import clock
from eeebot.base.text import count
from eeebot.heartbeat.collector import Reading
from eeebot.host import exits
from eeebot.llm import calls, prices
from eeebot.state import briefs, cycles, flight, standings
from eeebot.state import feeds as feeding
from eeebot.state.instance import open_instance
from eeebot.state.records import Cycle

_TOO_MANY_OUTAGES = 3


def cycle(root: Path) -> Reading:
    with open_instance(root) as instance:
        history = briefs.since(instance.store.snapshot(), clock.now() - cycles.KEPT)
        pause, ended = instance.record().get("paused"), exits.last(instance.private, "cycle")
    problems = {"crash": ended.trouble("cycle")} if ended and ended.failures else {}
    paused = f"paused since {clock.readable(pause['since'])}; " if pause else ""
    if not history:
        summary = f"{paused}no cycle with work to do in {cycles.KEPT.days} days"
        return Reading(summary, problems, "present_uninitialized")
    outcomes = [each["outcome"] for each in history[-_TOO_MANY_OUTAGES:]]
    if outcomes[-1] == "error":
        problems["error"] = _ending(history[-1])
    if outcomes.count("unavailable") == _TOO_MANY_OUTAGES:
        problems["outage"] = f"{_TOO_MANY_OUTAGES} cycles in a row, lastly {_ending(history[-1])}"
    return Reading(paused + _ending(history[-1]), problems)


def budget(root: Path) -> Reading:
    with open_instance(root) as instance:
        limits = instance.settings()["budget"]
        spent, paid = calls.spent_today(instance.private), prices.spent_today(instance.private)
    allowed = limits["tokens_per_day"]
    summary = f"{spent:,} of {allowed:,} tokens spent today"
    is_spent = spent >= allowed > 0
    if money := limits.get("cost_per_day"):
        summary += f", and {prices.in_words(paid)} of {prices.in_words(money)} in money"
        is_spent |= paid >= money
    return Reading(summary, {"spent": f"{summary}; more at 00:00 UTC"} if is_spent else {})


def feeds(root: Path) -> Reading:
    """Ages come from this host's own notes, since the state's stand still when nothing runs."""
    with open_instance(root) as instance:
        ages = feeding.freshness(instance.private, clock.now())
        health = feeding.health(instance.store.snapshot())
    problems = {}
    for feed in feeding.FEEDS:
        if ages.get(feed.name) == "stale":
            problems[f"{feed.name} stale"] = f"{feed.name} is stale; `{feed.renewed_by}` renews it"
        if health[feed.name]["probe"] == "probe_unavailable":
            why = health[feed.name]["problem"] or "no reason is on record"
            problems[feed.name] = f"{feed.name} cannot be read: {why}"
    fresh = list(ages.values()).count("fresh")
    summary = f"{fresh} of {count(len(ages), 'feed')} fresh" if ages else "no feed has run here"
    return Reading(summary, problems, "present" if ages else "present_uninitialized")


def decisions(root: Path) -> Reading:
    with open_instance(root) as instance:
        known = standings.read(instance.store.snapshot())
        parked = [each.cycle() for each in flight.parked(instance.private)]
    waiting = {
        c["id"]: f"{c['id']} passed the gate but cannot land; see `eeebot status`" for c in parked
    }
    for standing in known.values():
        last = standing["attempts"][-1] if standing["attempts"] else None
        if (
            standing["status"] == "waiting"
            and last
            and last["outcome"] in ("in_review", "candidate")
        ):
            waiting[last["cycle"]] = f"{last['cycle']} waits for your review: {standing['title']}"
    return Reading(f"{count(len(waiting), 'cycle')} waiting", waiting)


def _ending(last: Cycle) -> str:
    return f"{last['id']} {last['outcome']}: {last['reason']} ({clock.readable(last['finished'])})"
