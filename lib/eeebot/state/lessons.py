"""The knowledge base: advice for the executor, with what it rests on and how it has fared."""

from collections.abc import Mapping
from typing import Literal, NotRequired, TypedDict

from eeebot.state.matching import matching
from eeebot.state.records import Demand, Outcome, Typed
from eeebot.state.store import Snapshot


class Evidence(TypedDict):
    cycle: str
    step: int
    day: str
    task: str


class Tally(TypedDict):
    cycles: int
    passed: int
    steps: int


class Use(TypedDict):
    cycle: str
    finished: str
    outcome: Outcome
    steps: int


class Lesson(TypedDict):
    when: str
    advice: str
    status: NotRequired[Literal["active", "retired"]]
    reason: NotRequired[str]
    learnt: NotRequired[str]
    evidence: NotRequired[list[Evidence]]
    baseline: NotRequired[Tally]
    given: NotRequired[list[Use]]


def path_of(name: str) -> Typed[Lesson]:
    return Typed(f"lessons/{name}.yaml")


def read(state: Snapshot) -> dict[str, Lesson]:
    names = (
        file.removesuffix(".yaml") for file in state.names("lessons") if file.endswith(".yaml")
    )
    return {name: state.read_known(path_of(name)) for name in names}


def active(lessons: Mapping[str, Lesson]) -> dict[str, Lesson]:
    return {name: each for name, each in lessons.items() if each.get("status") != "retired"}


def wording(lesson: Lesson) -> str:
    return f"When {lesson['when']}: {lesson['advice']}"


def about(lessons: Mapping[str, Lesson], subject: str) -> list[str]:
    """Best first. A lesson is about its own words, and about the tasks that it came from."""
    texts = {
        name: " ".join([wording(each), *(e["task"] for e in each.get("evidence", []))])
        for name, each in lessons.items()
    }
    return matching(texts, subject)


def subject_of(demand: Demand) -> str:
    return f"{demand['title']}\n{demand['evidence']}"
