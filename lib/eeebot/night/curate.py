"""The job `curate`: turns findings that recur into lessons, and retires those that do not help."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from eeebot.agent.toolbox import Parameter, Tool, ToolError
from eeebot.base import clock
from eeebot.base.text import digest, fenced, keywords, one_line
from eeebot.night import knowledge, reflections, shift
from eeebot.state import cycles, lessons, runs
from eeebot.state.instance import Instance
from eeebot.state.lessons import Evidence, Lesson
from eeebot.state.matching import is_same, matching
from eeebot.state.records import Cycle
from eeebot.state.store import Edit

MAX_FINDINGS = 18
MAX_LESSONS = 8
LONGEST_WHEN, LONGEST_ADVICE = 160, 240

_FINDINGS = Parameter("findings", 'The findings that show it, such as ["F1", "F4"].', "array")
TOOLS = (
    Tool(
        "add_lesson",
        "Add a lesson.",
        [
            Parameter("when", "The situation, naming the files, commands or errors involved."),
            Parameter("advice", "What to do, in one or two short sentences."),
            _FINDINGS,
        ],
    ),
    Tool(
        "support_lesson",
        "Add findings to a known lesson that says the same.",
        [Parameter("lesson_id"), _FINDINGS],
    ),
)


class Note(NamedTuple):
    """A finding, with where it comes from."""

    evidence: Evidence
    outcome: str
    text: str


@shift.job("curate")
def run(instance: Instance, this: shift.Shift) -> str:
    state, now = instance.store.snapshot(), clock.now()
    recent, before = cycles.since(state, now - cycles.KEPT), lessons.read(state)
    known = {name: knowledge.with_uses(name, each, recent) for name, each in before.items()}
    news: list[str] = []
    for name, lesson in lessons.active(known).items():
        if len(news) < shift.MAX_ANSWERS and (reason := knowledge.why_useless(lesson)):
            known[name] = knowledge.retired(lesson, reason)
            news.append(f"retired {name}")

    notes = list(_notes(reflections.read(state)))
    seen = {cycle for earlier in runs.of_job(state, "curate") for cycle in earlier.get("read", [])}
    new = sorted({note.evidence["cycle"] for note in notes} - seen)
    shown = {f"F{n}": note for n, note in enumerate(chosen(notes, new), 1)}
    related = lessons.about(lessons.active(known), " ".join(n.text for n in shown.values()))
    could_learn = related or knowledge.is_enough(note.evidence for note in shown.values())
    read, save = [], partial(_save, before, known)
    if could_learn and (room := shift.MAX_ANSWERS - len(news)):
        text = briefing(shown, {name: known[name] for name in related[:MAX_LESSONS]})
        draft = dict(known)
        try:
            news += this.consult("curator", text, TOOLS, Curation(draft, shown, recent).take, room)
        except shift.INTERRUPTIONS:
            if known != before:  # A lesson that does not help goes, gateway or no gateway.
                this.commit(", ".join(news) or "noted how the lessons fared", save)
            raise
        known |= draft
        read = new
    elif known == before:
        return "nothing has been seen on two days yet" if new else "no new finding"
    summary = ", ".join(news) or ("no new lesson" if read else "noted how the lessons fared")
    facts = {"Retired:": "; ".join(known[n]["reason"] for n in _newly_retired(before, known))}
    facts["Learnt:"] = " ".join(lessons.wording(known[n]) for n in known if n not in before)
    return this.commit(summary, save, facts, read)


def chosen(notes: Sequence[Note], new: Collection[str]) -> list[Note]:
    """New findings with their likes from other days first, then whatever else there is room for."""
    latest = notes[::-1]
    fresh = [note for note in latest if note.evidence["cycle"] in new]
    texts = {str(place): note.text for place, note in enumerate(notes)}
    picked: list[Note] = []
    for note in fresh[: 5 * MAX_FINDINGS]:
        if len(picked) < MAX_FINDINGS:
            alike = (notes[int(place)] for place in matching(texts, note.text))
            twins = [each for each in alike if each.evidence["day"] != note.evidence["day"]]
            picked += [each for each in (note, *twins[:2]) if twins and each not in picked]
    for note in [*fresh, *latest] if fresh else []:
        if len(picked) < MAX_FINDINGS and note not in picked:
            picked.append(note)
    return sorted(picked[:MAX_FINDINGS], key=notes.index)


def briefing(shown: Mapping[str, Note], related: Mapping[str, Lesson]) -> str:
    findings = "\n".join(
        f"{label} | day {note.evidence['day']} | {note.outcome} | "
        f"{one_line(note.evidence['task'], 80)} | {one_line(note.text, 400)}"
        for label, note in shown.items()
    )
    known = "\n".join(
        f"{n} | {one_line(lessons.wording(each), 300)}" for n, each in related.items()
    )
    return f"## Known lessons\n{fenced(known or 'None.')}\n\n## Findings\n{fenced(findings)}"


class Curation:
    """Checks the curator's calls, and makes the changes that they earn in `known`."""

    def __init__(
        self, known: dict[str, Lesson], shown: Mapping[str, Note], recent: Sequence[Cycle]
    ) -> None:
        self._known = known
        self._shown = shown
        self._recent = recent

    def take(self, tool: str, arguments: dict[str, Any]) -> str:
        labels = [label.strip().upper() for label in arguments["findings"]]
        if not labels or not self._shown.keys() >= set(labels):
            raise ToolError(f"Cite findings that are shown: F1 to F{len(self._shown)}.")
        evidence = [self._shown[label].evidence for label in labels]
        if tool == "support_lesson":
            return self._support(arguments["lesson_id"].strip(), evidence)
        when, advice = (one_line(arguments[key], 1000) for key in ("when", "advice"))
        lesson = Lesson(when=_as_clause(when), advice=advice)
        if not (0 < len(lesson["when"]) <= LONGEST_WHEN and 0 < len(advice) <= LONGEST_ADVICE):
            raise ToolError(
                f"`when` takes 1 to {LONGEST_WHEN} characters, and `advice` 1 to {LONGEST_ADVICE}."
            )
        return self._add(lesson, evidence)

    def _add(self, lesson: Lesson, evidence: Sequence[Evidence]) -> str:
        wording = lessons.wording(lesson)
        for name, other in self._known.items():
            if is_same(wording, lessons.wording(other)):
                return self._support(name, evidence)
        if not knowledge.is_enough(evidence):
            raise ToolError("A lesson needs findings from two different days. These are from one.")
        lesson = knowledge.with_evidence(lesson, evidence)
        lesson["baseline"] = knowledge.baseline(lesson, self._recent)
        name = f"lesson-{digest(keywords(wording))}"
        self._known[name] = lesson | {"status": "active", "learnt": clock.stamp()}
        return f"added {name}"

    def _support(self, name: str, evidence: Sequence[Evidence]) -> str:
        if name not in self._known:
            raise ToolError("No known lesson has that id.")
        if name not in lessons.active(self._known):
            raise ToolError("That lesson was tried and retired, since it did not help.")
        self._known[name] = knowledge.with_evidence(self._known[name], evidence)
        return f"supported {name}"


def _as_clause(when: str) -> str:
    """To follow "When". A capital stays on what may be a name, such as Makefile."""
    clause = re.sub(r"(?i)^when\s+", "", when).rstrip(".,:")
    return re.sub(r"^([A-Z][a-z]+ing|An?|The|You) ", lambda word: word[0].lower(), clause)


def _notes(found: Sequence[reflections.Reflection]) -> Iterator[Note]:
    for reflection in found:
        for each in reflection["findings"]:
            evidence = Evidence(
                cycle=reflection["cycle"],
                step=each["step"],
                day=reflection["finished"][:10],
                task=reflection["task"],
            )
            text = f"{each['finding']} Next time: {each['recommendation']}"
            yield Note(evidence, reflection["outcome"], text)


def _newly_retired(before: Mapping[str, Lesson], known: Mapping[str, Lesson]) -> list[str]:
    return sorted(lessons.active(before).keys() - lessons.active(known).keys())


def _save(before: Mapping[str, Lesson], known: Mapping[str, Lesson], edit: Edit) -> None:
    kept = knowledge.within_bounds(known)
    for name in known:
        path = lessons.path_of(name)
        if edit.read(path) != before.get(name):
            continue  # A person has edited it while the model was thinking.
        if name in kept:
            edit.put(path, kept[name])
        else:
            edit.remove(path)
