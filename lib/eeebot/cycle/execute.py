"""Stage 4: one bounded model run on a copy of main's tip, committed on the cycle's own branch."""

import re
from pathlib import Path

from eeebot.agent import briefing, guidance, toolbox, transcripts
from eeebot.agent.executor import Executor
from eeebot.agent.session import Session
from eeebot.agent.workspace import Workspace
from eeebot.base import locks
from eeebot.base.progress import Progress
from eeebot.base.text import count, one_line
from eeebot.checks.running import Checks
from eeebot.cycle import refusals
from eeebot.cycle.step import Step, ending, stage
from eeebot.gate.judge import judge, leak_in
from eeebot.gate.verdicts import headline, request_for
from eeebot.git import messages
from eeebot.githooks import hooks
from eeebot.llm.failures import OutageError, RefusedError, WrongSettingError
from eeebot.llm.gateway import Model
from eeebot.selfpatch import harness
from eeebot.state import cycles
from eeebot.state.flight import Flight
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle, Execution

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

    work = _commit(code, cycle, session)
    if leak := leak_in(code.repository, session.base, session.tree):
        return ending("blocked", headline(leak), {"executor": work, "gate": leak})
    if work["ending"] == "gave_up":
        return ending("declined", work.get("summary", "no reason given"), {"executor": work})
    how = f"{_ENDINGS[work['ending']]} after {count(work['steps'], 'step')}"
    if files := work.get("files"):
        changed = ", ".join(files) if len(files) <= 3 else count(len(files), "file")
        return Step(f"{how}; changed {changed}", {"executor": work})
    # With too few tokens left to begin, the demand has not had its turn.
    starved = work["ending"] == "out_of_tokens" and not work["steps"]
    reason = f"the executor {how} and changed nothing"
    return ending("interrupted" if starved else "no_change", reason, {"executor": work})


def _new_session(instance: Instance, code: Instance, cycle: Cycle) -> Session:
    base = code.tip()
    sections = briefing.for_executor(instance, code, base, cycle["demand"], cycle["proposal"])
    advice = guidance.for_task(code, base, cycle["demand"])
    sections[1:1] = advice.sections
    return Session(
        base=base,
        tree=code.repository.commit_info(base).tree,
        task=sections[0],
        given=advice.given,
        messages=[toolbox.prompt("executor"), {"role": "user", "content": "\n\n".join(sections)}],
    )


def _work(
    instance: Instance, code: Instance, flight: Flight, session: Session, transcript: Path
) -> None:
    repository, base, demand = code.repository, session.base, flight.cycle()["demand"]
    settings, own = code.settings(), instance.settings()
    proposing = sum(call["seconds"] for call in flight.calls.read() if call["role"] == "proposer")
    with (
        Progress("execute", "preparing") as progress,
        # If `gate.prepare` fails, that may be the very thing to mend.
        Checks(code).prepared(session.tree) as (scratch, _),
    ):
        Executor(
            Model("executor", own, instance.private, flight.calls),
            Workspace(repository, base, scratch, settings),
            lambda tree: judge(code, request_for(demand, base, tree)),
            session,
            base_tree=repository.commit_info(base).tree,
            most_steps=own["budget"]["steps_per_cycle"],
            most_seconds=own["budget"]["minutes_per_cycle"] * 60 - proposing,
        ).work(transcript, progress)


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
    changes = repository.changes(session.base, session.tree)
    if changes and not leak_in(repository, session.base, session.tree):  # A branch may be pushed.
        message = messages.compose(
            cycles.title(cycle | {"executor": work}),
            {"Model:": summary},
            cycle=cycle["id"],
            demand=cycle["demand"]["id"],
        )
        work["commit"] = repository.add_commit(session.tree, [session.base], message)
        work["files"] = list(changes)
        if "harness_files" in cycle["demand"]:
            return work  # It can never reach the instance's main.
        hooks.note(repository, cycle | {"executor": work})
        branch = f"cycle/{cycle['id']}"
        with locks.hold(code.private, "state"):
            repository.swap(branch, repository.tip(branch), work["commit"])
    return work
