"""The job `strategize`: reviews the loop's record, and raises hypotheses when that has news."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

from eeebot.agent.dialogue import Shown
from eeebot.agent.toolbox import Parameter, Tool, ToolError
from eeebot.base import clock
from eeebot.base.errors import EeebotError
from eeebot.base.paths import is_within
from eeebot.base.text import clip, count, digest, fenced, one_line
from eeebot.fitness import hypotheses, metrics, scorecard, tech_tree
from eeebot.fitness.hypotheses import Idea
from eeebot.llm.calls import tokens
from eeebot.night import shift
from eeebot.runners import table
from eeebot.state import findings, lessons, runs
from eeebot.state.history import History
from eeebot.state.instance import Instance
from eeebot.state.matching import is_same
from eeebot.state.records import Cycle, Figure
from eeebot.state.standings import NEUTRAL
from eeebot.state.store import Edit

JOB = "strategize"
MAX_UNREADABLE = 1
MAX_WAITING = 6
MAX_CYCLES, MAX_FILES, MAX_HYPOTHESES, MAX_LESSONS = 15, 35, 10, 4
MAX_FINDINGS = 12
LINES_PER_READ, CHARACTERS_PER_READ = 150, 6000
_PREAMBLE = re.compile(r"""#!|(import|from|package|use)\b|["']use strict""")

READ = Tool(
    "read_file",
    "Read part of a file on main.",
    [Parameter("path"), Parameter("line", "The first line to show.", "integer", False)],
)
SUGGEST = Tool(
    "suggest",
    "Suggest one change.",
    [
        Parameter("title", "The change, as an instruction that names the file. One line."),
        Parameter("lever", "The lever that it should move, exactly as listed."),
        Parameter("reason", "What the evidence shows, and what to build. Up to three sentences."),
        Parameter("evidence", "The ids of cycles and the paths of files that show it.", "array"),
        Parameter("goal", "The number of the goal that it serves, if any.", "integer", False),
    ],
)


@shift.job(JOB)
def run(instance: Instance, this: shift.Shift) -> str:
    state, now = instance.store.snapshot(), clock.now()
    sections, unreadable = _inputs(instance)
    if len(unreadable) > MAX_UNREADABLE:
        return f"declined: too little to go on ({'; '.join(unreadable)})"
    if not (sections.get("goals") or sections.get("cycles") or sections.get("survey")):
        why = unreadable[0] if unreadable else "no cycle yet"
        return f"declined: {why}, and no `charter` or `vectors` in eeebot.yaml to work towards"
    fingerprint = _fingerprint(instance)
    earlier = [each for each in runs.of_job(state, JOB) if "read" in each]
    if earlier and earlier[-1]["read"] == [fingerprint]:
        return "nothing has changed since its last review"
    waiting = sum(hypotheses.is_open(each, now) for each in hypotheses.read(state).values())
    if waiting >= MAX_WAITING:
        return f"{waiting} hypotheses wait for a cycle already"

    unknown = [f"Not known: {each}." for each in unreadable]
    briefing = "\n\n".join(filter(None, [*sections.values(), *_background(instance), *unknown]))
    trial = Edit(instance.repository, instance.cache, state.commit)  # Never committed.
    take = partial(_take, instance, trial)
    ideas: list[Idea] = this.consult("strategist", briefing, [SUGGEST, READ], take)
    summary = {0: "no hypothesis", 1: "1 hypothesis"}.get(len(ideas), f"{len(ideas)} hypotheses")
    titles = [f"{idea.title} ({idea.lever})" for idea in ideas]
    line = this.commit(
        f"raised {summary}",
        partial(_raise, instance, ideas),
        {"Raised:": "; ".join(titles)},
        [fingerprint],
    )
    return "\n  ".join([line, *titles])


def _inputs(instance: Instance) -> tuple[dict[str, str], list[str]]:
    """The sections that can be read, and why the others cannot."""
    readers: dict[str, Callable[[Instance], str]] = {
        "goals": _goals,
        "scorecard": _levers,
        "tech tree": _directions,
        "survey": _survey,
        "cycles": _cycles,
    }
    sections, unreadable = {}, []
    for name, reader in readers.items():
        try:
            sections[name] = reader(instance)
        except EeebotError as error:
            unreadable.append(f"unreadable {name}: {one_line(error.cause)}")
    return sections, unreadable


def _fingerprint(instance: Instance) -> str:
    """Of the work, commits and verdicts so far. Not of the scorecard, which mere time moves."""
    known = hypotheses.read(instance.store.snapshot()).values()
    judged = [each["ended"] for each in known if each["status"] in ("supported", "refuted")]
    worked = []
    with suppress(EeebotError):
        worked = [(cycle["id"], cycle["outcome"]) for cycle in _recent(instance)]
    survey = instance.repository.entry(instance.store.snapshot().commit, findings.FILE)
    return digest(instance.tip(), worked, max(judged, default=""), *([survey.id] if survey else []))


def _recent(instance: Instance) -> list[Cycle]:
    told = (each for each in History(instance).newest_first() if each["outcome"] not in NEUTRAL)
    return list(islice(told, MAX_CYCLES))


def _goals(instance: Instance) -> str:
    settings = instance.settings()
    lines = [clip(settings["charter"].strip(), 1000)] if "charter" in settings else []
    lines += (f"{n}. {one_line(vector)}" for n, vector in enumerate(settings["vectors"][:8], 1))
    return _section("Goals, most important first", lines, is_data=False)


def _levers(instance: Instance) -> str:
    card = instance.store.snapshot().read(scorecard.FILE)
    sections = card["sections"] if card else {}
    figures = {f"{part}.{name}": f for part in sections for name, f in sections[part].items()}
    lines, unknown = [], Figure(value=None, before=None)
    for lever, metric in metrics.levers(instance.store.snapshot()).items():
        figure = figures.get(lever, unknown)
        value, before = figure["value"], figure["before"]
        told = "not measured" if value is None else str(value)
        told += "" if before is None else f", the week before {before}"
        lines.append(f"{lever}: {told}; {metric.better} is better. {metric.meaning}")
    sample = count(int(figures.get("loop.cycles", unknown)["value"] or 0), "cycle")
    return _section(f"Levers, over the last 7 days and {sample}", lines, is_data=False)


def _directions(instance: Instance) -> str:
    """A gain of nothing is left out, since a lever that is not measured has one too."""
    tree, now = tech_tree.read(instance.store.snapshot()), clock.stamp()
    lines = []
    for each in tree["directions"][:10]:
        if each.get("rest_until", "") > now:
            lines.append(f"{each['lever']}: stalled")
        elif gain := round(sum(each.get("gains", [])), 2):
            lines.append(f"{each['lever']}: {abs(gain):.0%} {'better' if gain > 0 else 'worse'}")
    return _section("What recent work did to the levers that it aimed at", lines, is_data=False)


def _survey(instance: Instance) -> str:
    state = instance.store.snapshot()
    if not (record := findings.read(state)):
        return ""
    lines = [findings.headline(record)]
    for each in record["findings"][:MAX_FINDINGS]:
        lines.append(f"{each['target'].get('path', 'objective')} | {one_line(each['title'], 100)}")
    for name, series in findings.objectives(state).items():
        values = ", ".join(f"{r['value']:.4g} on {r['at'][:10]}" for r in series["results"][-5:])
        lines.append(f"The objective {name}, as measured after a change or by a survey: {values}")
        for tried in series.get("tried", [])[-3:]:
            lines.append(f"  Tried before the last survey, {tried['outcome']}: {tried['summary']}")
    return _section("The survey's findings, which are in hand already", lines)


def _cycles(instance: Instance) -> str:
    lines = []
    for cycle in _recent(instance):
        steps = cycle["executor"]["steps"] if "executor" in cycle else 0
        lines.append(
            f"{cycle['id']} | {one_line(cycle['demand']['title'], 90)} | {cycle['outcome']}: "
            f"{one_line(cycle['reason'], 110)} | {steps} steps, "
            f"{tokens(cycle['model_calls'])} tokens"
        )
    return _section("Recent cycles, newest first", lines)


def _background(instance: Instance) -> Iterator[str]:
    state, surface = instance.store.snapshot(), instance.settings()["surface"]
    files = instance.repository.files(instance.tip())
    paths = [path for path, entry in files.items() if entry.is_file and is_within(path, surface)]
    paths.sort(key=lambda path: (not table.of_file(path), table.belongs_to_tests(path), path))
    listed = [_file(path, instance.repository.read(files[path].id)) for path in paths[:MAX_FILES]]
    earlier = [
        f"{one_line(each['title'], 120)} | {each['lever']} | {each['status']}"
        for each in list(hypotheses.read(state).values())[-MAX_HYPOTHESES:]
    ]
    learnt = list(map(_lesson, lessons.active(lessons.read(state)).values()))
    yield _section(f"Files in the allowed paths ({', '.join(surface)})", listed or ["None."])
    yield _section("Traps that the agent has met, and is already warned of", learnt[:MAX_LESSONS])
    yield _section("Earlier hypotheses", earlier or ["None."])


def _lesson(lesson: lessons.Lesson) -> str:
    cycles = ", ".join(each["cycle"] for each in lesson.get("evidence", [])[-2:])
    return one_line(lessons.wording(lesson), 250) + (f" | seen in {cycles}" if cycles else "")


def _file(path: str, content: bytes) -> str:
    """Its length and its first words, which mostly say what it is for."""
    if b"\0" in content:
        return path
    lines = content.decode("utf-8-sig", errors="replace").splitlines()
    words = (line.strip("\"'#/*! ") for line in lines if not _PREAMBLE.match(line))
    return f"{path} | {count(len(lines), 'line')} | {one_line(next(filter(None, words), ''), 70)}"


def _section(heading: str, lines: Sequence[str], is_data: bool = True) -> str:
    text = "\n".join(lines)
    return f"## {heading}\n{fenced(clip(text, 4500)) if is_data else text}" if lines else ""


def _take(instance: Instance, trial: Edit, tool: str, arguments: dict[str, Any]) -> Idea | Shown:
    if tool == READ.name:
        return Shown(_read(instance, arguments["path"], max(arguments.get("line", 1), 1)))
    return _idea(instance, trial, arguments)


def _read(instance: Instance, path: str, first: int) -> str:
    """From the commit, so nothing outside the repository or untracked can be reached."""
    entry = instance.repository.files(instance.tip()).get(path.strip().removeprefix("./"))
    content = instance.repository.read(entry.id) if entry and entry.is_file else b"\0"
    if b"\0" in content:
        return f"{one_line(path)} is no text file on {instance.main}."
    lines = content.decode("utf-8-sig", errors="replace").splitlines()
    part = lines[first - 1 : first - 1 + LINES_PER_READ]
    heading = f"{count(len(part), 'line')} from line {first}, of {len(lines)}:"
    return heading + "\n" + fenced(clip("\n".join(part), CHARACTERS_PER_READ))


def _idea(instance: Instance, trial: Edit, arguments: dict[str, Any]) -> Idea:
    """A priority derived from a vector is a hypothesis like any other, and no more trusted."""
    reason, vectors = one_line(arguments["reason"], 800), instance.settings()["vectors"]
    if reason and 0 < arguments.get("goal", 0) <= len(vectors):
        reason += f"\nDerived from the vector: {one_line(vectors[arguments['goal'] - 1])}"
    title = one_line(arguments["title"])
    idea = Idea(title, reason, arguments["evidence"], arguments["lever"].strip(), JOB)
    for other in hypotheses.read(trial.result()).values():
        if is_same(title, other["title"]):
            raise ToolError(f"That was suggested before, and is {other['status']}.")
    try:
        hypotheses.add(instance, trial, idea)
    except EeebotError as error:
        raise ToolError(str(error)) from None
    return idea


def _raise(instance: Instance, ideas: Sequence[Idea], edit: Edit) -> None:
    for idea in ideas:
        with suppress(EeebotError):  # The state has moved on since the idea was checked.
            hypotheses.add(instance, edit, idea)
