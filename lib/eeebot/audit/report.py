"""`report`: what a period brought, what it cost, and what now waits for a person."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from typing import TypedDict

from eeebot.audit import logbook
from eeebot.base import clock
from eeebot.base.errors import EeebotError
from eeebot.demand import questions, queue
from eeebot.fitness import confirmation
from eeebot.gate.verdicts import headline, is_proven, proof_line
from eeebot.llm import prices
from eeebot.llm.calls import tokens
from eeebot.state import feeds, runs, standings
from eeebot.state.history import History
from eeebot.state.instance import INSTANCE_FILE, Instance
from eeebot.state.records import Cycle
from eeebot.state.store import Snapshot

MAX_BLOCK_REASONS = 5
STUCK_AFTER_FAILURES = 3
# The longest back-off, and the timer's period. Past it, nothing says that the gateway was down.
_LONGEST_OUTAGE_SEEN = timedelta(minutes=75)
_CONFIRMING_FEEDS = ("local-ci", "checks", "artifacts")


class Landed(TypedDict):
    cycle: str
    finished: str
    title: str
    proof: str | None
    confirmed_by: str | None
    reverted_by: str | None


class Blocks(TypedDict):
    rule: str
    cycles: int
    latest: str


class Downtime(TypedDict):
    gateway_seconds: int
    paused_seconds: int


class Decision(TypedDict):
    about: str
    why: str


class Report(TypedDict):
    since: str
    until: str
    cycles: int
    outcomes: dict[str, int]
    landed: int
    proven: int
    reverted: int
    confirmed: int | None
    unread_feeds: list[str]  # With any, more may be confirmed than is known.
    tokens: int
    estimated_tokens: int
    tokens_per_landed: int | None
    cost: float | None  # Of the cycles, at today's `prices`. None if a model has no price.
    cost_per_landed: float | None
    job_tokens: dict[str, int]  # Beside those of the cycles.
    blocks: list[Blocks]
    downtime: Downtime
    decisions: list[Decision]
    changes: list[Landed]


def report(instance: Instance, start: datetime) -> Report:
    history, state, now = History(instance), instance.store.snapshot(), clock.now()
    cycles = history.since(start)
    evidence, unread = confirmation.confirmed(state, cycles), _unread_feeds(state)
    changes = [
        Landed(
            cycle=cycle["id"],
            finished=cycle["finished"],
            title=cycle["reason"],
            proof=proof_line(cycle["gate"]) or None if "gate" in cycle else None,
            confirmed_by=evidence.get(cycle["id"]),
            reverted_by=revert["id"] if (revert := history.revert_of(cycle)) else None,
        )
        for cycle in cycles
        if cycle["outcome"] == "integrated"
    ]
    outcomes = Counter[str](cycle["outcome"] for cycle in cycles)
    calls = [call for cycle in cycles for call in cycle["model_calls"]]
    cost = prices.cost(calls, instance.settings()["prices"])
    return Report(
        since=clock.stamp(start),
        until=clock.stamp(now),
        cycles=len(cycles),
        outcomes=dict(outcomes.most_common()),
        landed=len(changes),
        proven=sum(
            is_proven(c["gate"]) for c in cycles if c["outcome"] == "integrated" and "gate" in c
        ),
        reverted=outcomes["reverted"],
        confirmed=None if changes and unread and not evidence else len(evidence),
        unread_feeds=unread,
        tokens=tokens(calls),
        estimated_tokens=sum(call.get("estimated_tokens", 0) for call in calls),
        tokens_per_landed=tokens(calls) // len(changes) if changes else None,
        cost=cost,
        cost_per_landed=cost / len(changes) if changes and cost is not None else None,
        job_tokens=runs.tokens_by_job(runs.since(history, state, start)),
        blocks=top_blocks(cycles),
        downtime=Downtime(
            gateway_seconds=gateway_downtime(cycles, now),
            paused_seconds=seconds_while(_pauses(history, start), now),
        ),
        decisions=list(_decisions(instance, history)),
        changes=changes,
    )


def top_blocks(cycles: Sequence[Cycle]) -> list[Blocks]:
    """The gate's rules by how many cycles each stopped."""
    problems: dict[str, list[str]] = {}
    for cycle in cycles:
        if (gate := cycle.get("gate")) and cycle["outcome"] == "blocked" and gate.get("findings"):
            problems.setdefault(gate["findings"][0]["rule"], []).append(headline(gate))
    found = [
        Blocks(rule=rule, cycles=len(all_), latest=all_[-1]) for rule, all_ in problems.items()
    ]
    return sorted(found, key=lambda each: -each["cycles"])[:MAX_BLOCK_REASONS]


def gateway_downtime(cycles: Sequence[Cycle], now: datetime) -> int:
    """From each cycle that found the gateway down until the next one began."""
    marks = []
    for cycle, after in pairwise([*sorted(cycles, key=lambda c: c["started"]), None]):
        if cycle and cycle["outcome"] == "unavailable":
            start = clock.parse(cycle["finished"])
            end = clock.parse(after["started"]) if after else now
            marks += [(start, True), (min(end, start + _LONGEST_OUTAGE_SEEN), False)]
    return seconds_while(marks, now)


def seconds_while(marks: Iterable[tuple[datetime, bool]], end: datetime) -> int:
    """For how long something was so. Time that a clock went back over counts once."""
    total, reached = timedelta(), None
    for (start, is_so), (stop, _) in pairwise([*marks, (end, False)]):
        start, stop = max(start, reached or start), min(stop, end)
        if is_so and start < stop:
            total, reached = total + (stop - start), stop
    return int(total.total_seconds())


def _pauses(history: History, start: datetime) -> Iterator[tuple[datetime, bool]]:
    seen = None
    for time, state in history.states_since(start):
        if (file := state.repository.entry(state.commit, INSTANCE_FILE)) != seen:
            seen = file
            try:
                yield max(time, start), "paused" in (state.read(INSTANCE_FILE) or {})
            except EeebotError:
                yield max(time, start), True  # No cycle ran until a person mended the file.


def _unread_feeds(state: Snapshot) -> list[str]:
    return [
        name
        for name, health in feeds.health(state).items()
        if (health["probe"] == "absent" and name in _CONFIRMING_FEEDS)
        or (health["probe"] == "probe_unavailable" and name in (*_CONFIRMING_FEEDS, "heldout"))
    ]


def _decisions(instance: Instance, history: History) -> Iterator[Decision]:
    if pause := instance.record().get("paused"):
        since = clock.readable(pause["since"])
        yield Decision(about="the loop", why=f"paused since {since}; `eeebot resume` ends that")
    for standing in standings.read(instance.store.snapshot()).values():
        for last in standing["attempts"][-1:] if standings.has_waiting_work(standing) else ():
            yield Decision(about=last["cycle"], why=f"{last['outcome']}: {last['reason']}")
    for asked in questions.waiting(instance):
        yield Decision(about=asked["demand"], why=f"asks: {asked['question']}")
    for cycle in logbook.unrecorded(instance, history):
        if cycle["waits_at"] == "parked":
            yield Decision(about=cycle["id"], why="parked; `eeebot status` says what is in its way")
    for demand, standing in queue.everything(instance):
        if standing["status"] == "resting" and standing["failures"] >= STUCK_AFTER_FAILURES:
            why = f"failed {standing['failures']} times in a row: {demand['title']}"
            yield Decision(about=demand["id"], why=why)
