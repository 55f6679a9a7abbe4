"""How far a cycle got, stage by stage."""

from eeebot.site.markup import Html, h
from eeebot.state.flight import STAGES
from eeebot.state.records import Cycle

_SECTIONS = {"propose": "proposal", "dedup": "dedup", "execute": "executor", "gate": "gate"}
_WORDS = {"skipped": "not run", "waiting": "waits for a person"}


def stepper(cycle: Cycle, open_at: str | None = None, is_running: bool = True) -> Html:
    """`open_at` is the stage of one that has not ended."""
    states = {stage: "done" if _has_run(cycle, stage) else "skipped" for stage in STAGES}
    if open_at:
        states |= {"scorecard": "skipped", open_at: "running" if is_running else "stopped"}
    elif cycle["outcome"] in ("in_review", "candidate"):
        states["integrate"] = "waiting"
    elif cycle["outcome"] == "revised":
        states["integrate"] = "done"
    elif "question" in cycle.get("executor", ()):
        states["execute"] = "waiting"
    elif "merge" not in cycle:
        states[_ended_at(cycle)] = "stopped"
    steps = (
        h.li(stage, h.span(f": {_WORDS.get(state, state)}", cls="hidden"), cls=state)
        for stage, state in states.items()
    )
    return h.ol(steps, cls="stepper")


def _has_run(cycle: Cycle, stage: str) -> bool:
    if "reverts" in cycle["demand"] and stage in ("propose", "execute"):
        return False  # A revert enters at the gate.
    return "merge" in cycle if stage == "integrate" else _SECTIONS.get(stage, "id") in cycle


def _ended_at(cycle: Cycle) -> str:
    if "gate" in cycle:
        return "gate" if cycle["gate"]["result"] == "red" else "integrate"
    if "executor" in cycle:
        is_finished = cycle["executor"]["ending"] == "finished" and "commit" in cycle["executor"]
        return "gate" if is_finished else "execute"
    if "dedup" in cycle:
        return "execute" if cycle["dedup"]["result"] == "new" else "dedup"
    return "dedup" if "proposal" in cycle else "propose"
