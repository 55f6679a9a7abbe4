"""Whether the loop is well. `status`, the dashboard, `/metrics` and the heartbeat all ask here."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import timedelta
from itertools import takewhile
from typing import Literal, TypedDict

from eeebot.base import clock, locks
from eeebot.base.errors import DAMAGE, EeebotError
from eeebot.base.files import read_json, read_note
from eeebot.base.text import one_line
from eeebot.fitness import targets
from eeebot.forge import connection
from eeebot.host import exits, schedule
from eeebot.landing import reviews, sync
from eeebot.llm import calls, prices
from eeebot.state import briefs, cycles, feeds, flight, last_runs
from eeebot.state.instance import Instance

State = Literal["stopped", "troubled", "paused", "running", "waiting", "unscheduled", "ok"]
_OUTAGE_IS_OVER = timedelta(hours=2)  # While one lasts, a cycle meets it every hour.


class Problem(TypedDict):
    key: str  # It holds for as long as the problem does.
    cause: str
    remedy: str
    since: str | None
    stops: bool  # No work gets done until it ends.


class Health(TypedDict):
    state: State
    line: str
    problems: list[Problem]


Source = Callable[[Instance], Iterator[Problem]]


def health_of(instance: Instance) -> Health:
    by_cause: dict[str, Problem] = {}  # Broken settings, for one, fail several sources.
    for each in (each for source in SOURCES for each in problems_from(source, instance)):
        by_cause.setdefault(each["cause"], each)
    found = sorted(by_cause.values(), key=lambda each: not each["stops"])
    if found:
        state: State = "stopped" if found[0]["stops"] else "troubled"
        others = f" ({len(found) - 1} more)" if found[1:] else ""
        return Health(state=state, line=line_of(found[0]) + others, problems=found)
    if pause := instance.record().get("paused"):
        line = f"paused since {clock.readable(pause['since'])}. `eeebot resume` lets cycles run."
        return Health(state="paused", line=line, problems=[])
    if flight.current(instance.private):
        return Health(state="running", line="a cycle is running.", problems=[])
    if full := reviews.why_full(instance, also=len(flight.parked(instance.private))):
        return Health(state="waiting", line=f"{full}, so no new work begins.", problems=[])
    if not exits.has_begun(instance.private, "cycle"):
        line = "no timer has run a cycle here. `eeebot install` sets one."
        return Health(state="unscheduled", line=line, problems=[])
    return Health(state="ok", line="all is well.", problems=[])


def line_of(problem: Problem) -> str:
    since = f" since {clock.readable(problem['since'])}" if problem["since"] else ""
    start = f"stopped{since}: " if problem["stops"] else ""
    return f"{start}{problem['cause'].rstrip('.')}. {problem['remedy']}".strip()


def problems_from(source: Source, instance: Instance) -> list[Problem]:
    """A source that cannot be read is itself a problem, and hides no other."""
    found: list[Problem] = []
    try:
        found.extend(source(instance))
    except EeebotError as error:
        found.append(_problem(source.__name__, error.cause, error.remedy))
    except DAMAGE as error:
        cause = f"a file in .git/eeebot/ cannot be read ({error!r})"
        found.append(_problem(source.__name__, cause, "`eeebot doctor` may say which."))
    return found


def of_crash(instance: Instance) -> Iterator[Problem]:
    private = instance.private
    noted, ended = last_runs.of(private, last_runs.CYCLE), _last_on_the_timer(instance)
    if noted and (failure := noted.get("failure")):
        yield _problem("crash", failure["cause"], failure["remedy"], failure["since"], stops=True)
    elif ended and ended.failures:
        yield _problem("crash", ended.trouble("cycle"), "`eeebot cycle` shows more.", stops=True)
    elif (unfinished := flight.current(private)) and not locks.is_cycle_running(private):
        cycle = unfinished.cycle()
        cause = f"{cycle['id']} was cut off at `{unfinished.next_stage()}`"
        remedy = "The next `eeebot cycle` takes it up again."
        yield _problem("killed", cause, remedy, cycle["started"], stops=True)


def of_last_cycles(instance: Instance) -> Iterator[Problem]:
    for span in (timedelta(hours=1), cycles.KEPT):  # On a busy instance the first is enough.
        history = briefs.since(instance.store.snapshot(), clock.now() - span)
        if any(each["outcome"] != "unavailable" for each in history):
            break
    if outage := list(takewhile(lambda each: each["outcome"] == "unavailable", reversed(history))):
        # Idle cycles leave no record. If the timer has gone on without one, no work is held up.
        ended, latest = _last_on_the_timer(instance), clock.parse(outage[0]["finished"])
        if not ended or clock.parse(ended.at) - latest <= _OUTAGE_IS_OVER:
            remedy = "Cycles try again by themselves. `eeebot doctor` tests the gateway."
            since = outage[-1]["finished"]
            yield _problem("outage", outage[0]["reason"], remedy, since, stops=True)
    elif history and history[-1]["outcome"] == "error":
        name, reason = history[-1]["id"], history[-1]["reason"]
        yield _problem("error", f"{name} ended in an error: {reason}", f"See `eeebot show {name}`.")


def _last_on_the_timer(instance: Instance) -> exits.Exit | None:
    with suppress(EeebotError):  # `of_timers` reports a damaged record.
        return exits.last(instance.private, "cycle")
    return None


def of_settings(instance: Instance) -> Iterator[Problem]:
    try:
        instance.settings()
        instance.priorities()
        targets.require_valid()
    except EeebotError as error:
        if not last_runs.has_failed(instance.private, last_runs.CYCLE):  # Or that says the same.
            yield _problem("settings", error.cause, error.remedy, stops=True)


def of_budget(instance: Instance) -> Iterator[Problem]:
    allowed = instance.settings()["budget"]["tokens_per_day"]
    spent = calls.spent_today(instance.private)
    if spent >= allowed:
        cause = f"today's budget is spent: {spent:,} of {allowed:,} tokens"
        remedy = "There is more at 00:00 UTC, or raise budget.tokens_per_day."
        yield _problem("spent", cause, remedy, stops=True)
    elif prices.is_spent(instance.private, instance.settings()):
        limit = instance.settings()["budget"]["cost_per_day"]
        paid = prices.spent_today(instance.private)
        cause = f"today's budget is spent: cost {prices.in_words(paid)} of {prices.in_words(limit)}"
        remedy = "There is more at 00:00 UTC, or raise budget.cost_per_day."
        yield _problem("spent", cause, remedy, stops=True)


def of_feeds(instance: Instance) -> Iterator[Problem]:
    """Ages come from this host's own notes, since the state's stand still when nothing runs."""
    known = feeds.health_now(instance)
    for feed in feeds.FEEDS:
        remedy = f"`eeebot {feed.renewed_by}` renews it."
        if known[feed.name]["freshness"] == "stale":
            yield _problem(f"{feed.name} stale", f"{feed.name} is stale", remedy)
        if known[feed.name]["probe"] == "probe_unavailable":
            why = known[feed.name]["problem"] or "no reason is on record"
            yield _problem(feed.name, f"{feed.name} cannot be read: {why}", remedy)


def of_timers(instance: Instance) -> Iterator[Problem]:
    for key, cause in (exits.overview(instance.private)[1] or {}).items():
        yield _problem(key, cause, "See `eeebot doctor`.", stops=key == exits.CYCLE_OVERDUE)


def of_jobs(instance: Instance) -> Iterator[Problem]:
    """Failures that no timer has seen, as of a job that a person ran."""
    known = {last_runs.CYCLE, *(exits.overview(instance.private)[1] or ())}
    for name in (job.name for job in schedule.jobs() if job.name not in known):
        run = last_runs.of(instance.private, name)
        if run and (failure := run.get("failure")):
            cause = f"{name} failed: {failure['cause']}"
            yield _problem(name, cause, failure["remedy"], failure["since"])


def of_remote(instance: Instance) -> Iterator[Problem]:
    name = None
    with suppress(EeebotError):  # `of_settings` reports broken ones.
        name = instance.settings()["integrate"].get("remote")
    if not name:
        return
    if note := read_note(instance.private / "remote.json", "since", "why"):
        cause = f"the remote {name} fails: {note['why']}"
        yield _problem("remote", cause, "Work waits here meanwhile.", note["since"])
    elif obstacle := sync.obstacle_to_following(instance, name, instance.main):
        cause = f"{instance.main} cannot follow {name}, as {obstacle}"
        yield _problem("behind", cause, "Commit that, or move it out of the way.", stops=True)


def of_forge(instance: Instance) -> Iterator[Problem]:
    if note := connection.trouble(instance):
        yield _problem("forge", note["cause"], note["remedy"], note["since"])


def of_heartbeat(instance: Instance) -> Iterator[Problem]:
    """What only the heartbeat can see, such as a full disk, as it last found it."""
    folder, again = instance.private / "heartbeat", "`eeebot heartbeat` looks again."
    if not (run := read_json(folder / "run.json", dict)):
        return
    for channel, why in run["undelivered"].items():
        cause = f"the heartbeat's message was not sent by {channel}: {why}"
        yield _problem(f"{channel} unsent", cause, again)
    for name in (each for each in run["collectors"] if each not in _READ_AFRESH):
        result = read_note(folder / f"results/{name}.json", "probe", "summary", "problems")
        if not result or result["probe"] == "probe_unavailable":
            why = result["summary"] if result else "its result is damaged"
            yield _problem(
                f"{name} unreadable", f"the collector {name} cannot be read: {why}", again
            )
        is_trouble = result and name != "decisions"  # To wait for a person is no trouble.
        for key, cause in result["problems"].items() if is_trouble else ():
            yield _problem(f"{name} {key}", f"{name}: {cause}", again)


def _problem(
    key: str, cause: str, remedy: str, since: str | None = None, stops: bool = False
) -> Problem:
    return Problem(key=key, cause=one_line(cause, 400), remedy=remedy, since=since, stops=stops)


# By the collector of the heartbeat that announces them.
ANNOUNCED: dict[str, list[Source]] = {
    "cycle": [of_crash, of_last_cycles, of_settings, of_jobs, of_remote, of_forge],
    "budget": [of_budget],
    "timers": [of_timers],
    "feeds": [of_feeds],
}
SOURCES = [*(source for sources in ANNOUNCED.values() for source in sources), of_heartbeat]
_READ_AFRESH = (*ANNOUNCED, "settings")
