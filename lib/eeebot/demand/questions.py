"""The questions that wait for a person, and `answer`."""

from typing import TypedDict

from eeebot.base import clock
from eeebot.base.errors import EeebotError
from eeebot.base.text import printable
from eeebot.demand import controls, queue
from eeebot.git import messages
from eeebot.state import standings
from eeebot.state.instance import Instance
from eeebot.state.store import Edit

MAX_ANSWER = 4000


class OpenQuestion(TypedDict):
    demand: str
    title: str  # The demand's.
    question: str
    cycle: str
    since: str


def waiting(instance: Instance) -> list[OpenQuestion]:
    """Oldest first. A question goes when its demand does, or has new evidence."""
    if not any("question" in each for each in standings.read(instance.store.snapshot()).values()):
        return []
    found = [
        OpenQuestion(
            demand=demand["id"],
            title=demand["title"],
            question=standing["question"]["text"],
            cycle=standing["question"]["cycle"],
            since=standing["question"]["since"],
        )
        for demand, standing in queue.everything(instance)
        if "question" in standing
    ]
    return sorted(found, key=lambda each: each["since"])


def answer(instance: Instance, wanted: str, text: str, author: str | None = None) -> str:
    """Wake a demand with the answer to its question. `wanted` is its id, or the start of it."""
    text = printable(text).strip()
    if not 0 < len(text) <= MAX_ANSWER:
        remedy = f"Give it as text of 1 to {MAX_ANSWER:,} characters."
        raise EeebotError("the answer is empty or too long", remedy)
    demand, standing = controls.find(instance, wanted)
    if "question" not in standing:
        raise EeebotError(
            f"{demand['id']} has no open question", "`eeebot status` lists those that wait."
        )

    def change(edit: Edit) -> str:
        answered = standings.answered(standing, text, clock.now())
        standings.write(edit, standings.read(edit) | {demand["id"]: answered})
        facts = {"Question:": standing["question"]["text"], "Answer:": text}
        return messages.compose(f"answer: {demand['title']}", facts, demand=demand["id"])

    instance.store.update(change, author or instance.repository.person())
    return f"{demand['id']} is awake, and its next attempt is told the answer."
