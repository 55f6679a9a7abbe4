"""Stage 1: open a cycle on the most trusted demand, or say why there is none. No model."""

from collections.abc import Sequence
from contextlib import suppress

from eeebot.base import clock
from eeebot.base.progress import Progress
from eeebot.base.text import count
from eeebot.checks import bisection, project
from eeebot.checks.running import Checks
from eeebot.demand import findings, queue
from eeebot.fitness import targets
from eeebot.forge import stages as forge
from eeebot.git import branches, readiness
from eeebot.landing import decisions, landings, manual_reverts, reverts, reviews, revisions, sync
from eeebot.llm import calls, prices
from eeebot.llm.backoff import Backoff
from eeebot.runners.sandbox import Sandbox
from eeebot.selfpatch import harness
from eeebot.settings import approvals, host
from eeebot.settings.instance import model_for
from eeebot.state import flight, idle
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle, Demand


def run(instance: Instance) -> str:
    instance.store.repair()
    flight.salvage(instance.private)
    seen = idle.inputs(instance.root, instance.private, instance.main)
    obstacle = sync.catch_up(instance)
    news = _notice_what_people_did(instance)
    line = (
        _resume(instance)
        or _wait_for_people(instance, obstacle)
        or _resume_parked(instance, obstacle)
        or _revise(instance)
        or _wait_for_reviews(instance)
        or idle.still(instance.private, has_fetched=True)
        or _begin(instance, seen)
    )
    return f"\n{'':10}".join([*news, line])


def _notice_what_people_did(instance: Instance) -> list[str]:
    # The forge first, since it knows why a branch has gone.
    news = [*forge.poll(instance), *decisions.notice(instance)]
    news += manual_reverts.notice(instance)
    if remote := instance.remote:
        news += [f"{remote.down}, so this host works alone"] if remote.down else []
        news += landings.note_unrecorded(instance)
    return news


def _resume(instance: Instance) -> str | None:
    interrupted = flight.current(instance.private)
    return f"resuming {interrupted.cycle()['id']}" if interrupted else None


def _wait_for_people(instance: Instance, obstacle: str | None) -> str | None:
    if pause := instance.record().get("paused"):
        since = clock.readable(pause["since"])
        return f"paused since {since}. `eeebot resume` lets cycles run again."
    if obstacle and not (instance.remote and instance.remote.down):
        return f"waiting: {obstacle}."  # Work on a main that is known to be old would be wasted.
    return None


def _resume_parked(instance: Instance, obstacle: str | None) -> str | None:
    if obstacle:
        return None
    _unpark(instance)
    return _resume(instance)


def _revise(instance: Instance) -> str | None:
    """Work in review is revised before any other begins, and however many reviews wait."""
    if not (demand := revisions.next_demand(instance)):
        return None
    if waiting := _wait_for_the_model(instance):
        return waiting
    _open(instance, [demand], clock.stamp(), instance.tip())
    return demand["title"]


def _wait_for_reviews(instance: Instance) -> str | None:
    full = reviews.why_full(instance, also=len(flight.parked(instance.private)))
    return f"waiting: {full}. `eeebot status` lists them." if full else None


def _wait_for_the_model(instance: Instance) -> str | None:
    settings = instance.settings()
    if until := Backoff(instance.private, settings).until():
        return f"waiting: the gateway was down. The next try is after {clock.readable(until)}."
    limit = settings["budget"]["tokens_per_day"]
    if calls.spent_today(instance.private) >= limit:
        return f"waiting: today's budget of {count(limit, 'token')} is spent, until 00:00 UTC."
    if prices.is_spent(instance.private, settings):
        money = prices.in_words(settings["budget"]["cost_per_day"])
        return f"waiting: today's budget.cost_per_day of {money} is spent, until 00:00 UTC."
    return None


def _begin(instance: Instance, seen: idle.Inputs) -> str:
    targets.require_valid()
    started, tip = clock.stamp(), instance.tip()
    presented = queue.to_present(instance)
    reverting = reverts.open_for_regression(instance)
    if reverting or not presented:
        return reverting or _go_idle(instance, seen)
    if waiting := _wait_for_the_model(instance):
        return waiting
    _open(instance, bisection.traced(instance, presented), started, tip)
    first = presented[0]
    others = f", and {len(presented) - 1} more" if len(presented) > 1 else ""
    return f"{first['kind']}: {first['title']}{others}"


def _open(instance: Instance, presented: list[Demand], started: str, tip: str) -> None:
    # Whatever would stop a later stage stops the cycle here, before anything is spent.
    sandbox = Sandbox(instance.repository)
    sandbox.require()
    sandbox.require_tools(tip, instance.settings(tip)["gate"])
    readiness.require(instance.repository)
    approvals.require_unmoved(path for each in presented for path in each.get("harness_files", []))
    if any("harness_files" in demand for demand in presented):
        harness.open_repository().close()
    host.gateway_url()
    host.api_key()
    for role in ("proposer", "executor"):
        model_for(instance.settings(), role)
    with Progress("demand", "running the project's checks"):
        project.require_runnable(Checks(instance), tip)
    output = flight.opening() | Cycle(
        started=started,
        presented=presented,
        demand=presented[0],  # Until the proposer picks.
    )
    flight.begin(instance.private, output, tip)


def _unpark(instance: Instance) -> None:
    repository = instance.repository
    for parked in flight.parked(instance.private):
        demand, work = parked.cycle()["demand"], parked.cycle()["executor"]
        is_full = "revises" not in demand and reviews.why_full(instance)
        if is_full or forge.is_unconfirmed(instance, demand):
            continue
        changes = repository.changes(work["base"], work["commit"])
        moved_on = any(repository.entry(instance.tip(), p) != c.old for p, c in changes.items())
        if moved_on or not branches.obstacle(repository, instance.main, changes):
            flight.unpark(instance.private, parked)
            return


def _go_idle(instance: Instance, seen: idle.Inputs) -> str:
    standings = [item.standing for item in queue.everything(instance)]
    statuses = [standing["status"] for standing in standings]
    line = _why_idle(statuses) + forge.how_to_ask(instance) + findings.how_to_find_work(instance)
    has_just_woken = "open" in statuses
    has_a_forge = "forge" in instance.settings()  # The note cannot see its issues.
    if not (has_just_woken or has_a_forge or flight.parked(instance.private)):
        rests = (standing["rest_until"] for standing in standings if "rest_until" in standing)
        with suppress(OSError):  # On a full disk the next cycle just looks again.
            idle.note(instance.private, seen, line, rests, has_remote=bool(instance.remote))
    return line


def _why_idle(statuses: Sequence[str]) -> str:
    if held := [f"{statuses.count(s)} {s}" for s in ("resting", "waiting") if s in statuses]:
        return f"idle: no demand is awake ({', '.join(held)}). `eeebot status` says why."
    return 'idle: no demand. Give it work with `eeebot ask "…"`, or commit a failing test.'
