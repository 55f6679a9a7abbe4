"""The survey's two records: what it found, and what each objective has measured."""

from typing import Literal, NotRequired, TypedDict

from eeebot.base.text import count
from eeebot.state.records import Cycle, Outcome, Probe, Target, Typed
from eeebot.state.store import Edit, Snapshot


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
OBJECTIVES_FILE: Typed[dict[str, dict[str, Series]]] = Typed("objectives.yaml")
KEPT_RESULTS = 100


def read(state: Snapshot) -> Findings | None:
    """None until the survey has run."""
    return state.read(FILE)


def objectives(state: Snapshot) -> dict[str, Series]:
    """Each objective's results over time, by name."""
    return (state.read(OBJECTIVES_FILE) or {"objectives": {}})["objectives"]


def lever_of(target: Target) -> str:
    """The metric that mending it moves."""
    if target["source"] == "objectives":
        return f"objectives.{target['subject']}"
    return "quality.faults_caught" if target["source"] == "mutants" else "quality.findings"


def headline(record: Findings) -> str:
    parts = [count(sum(each["found"] for each in record["sources"].values()), "finding")]
    if (faults := record.get("faults")) and faults["tried"]:
        parts.append(f"the tests catch {faults['caught']:,} of {faults['tried']:,} seeded faults")
    if (lines := record.get("lines")) and lines["total"]:
        parts.append(f"{lines['run']:,} of {count(lines['total'], 'statement')} run")
    return "; ".join(parts)


def add_result(series: Series, result: Result) -> None:
    others = [each for each in series["results"] if each["commit"] != result["commit"]]
    series["results"] = [*others, result][-KEPT_RESULTS:]


def strike(record: Findings, key: str) -> Found | None:
    found = next((each for each in record["findings"] if each["id"] == key), None)
    if found:
        record["findings"].remove(found)
        if health := record["sources"].get(found["target"]["source"]):
            health["found"] = max(health["found"] - 1, 0)
    return found


def credit(edit: Edit, cycle: Cycle) -> None:
    """Take in what the gate measured on landed work, so that its lever moves at once."""
    state, verdict = edit.result(), cycle.get("gate")
    record, series = read(state), objectives(state)
    if not (record and verdict):
        return
    if strike(record, cycle["demand"]["id"]):
        if (faults := record.get("faults")) and "proof" in verdict:
            caught = faults["caught"] + verdict["proof"].get("faults", 0)
            faults["caught"] = min(caught, faults["tried"])
        edit.put(FILE, record)
    for each in verdict.get("objectives", []):
        if each["name"] in series:
            at, commit = cycle["finished"], cycle["merge"]
            result = Result(at=at, commit=commit, value=each["after"], noise=each["noise"])
            add_result(series[each["name"]], result)
            edit.put(OBJECTIVES_FILE, {"objectives": series})
