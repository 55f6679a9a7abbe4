"""The job `reflect`: findings and recommendations from the transcripts that nobody has read."""

import json
from collections.abc import Sequence
from functools import partial
from typing import Any

from eeebot.agent import transcripts
from eeebot.agent.toolbox import Parameter, Tool, ToolError
from eeebot.agent.transcripts import Step
from eeebot.base.text import clip, count, fenced, one_line
from eeebot.llm.failures import ContextFullError, RefusedError, WrongSettingError
from eeebot.night import backlog, reflections, shift
from eeebot.night.reflections import Finding, Reflection
from eeebot.state import cycles, runs
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle

MAX_TRANSCRIPTS = 3
MAX_SMOOTH_STEPS = 8
CHARACTERS = 12_000
_LEAST_PER_STEP = 250

NOTE = Tool(
    "note",
    "Record one finding.",
    [
        Parameter("step", "The number of the step that shows it.", "integer"),
        Parameter("finding", "What happened and why, in one sentence."),
        Parameter("recommendation", "What to do next time, in one sentence."),
    ],
)


@shift.job("reflect")
def run(instance: Instance, this: shift.Shift) -> str:
    read: dict[str, Reflection] = {}
    refused: dict[str, RefusedError] = {}
    waiting, damaged = _waiting(instance), []
    smooth = [cycle for cycle in waiting if _went_smoothly(instance, cycle)]
    for cycle in smooth:
        transcripts.mark(instance.private, cycle["id"], "reflected")
        waiting.remove(cycle)
    try:
        for cycle in waiting:
            if MAX_TRANSCRIPTS in (len(read), len(refused)):
                break
            if steps := backlog.steps_of(instance, cycle):
                try:
                    read[cycle["id"]] = _reflect(this, cycle, steps)
                except WrongSettingError:
                    raise
                except RefusedError as error:
                    refused[cycle["id"]] = error
            else:
                damaged += [cycle["id"]] if steps is None else []
                transcripts.mark(instance.private, cycle["id"], "reflected")
    finally:  # An outage keeps those that were read, and leaves the rest for the next run.
        if read:
            _commit(instance, this, read)
    for name, refusal in refused.items():
        if not read:
            raise refusal
        # Others were taken, so the fault is in this one, as when it trips a content filter.
        transcripts.mark(instance.private, name, "reflected")
    notes = [this.summary] if this.summary else []
    if smooth:
        notes.append(f"{count(len(smooth), 'cycle')} went smoothly")
    notes = notes or ["no new transcript"]
    if left := len(backlog.unread(instance, "reflected")):
        notes.append(f"{left} more to read")
    notes += (f"left out {name}: {refusal.cause}" for name, refusal in refused.items())
    return "; ".join([*notes, *(f"the transcript of {name} is damaged" for name in damaged)])


def briefing(cycle: Cycle, steps: Sequence[Step], characters: int) -> str:
    title, evidence = cycle["demand"]["title"], cycle["demand"]["evidence"]
    repeats_title = one_line(evidence, 400).startswith(title.removesuffix("…"))
    asked = evidence if repeats_title else f"{title}\n{evidence}"
    task = clip(asked, characters // 10)
    ending = f"{cycle['outcome']}: {cycle['reason']}"
    share = characters * 8 // 10 // len(steps)
    return "\n\n".join(
        [
            f"## Task\n{fenced(task)}",
            *(f"## Step {step.number}\n{fenced(_told(step, share))}" for step in steps),
            f"## Outcome\n{fenced(ending)}",
        ]
    )


def that_fit(steps: Sequence[Step], characters: int) -> list[Step]:
    """Of a very long run, how it began and, at more length, how it ended."""
    most = characters // _LEAST_PER_STEP
    return [*steps] if len(steps) <= most else [*steps[: most // 4], *steps[-(most * 3 // 4) :]]


def _waiting(instance: Instance) -> list[Cycle]:
    if not (unread := backlog.unread(instance, "reflected")):
        return []
    # A kill can fall between a commit and its marks.
    for earlier in runs.of_job(instance.store.snapshot(), "reflect"):
        for cycle in {each["id"] for each in unread} & {*earlier.get("read", [])}:
            transcripts.mark(instance.private, cycle, "reflected")
    return backlog.unread(instance, "reflected")


def _went_smoothly(instance: Instance, cycle: Cycle) -> bool:
    """Finished in a few steps, with no slip and no repair. There is nothing to learn from that."""
    if cycle["outcome"] not in cycles.PASSED or "executor" not in cycle:
        return False
    work = cycle["executor"]
    if work["ending"] != "finished" or work["repairs"] or work["steps"] > MAX_SMOOTH_STEPS:
        return False
    try:
        session = transcripts.read(instance.private, cycle["id"])
    except transcripts.DamagedError:
        return False
    return session is not None and not session.slips


def _reflect(this: shift.Shift, cycle: Cycle, steps: Sequence[Step]) -> Reflection:
    def ask(characters: int) -> list[Finding]:
        shown = that_fit(steps, characters)
        text = briefing(cycle, shown, characters)
        return this.consult("reflector", text, [NOTE], partial(_finding, shown))

    try:
        findings = ask(CHARACTERS)
    except ContextFullError:
        findings = ask(CHARACTERS // 3)
    return Reflection(
        cycle=cycle["id"],
        finished=cycle["finished"],
        outcome=cycle["outcome"],
        task=cycle["demand"]["title"],
        findings=list({each["finding"]: each for each in findings}.values()),
    )


def _finding(shown: Sequence[Step], _: str, arguments: dict[str, Any]) -> Finding:
    step = next((each for each in shown if each.number == arguments["step"]), None)
    if step is None:
        raise ToolError(f"There is no step {arguments['step']}. Cite one that is shown.")
    finding, advice = (one_line(arguments[k], 300) for k in ("finding", "recommendation"))
    if not (finding and advice):
        raise ToolError("Give both a finding and a recommendation.")
    observed = one_line(_told(step, 240), 300)
    return Finding(step=step.number, observed=observed, finding=finding, recommendation=advice)


def _told(step: Step, characters: int) -> str:
    """What was called and what came back. Secrets go before the cutting, which could split one."""
    if not step.actions:
        return clip(f"It called no tool, and said: {step.said}", characters)
    share = max(characters // len(step.actions), 120)
    lines = []
    for call, answer in step.actions:
        asked = f"{call.name} {json.dumps(call.arguments, ensure_ascii=False)}"
        asked = one_line(asked, share // 2)
        lines.append(f"{asked}\n-> {clip(answer, share - len(asked))}")
    return clip("\n".join(lines), characters + 40)


def _commit(instance: Instance, this: shift.Shift, read: dict[str, Reflection]) -> None:
    found = [each for each in read.values() if each["findings"]]
    findings = sum(len(each["findings"]) for each in found)
    this.commit(
        f"{count(findings, 'finding')} in {count(len(read), 'transcript')}",
        lambda edit: reflections.put(edit, found),
        {"Read:": ", ".join(read)},
        read=list(read),
    )
    for cycle in read:
        transcripts.mark(instance.private, cycle, "reflected")
