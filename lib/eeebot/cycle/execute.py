"""Stage 4: one bounded model run on a copy of main's tip, committed on the cycle's own branch."""

import re
from functools import partial
from pathlib import Path

from eeebot.agent import briefing, guidance, reviewer, toolbox, transcripts
from eeebot.agent.executor import Executor
from eeebot.agent.session import Session
from eeebot.agent.workspace import Workspace
from eeebot.base import locks
from eeebot.base.progress import Progress
from eeebot.base.text import count, fenced, one_line
from eeebot.checks.running import Checks
from eeebot.cycle import earlier_work, objections, refusals
from eeebot.cycle.step import Step, ending, stage
from eeebot.gate.judge import judge, leak_in
from eeebot.gate.verdicts import headline, request_for
from eeebot.git import diff, messages
from eeebot.githooks import hooks
from eeebot.llm import calls, prices
from eeebot.llm.failures import OutageError, RefusedError, WrongSettingError
from eeebot.llm.gateway import Model
from eeebot.selfpatch import harness
from eeebot.state import cycles
from eeebot.state.flight import Flight
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle, Demand, Execution, Outcome, Verdict

_ENDINGS = {
    "finished": "finished",
    "gave_up": "gave up",
    "gate_stayed_red": "could not satisfy the gate",
    "not_acting": "talked without acting",
    "repeating": "kept repeating one call",
    "unusable_replies": "kept giving unusable replies",
    "out_of_steps": "ran out of steps",
    "out_of_time": "ran out of time",
    "out_of_tokens": "ran out of tokens",
    "context_full": "filled its context",
}


@stage("execute")
def run(instance: Instance, flight: Flight) -> Step:
    with harness.code_for(instance, flight.cycle()["demand"]) as code:
        return _execute(instance, code, flight)


def _execute(instance: Instance, code: Instance, flight: Flight) -> Step:
    cycle = flight.cycle()
    transcript = transcripts.path_of(instance.private, cycle["id"])
    try:
        saved = transcripts.read(instance.private, cycle["id"])
    except transcripts.DamagedError as error:
        transcripts.remove(instance.private, cycle["id"])
        return ending("interrupted", error.cause)
    session = saved or _new_session(instance, code, cycle)
    try:
        _work(instance, code, flight, session, transcript)
    except (OutageError, RefusedError) as error:
        is_first_call = "by_rule" in cycle["proposal"] and not session.steps
        if isinstance(error, RefusedError) and is_first_call:
            refusals.require_about_the_demand(instance, flight, "executor", error)
        if isinstance(error, WrongSettingError):
            raise
        session.ending = "gateway_failed"
        output = Cycle(executor=_commit(code, cycle, session))
        if isinstance(error, RefusedError):
            return ending("error", error.cause, output)
        return ending("unavailable", f"the gateway is down: {error}", output)

    is_whole = _is_whole(code, cycle["demand"], session)
    if is_whole and _has_reviewer(instance):
        verdict = _judge(instance, code, flight, session, session.tree)
        if verdict["result"] == "red":  # On a main that has moved it may yet pass the gate.
            session.objections[session.tree] = "the reviewer was not asked, since the gate was red"
        session.save(transcript)
    work = _commit(code, cycle, session)
    if leak := leak_in(code.repository, session.base, session.tree):
        return ending("blocked", headline(leak), {"executor": work, "gate": leak})
    if work["ending"] == "gave_up":
        return _given_up(work)
    how = f"{_ENDINGS[work['ending']]} after {count(work['steps'], 'step')}"
    files = work.get("files", [])
    if is_whole:
        changed = ", ".join(files) if len(files) <= 3 else count(len(files), "file")
        return Step(f"{how}; changed {changed}", {"executor": work})
    # With too few tokens left to begin, the demand has not had its turn.
    starved = work["ending"] == "out_of_tokens" and not work["steps"]
    left = "; its unfinished work is kept for the next attempt" if files else " and changed nothing"
    outcome: Outcome = "interrupted" if starved else "no_change"
    return ending(outcome, f"the executor {how}{left}", {"executor": work})


def _given_up(work: Execution) -> Step:
    step = ending("declined", work.get("summary", "no reason given"), {"executor": work})
    asks = f" It asks: {work['question']} See `eeebot answer`." if "question" in work else ""
    return step._replace(line=f"gave up: {step.line}{asks}")


def _is_whole(code: Instance, demand: Demand, session: Session) -> bool:
    """Whether there is work for the gate: it was handed in, or the demand's check says so."""
    if session.ending == "gave_up" or not _changes(code, session):
        return False
    if session.ending in ("finished", "gate_stayed_red") or session.tree == session.red_tree:
        return True
    session.summary = session.remaining = ""  # If it has any, they are about an earlier tree.
    if not demand.get("check"):
        return False
    verdict = judge(code, request_for(demand, session.base, session.tree))
    return "proof" in verdict and verdict["proof"]["kind"] in ("check", "objective")


def _new_session(instance: Instance, code: Instance, cycle: Cycle) -> Session:
    base, demand = code.tip(), cycle["demand"]
    start = earlier_work.start(instance, code.repository, base, demand)
    task, *files = briefing.for_executor(
        instance, code, base, demand, cycle["proposal"], start.tree
    )
    task = "\n\n".join([task, *start.sections])
    advice = guidance.for_task(code, base, demand)
    request = "\n\n".join([task, *advice.sections, *files])
    return Session(
        base=base,
        tree=start.tree,
        task=task,
        given=advice.given,
        continues=start.continues,
        revised_tree=start.tree if "revises" in demand else None,
        messages=[toolbox.prompt("executor"), {"role": "user", "content": request}],
    )


def _work(
    instance: Instance, code: Instance, flight: Flight, session: Session, transcript: Path
) -> None:
    repository, base, own = code.repository, session.base, instance.settings()
    proposing = sum(call["seconds"] for call in flight.calls.read() if call["role"] == "proposer")
    with (
        Progress("execute", "preparing") as progress,
        # If `gate.prepare` fails, that may be the very thing to mend.
        Checks(code).prepared(session.tree) as (scratch, _),
    ):
        space = Workspace(repository, base, scratch, code.settings())
        space.head, space.is_priority = base, flight.cycle()["demand"]["kind"] == "priority"
        Executor(
            Model("executor", own, instance.private, flight.calls),
            space,
            partial(_judge, instance, code, flight, session),
            session,
            base_tree=session.revised_tree or repository.commit_info(base).tree,
            most_steps=own["budget"]["steps_per_cycle"],
            most_seconds=own["budget"]["minutes_per_cycle"] * 60 - proposing,
            calls_left=partial(_calls_left, instance, flight),
        ).work(transcript, progress)


def _judge(
    instance: Instance, code: Instance, flight: Flight, session: Session, tree: str
) -> Verdict:
    """The gate's verdict, and the reviewer's word if there is one. Each tree is reviewed once."""
    demand, settings = flight.cycle()["demand"], instance.settings()
    verdict = judge(code, request_for(demand, session.base, tree))
    if _has_reviewer(instance) and verdict["result"] != "red" and tree not in session.objections:
        task = briefing.task_of(instance, demand)
        if session.remaining:
            task += f"\nThis change is one step. Left for later:\n{fenced(session.remaining)}"
        session.objections[tree] = reviewer.objection(
            Model("reviewer", settings, instance.private, flight.calls),
            task,
            diff.patch(code.repository, session.base, tree),
            settings["budget"]["seconds_per_call"],
        )
    return objections.held(verdict, session.objections.get(tree))


def _has_reviewer(instance: Instance) -> bool:
    return bool(instance.settings()["models"].get("reviewer", "").strip())


def _calls_left(instance: Instance, flight: Flight) -> float:
    """How many more calls like the executor's last the budgets will pay for."""
    settings, made = instance.settings(), flight.calls.read()
    budget, last = settings["budget"], [c for c in made if c["role"] == "executor"][-1:]
    tokens = min(
        budget["tokens_per_cycle"] - calls.tokens(made),
        budget["tokens_per_day"] - calls.spent_today(instance.private),
    )
    left = tokens / max(calls.tokens(last), 1)
    price = prices.cost(last, settings["prices"])
    if price and "cost_per_day" in budget:
        return min(left, (budget["cost_per_day"] - prices.spent_today(instance.private)) / price)
    return left


def _changes(code: Instance, session: Session) -> list[str]:
    if session.tree == session.revised_tree:
        return []
    return list(code.repository.changes(session.base, session.tree))


def _title(summary: str) -> str | None:
    """Its first line or sentence, unless that is as empty as "Done"."""
    first = re.split(r"\n|(?<=[^.\s]{2}\.) (?=[A-Z])", summary.strip())[0].strip().removesuffix(".")
    return one_line(first, 80) if " " in first else None


def _commit(code: Instance, cycle: Cycle, session: Session) -> Execution:
    assert session.ending
    repository = code.repository
    work = Execution(
        ending=session.ending, steps=session.steps, repairs=session.repairs, base=session.base
    )
    if session.given:
        work["given"] = session.given
    if summary := one_line(session.summary, 500):
        work["summary"] = summary
    if session.ending != "gave_up" and (title := _title(session.summary)):
        work["title"] = title
    if remaining := one_line(session.remaining, 2000):
        work["remaining"] = remaining
    if question := one_line(session.question, 1000):
        work["question"] = question
    if session.continues:
        work["continues"] = session.continues
    if objection := session.objections.get(session.tree):
        work["objection"] = objection
    changes = _changes(code, session)
    if changes and not leak_in(repository, session.base, session.tree):  # A branch may be pushed.
        message = messages.compose(
            cycles.title(cycle | {"executor": work}),
            {"Model:": summary},
            cycle=cycle["id"],
            demand=cycle["demand"]["id"],
        )
        work["commit"] = repository.add_commit(session.tree, [session.base], message)
        work["files"] = changes
        if "harness_files" in cycle["demand"]:
            return work  # It can never reach the instance's main.
        hooks.note(repository, cycle | {"executor": work})
        branch = f"cycle/{cycle['id']}"
        with locks.hold(code.private, "state"):
            repository.swap(branch, repository.tip(branch), work["commit"])
    return work
