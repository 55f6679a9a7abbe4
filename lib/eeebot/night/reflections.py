"""What the reflector made of each transcript."""

from collections.abc import Iterable
from typing import TypedDict

from eeebot.base import clock
from eeebot.state.cycles import KEPT
from eeebot.state.records import Outcome, Typed
from eeebot.state.store import Edit, Snapshot


class Finding(TypedDict):
    step: int
    observed: str  # Copied from the transcript by the harness. The rest is a model's words.
    finding: str
    recommendation: str


class Reflection(TypedDict):
    cycle: str
    finished: str
    outcome: Outcome
    task: str
    findings: list[Finding]


def read(state: Snapshot) -> list[Reflection]:
    """Those at the tip, oldest first."""
    folders = (Typed[Reflection](f"reflections/{day}") for day in state.names("reflections"))
    found = (each for folder in folders for each in state.read_folder(folder))
    return sorted(found, key=lambda each: (each["finished"], each["cycle"]))


def put(edit: Edit, reflections: Iterable[Reflection]) -> None:
    """Under the day of the reflecting, so that one made late is kept as long as any other."""
    now = clock.now()
    for day in edit.names("reflections"):
        if day < clock.stamp(now - KEPT)[:10]:
            edit.remove(f"reflections/{day}")
    for each in reflections:
        edit.put(f"reflections/{clock.stamp(now)[:10]}/{each['cycle']}.yaml", each)
