"""The survey's two records: what it found, and what each objective has measured."""

from typing import Literal, NotRequired, TypedDict

from eeebot.state.records import Outcome, Probe, Target, Typed
from eeebot.state.store import Snapshot


class Found(TypedDict):
    id: str
    title: str
    target: Target
    evidence: str


class SetAside(TypedDict):
    title: str
    why: Literal["dropped", "tried"]
    target: Target


class SourceHealth(TypedDict):
    probe: Probe
    found: int
    problems: NotRequired[list[str]]


class FaultCounts(TypedDict):
    total: int
    tried: int
    caught: int


class LineCounts(TypedDict):
    total: int
    run: int


class Findings(TypedDict):
    sources: dict[str, SourceHealth]
    faults: NotRequired[FaultCounts]
    lines: NotRequired[LineCounts]
    findings: list[Found]
    set_aside: NotRequired[dict[str, SetAside]]


class Result(TypedDict):
    at: str
    commit: str
    value: float
    noise: float


class Tried(TypedDict):
    cycle: str
    outcome: Outcome
    summary: str
    gain: NotRequired[float]


class Series(TypedDict):
    run: str
    better: Literal["lower", "higher"]
    results: list[Result]
    tried: NotRequired[list[Tried]]


FILE: "Typed[Findings]" = Typed("findings.yaml")
OBJECTIVES_FILE = "objectives.yaml"


def read(state: Snapshot) -> Findings | None:
    """None until the survey has run."""
    return state.read(FILE)


def objectives(state: Snapshot) -> dict[str, Series]:
    """Each objective's results over time, by name."""
    found: dict[str, Series] = (state.read(OBJECTIVES_FILE) or {"objectives": {}})["objectives"]
    return found
