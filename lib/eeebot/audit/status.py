"""What is going on in an instance. Reading it runs no test and writes no record."""

from collections.abc import Iterator
from typing import TypedDict

from eeebot.audit.fitness import Fitness, fitness_of
from eeebot.audit.health import Health, health_of
from eeebot.base import clock
from eeebot.checks import failing_tests
from eeebot.demand import issues, questions, queue
from eeebot.fitness import scorecard
from eeebot.gate.verdicts import proof_line
from eeebot.git import branches, readiness
from eeebot.landing import reviews, summary, sync
from eeebot.llm import calls, prices
from eeebot.llm.backoff import Backoff
from eeebot.settings.instance import SCHEMA_OF
from eeebot.state import briefs, cycles, flight, promotions
from eeebot.state.instance import Instance
from eeebot.state.records import Attempt, Cycle, Override, Pause, Scorecard, Typed
from eeebot.state.store import FOLDER


class QueueEntry(TypedDict):
    id: str
    kind: str
    title: str
    status: str
    why: str | None
    rest_until: str | None
    url: str | None  # Of its issue.


class InFlight(TypedDict):
    cycle: str
    stage: str


class InReview(TypedDict):
    cycle: str
    branch: str
    title: str
    since: str
    reasons: list[str]  # Why it needs a person. Empty if the gate was green.
    proof: str | None
    url: str | None  # Of its pull request.


class Status(TypedDict):
    root: str
    main: str
    tip: str
    health: Health
    paused: Pause | None
    in_flight: InFlight | None
    gateway_down_until: str | None
    remote: str | None
    reviews: list[InReview]
    questions: list[questions.OpenQuestion]
    last_cycle: Attempt | None
    last_proof: str | None
    tests: str
    tokens_today: int
    tokens_per_day: int
    cost_today: float | None  # None without prices.
    cost_per_day: float | None
    scorecard: Scorecard
    fitness: Fitness
    demand: list[QueueEntry]
    notes: list[str]


def status_of(instance: Instance) -> Status:
    settings, now = instance.settings(), clock.now()
    history = briefs.since(instance.store.snapshot(), now - cycles.KEPT)
    last: Cycle | None = (
        instance.store.snapshot().read(cycles.path_of(history[-1])) if history else None
    )
    open_cycle = flight.current(instance.private)
    parked = dict(_parked(instance))
    card = scorecard.compute(instance, instance.store.snapshot(), now, history)
    items = queue.everything(instance)
    not_done = {demand["id"] for demand, standing in items if standing["status"] != "done"}
    return Status(
        root=str(instance.root),
        main=instance.main,
        tip=instance.tip(),
        health=health_of(instance),
        paused=instance.record().get("paused"),
        in_flight=InFlight(cycle=open_cycle.cycle()["id"], stage=open_cycle.next_stage())
        if open_cycle
        else None,
        gateway_down_until=Backoff(instance.private, settings).until(),
        remote=sync.summary(instance),
        reviews=[
            InReview(
                cycle=c["id"],
                branch=c["review"]["branch"],
                title=c["reason"],
                since=c["finished"],
                reasons=summary.reasons(c["gate"]),
                proof=proof_line(c["gate"]) or None,
                url=c["review"].get("url"),
            )
            for c in reviews.waiting(instance)
        ],
        questions=questions.waiting(instance),
        last_cycle=cycles.as_attempt(last) if last else None,
        last_proof=proof_line(last["gate"]) or None
        if last and "merge" in last and "gate" in last
        else None,
        tests=_tests(instance),
        tokens_today=calls.spent_today(instance.private),
        tokens_per_day=settings["budget"]["tokens_per_day"],
        cost_today=prices.spent_today(instance.private) if settings["prices"] else None,
        cost_per_day=settings["budget"].get("cost_per_day"),
        scorecard=card,
        fitness=fitness_of(instance, card, not_done),
        demand=[_entry(item, parked) for item in items],
        notes=list(_notes(instance, last)),
    )


def _tests(instance: Instance) -> str:
    found = failing_tests.summary(instance)
    if not failing_tests.latest(instance) or failing_tests.is_current(instance):
        return found
    if failing_tests.last_tested(instance):
        return f"unknown: it has not looked since {instance.main} moved. `eeebot local-ci` does."
    return f"{found} (not run on this commit yet)"


def _parked(instance: Instance) -> Iterator[tuple[str, str]]:
    repository = instance.repository
    for each in flight.parked(instance.private):
        cycle = each.cycle()
        changes = repository.changes(cycle["gate"]["base"], cycle["gate"]["tree"])
        obstacle = branches.obstacle(repository, instance.main, changes)
        obstacle = obstacle or sync.trouble(instance) or reviews.why_full(instance)
        why = f"but {obstacle}" if obstacle else "and goes on with the next cycle"
        state = "is to be rejected" if each.rejection() else "passed the gate"
        yield cycle["demand"]["id"], f"{cycle['id']} {state}, {why}"


def _entry(item: queue.Item, parked: dict[str, str]) -> QueueEntry:
    demand, standing = item
    latest = [f"{a['cycle']} {a['outcome']}: {a['reason']}" for a in standing["attempts"][-1:]]
    return QueueEntry(
        id=demand["id"],
        kind=demand["kind"],
        title=demand["title"],
        status=standing["status"],
        why=parked.get(demand["id"]) or standing.get("held") or next(iter(latest), None),
        rest_until=standing.get("rest_until"),
        url=demand.get("url"),
    )


def _notes(instance: Instance, last: Cycle | None) -> Iterator[str]:
    for name in SCHEMA_OF:
        file = instance.root / name
        on_disk = file.read_bytes() if file.is_file() else b""
        committed = instance.repository.read_path(instance.tip(), name) or b""
        if on_disk.splitlines() != committed.splitlines():
            yield f"{name} differs from {instance.main}'s, and only what is committed there counts"
    for file in sorted(instance.store.folder.glob("*.yaml")):
        committed = (
            instance.repository.read_path(instance.store.snapshot().commit, file.name) or b""
        )
        if file.read_bytes().splitlines() != committed.splitlines():
            yield (
                f"{FOLDER}/{file.name} has an edit that counts only once it is committed; "
                "read `git diff` there first, as the loop may have changed the record since"
            )
    for each in promotions.waiting(instance.store.snapshot()):
        from eeebot.selfpatch.promoting import PASSES_NEEDED  # Slow to import.

        passes = f"has passed {each['passes']} of {PASSES_NEEDED} verifications"
        ready = f"is verified, and waits for `eeebot promote {each['cycle']}`"
        yield f"the candidate {each['cycle']} {ready if each['status'] == 'verified' else passes}"
    yield from issues.held(instance)
    yield from _overrides(instance)
    yield from map(str, readiness.stale_locks(instance.repository, instance.main))
    if last:
        yield from (f"in {last['id']}, {each}" for each in calls.fallbacks(last["model_calls"]))
        if last["sandbox"] == "none":
            yield f"{last['id']} ran without a sandbox (EEEBOT_SANDBOX=none)"


def _overrides(instance: Instance) -> Iterator[str]:
    state, oldest = instance.store.snapshot(), clock.stamp(clock.now() - cycles.KEPT)[:10]
    for name in state.names("overrides"):
        if name >= oldest and name.endswith(".yaml"):
            each = state.read_known(Typed[Override](f"overrides/{name}"))
            who, when = each["by"].partition(" <")[0], clock.readable(each["at"])
            yield f"{who} overrode the gate on {when} ({each['problem']}): {each['reason']}"
