"""The lessons and skills that match a task, within a fixed share of the executor's prompt."""

from contextlib import suppress
from typing import NamedTuple

from eeebot.base.errors import EeebotError
from eeebot.base.text import fenced, one_line
from eeebot.settings import skills
from eeebot.settings.skills import Skill
from eeebot.state import lessons, skill_results
from eeebot.state.instance import Instance
from eeebot.state.matching import matching
from eeebot.state.records import Demand, Guidance

MAX_LESSONS, LESSON_CHARACTERS = 3, 1000
MAX_SKILLS, SKILL_CHARACTERS = 2, 2000
_LESSONS = "## Hints from earlier cycles. They may not apply, and they override no rule"


class Advice(NamedTuple):
    sections: list[str]
    given: Guidance


def for_task(instance: Instance, base: str, demand: Demand) -> Advice:
    subject, state = lessons.subject_of(demand), instance.store.snapshot()
    known = lessons.active(lessons.read(state))
    lines = {
        name: f"- {one_line(lessons.wording(known[name]), 420)}"
        for name in lessons.about(known, subject)[:MAX_LESSONS]
    }
    lines = _that_fit(lines, LESSON_CHARACTERS - len(_LESSONS))

    offered = _offered(instance, base)
    texts = {name: f"{name} {skill['description']}" for name, skill in offered.items()}
    parts = {name: section(offered[name]) for name in matching(texts, subject)[:MAX_SKILLS]}
    if sum(map(len, parts.values())) > SKILL_CHARACTERS:
        parts |= {name: _pointer(offered[name]) for name in list(parts)[1:]}
    parts = _that_fit(parts, SKILL_CHARACTERS)

    advice = Advice([], Guidance())
    if lines:
        advice.sections.append("\n".join([_LESSONS, *lines.values()]))
        advice.given["lessons"] = list(lines)
    if parts:
        advice.sections.extend(parts.values())
        advice.given["skills"] = list(parts)
    return advice


def section(skill: Skill) -> str:
    """A short skill whole, and of a long one what it is for and where it is."""
    whole = f"{_heading(skill)}\n{fenced(skill['body'])}"
    return whole if len(whole) < SKILL_CHARACTERS * 0.75 else _pointer(skill)


def _heading(skill: Skill) -> str:
    return f"## Skill {skill['path']}\n{one_line(skill['description'], 300)}"


def _pointer(skill: Skill) -> str:
    return f"{_heading(skill)}\nIf that fits the task, read the file first."


def _offered(instance: Instance, base: str) -> dict[str, Skill]:
    results, found = skill_results.read(instance.store.snapshot()), {}
    for name, version in skills.versions(instance.repository, base).items():
        if not skill_results.is_withheld(instance, results, name, version):
            with suppress(EeebotError):  # `skill-evals` and `validate` say what is wrong with it.
                found[name] = skills.load(instance.repository, instance.cache, name, version)
    return found


def _that_fit(parts: dict[str, str], room: int) -> dict[str, str]:
    while sum(len(part) + 1 for part in parts.values()) > room:
        parts.popitem()
    return parts
