"""Whether the loop is well. `status`, the dashboard, `/metrics` and the heartbeat all ask here."""

from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import Literal, TypedDict

from eeebot.base import clock, locks
from eeebot.base.errors import EeebotError
from eeebot.base.files import read_note
from eeebot.base.text import one_line
from eeebot.fitness import targets
from eeebot.forge import connection
from eeebot.host import exits, schedule
from eeebot.llm import calls, prices
from eeebot.state import briefs, cycles, feeds, flight, last_runs
from eeebot.state.instance import Instance

State = Literal["stopped", "troubled", "paused", "running", "unscheduled", "ok"]
# No schema guards the host's private files, so a damaged one can fail in any of these ways.
DAMAGE = (EeebotError, OSError, ValueError, LookupError, TypeError, AttributeError)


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
    found = [each for source in SOURCES for each in problems_from(source, instance)]
    found.sort(key=lambda each: not each["stops"])
    if found:
        state: State = "stopped" if found[0]["stops"] else "troubled"
        others = f" ({len(found) - 1} more)" if found[1:] else ""
        return Health(state=state, line=line_of(found[0]) + others, problems=found)
    if pause := instance.record().get("paused"):
        line = f"paused since {clock.readable(pause['since'])}. `eeebot resume` lets cycles run."
        return Health(state="paused", line=line, problems=[])
    if flight.current(instance.private):
        return Health(state="running", line="a cycle is running.", problems=[])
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


def of_cycle(instance: Instance) -> Iterator[Problem]:
    yield from _why_it_stopped(instance)
    history = briefs.since(instance.store.snapshot(), clock.now() - cycles.KEPT)
    if outage := list(takewhile(lambda each: each["outcome"] == "unavailable", reversed(history))):
        remedy = "Cycles try again by themselves. `eeebot doctor` tests the gateway."
        yield _problem("outage", outage[0]["reason"], remedy, outage[-1]["finished"], stops=True)
    elif history and history[-1]["outcome"] == "error":
        name, reason = history[-1]["id"], history[-1]["reason"]
        yield _problem("error", f"{name} ended in an error: {reason}", f"See `eeebot show {name}`.")


def _why_it_stopped(instance: Instance) -> Iterator[Problem]:
    private = instance.private
    noted, ended = last_runs.of(private, last_runs.CYCLE), exits.last(private, "cycle")
    unfinished = flight.current(private)
    if unfinished and locks.is_cycle_running(private):
        unfinished = None
    if noted and (failure := noted.get("failure")):
        yield _problem("crash", failure["cause"], failure["remedy"], failure["since"], stops=True)
    elif ended and ended.failures:
        yield _problem("crash", ended.trouble("cycle"), "See its journal.", stops=True)
    elif unfinished:
        cycle = unfinished.cycle()
        cause = f"{cycle['id']} was cut off at `{unfinished.next_stage()}`"
        remedy = "The next `eeebot cycle` takes it up again."
        yield _problem("killed", cause, remedy, cycle["started"], stops=True)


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
    if spent >= allowed > 0:
        cause = f"today's budget is spent: {spent:,} of {allowed:,} tokens"
        remedy = "There is more at 00:00 UTC, or raise budget.tokens_per_day."
        yield _problem("spent", cause, remedy, stops=True)
    elif prices.is_spent(instance.private, instance.settings()):
        cause = f"today's budget is spent: {prices.in_words(prices.spent_today(instance.private))}"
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


def of_jobs(instance: Instance) -> Iterator[Problem]:
    on_timers = exits.overview(instance.private)[1] or {}
    for key, cause in on_timers.items():
        yield _problem(key, cause, "See `eeebot doctor`.", stops=key == "cycle overdue")
    for job in schedule.jobs():
        run = last_runs.of(instance.private, job.name) if job.name != last_runs.CYCLE else None
        if run and (failure := run.get("failure")) and job.name not in on_timers:
            cause = f"{job.name} failed: {failure['cause']}"
            yield _problem(job.name, cause, failure["remedy"], failure["since"])


def of_remote(instance: Instance) -> Iterator[Problem]:
    if note := read_note(instance.private / "remote.json", "since", "why"):
        yield _problem("remote", note["why"], "Work waits here meanwhile.", note["since"])


def of_forge(instance: Instance) -> Iterator[Problem]:
    if note := connection.trouble(instance):
        yield _problem("forge", note["cause"], note["remedy"], note["since"])


def of_heartbeat(instance: Instance) -> Iterator[Problem]:
    """What only the heartbeat can see, such as a full disk, as it last found it."""
    folder = instance.private / "heartbeat"
    run = read_note(folder / "run.json", "collectors")
    for name in run["collectors"] if run else ():
        result = read_note(folder / f"results/{name}.json", "problems")
        if result and name not in _COLLECTORS_OF_OURS:
            for key, cause in result["problems"].items():
                yield _problem(
                    f"{name} {key}", f"{name}: {cause}", "`eeebot heartbeat` looks again."
                )


def _problem(
    key: str, cause: str, remedy: str, since: str | None = None, stops: bool = False
) -> Problem:
    return Problem(key=key, cause=one_line(cause, 400), remedy=remedy, since=since, stops=stops)


SOURCES: list[Source] = [
    of_cycle,
    of_settings,
    of_budget,
    of_jobs,
    of_remote,
    of_forge,
    of_feeds,
    of_heartbeat,
]
_COLLECTORS_OF_OURS = ("cycle", "timers", "budget", "feeds", "decisions")
