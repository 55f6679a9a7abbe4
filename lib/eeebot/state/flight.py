"""A cycle that has no record yet: a private folder with one immutable output per stage."""

import os
from collections.abc import Sequence
from pathlib import Path

from eeebot.base import clock
from eeebot.base.files import (
    DamagedFileError,
    make_folder,
    read_json,
    remove_tree,
    rename,
    write_json,
)
from eeebot.llm.calls import CallLog
from eeebot.settings import host
from eeebot.state.records import Cycle, Demand

STAGES = ("demand", "propose", "dedup", "execute", "gate", "integrate", "scorecard")

_FILES = {**dict.fromkeys(STAGES, dict), "calls": list, "opened-on": str, "rejection": str}
_UNKNOWN = Demand(
    id=f"priority-{'0' * 12}",
    kind="priority",
    title="Unknown, since the cycle's files were damaged",
    source="unknown",
    evidence="unknown",
    fingerprint="0" * 12,
)


class Flight:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.calls = CallLog(folder / "calls.json")

    def has(self, stage: str) -> bool:
        return (self.folder / f"{stage}.json").exists()

    def next_stage(self) -> str:
        return next((stage for stage in STAGES if not self.has(stage)), STAGES[-1])

    def write(self, stage: str, output: Cycle) -> None:
        write_json(self.folder / f"{stage}.json", output)

    def withdraw(self, stage: str) -> None:
        """Have a stage run again."""
        (self.folder / f"{stage}.json").unlink(missing_ok=True)

    def cycle(self) -> Cycle:
        """The record so far."""
        cycle: Cycle = {}
        for stage in STAGES:
            output: Cycle = read_json(self.folder / f"{stage}.json", dict) or Cycle()
            cycle |= output
        return cycle

    def opened_on(self) -> str | None:
        """Main's tip when the demand was found to be awake."""
        tip: str | None = read_json(self.folder / "opened-on.json", str)
        return tip

    def reject(self, reason: str) -> None:
        """Have `integrate` end it unmerged. Only that stage can tell that it has not landed."""
        write_json(self.folder / "rejection.json", reason)

    def rejection(self) -> str | None:
        reason: str | None = read_json(self.folder / "rejection.json", str)
        return reason

    def damaged(self) -> list[str]:
        """The names of the files that cannot be read."""
        found = []
        for name, kind in _FILES.items():
            try:
                value = read_json(self.folder / f"{name}.json", kind)
            except DamagedFileError:
                found.append(name)
                continue
            if name == "demand" and not {"id", "demand"} <= set(value or ()):
                found.append(name)
        return found

    def salvage(self) -> None:
        """End a cycle that cannot be read as `interrupted`. What is sound stays on record."""
        damaged = self.damaged()
        for name in damaged:
            self.withdraw(name)
        if set(damaged) <= {"integrate", "scorecard"}:
            return  # These just run again, and find out whether the work has landed.
        first = min(STAGES.index(name) if name in STAGES else len(STAGES) for name in damaged)
        for stage in STAGES[first:]:
            self.withdraw(stage)
        if not self.has("demand"):
            self.write("demand", opening() | Cycle(presented=[_UNKNOWN], demand=_UNKNOWN))
        if "outcome" not in self.cycle():
            reason = f"its file {damaged[0]}.json was damaged"
            self.write(self.next_stage(), Cycle(outcome="interrupted", reason=reason))

    def move_to(self, folder: Path) -> None:
        make_folder(folder.parent)
        remove_tree(folder)
        rename(self.folder, folder)

    def discard(self) -> None:
        self.withdraw("demand")  # First, since it is what makes the folder a flight.
        remove_tree(self.folder)


def current(private: Path) -> Flight | None:
    flight = Flight(private / "flight")
    return flight if flight.has("demand") else None


def salvage(private: Path) -> None:
    """Make the cycle in flight readable. With none, take up a parked one that is damaged."""
    if not current(private):
        waiting = map(Flight, sorted(private.glob("parked/*")))
        if damaged := next((each for each in waiting if each.damaged()), None):
            unpark(private, damaged)
    flight = Flight(private / "flight")
    if flight.has("demand") and flight.damaged():
        flight.salvage()


def opening() -> Cycle:
    """The start of a new cycle's record."""
    return Cycle(
        id=f"cycle-{os.urandom(5).hex()}",
        started=clock.stamp(),
        sandbox="bubblewrap" if host.is_confined() else "none",
    )


def begin(
    private: Path, output: Cycle, tip: str | None = None, skipping: Sequence[str] = ()
) -> None:
    flight = Flight(private / "flight")
    remove_tree(flight.folder)
    if tip:
        write_json(flight.folder / "opened-on.json", tip)
    for stage in skipping:
        flight.write(stage, {})
    flight.write("demand", output)


def parked(private: Path) -> list[Flight]:
    """Gated cycles that wait for something to get out of their way, oldest first."""
    found = map(Flight, sorted(private.glob("parked/*")))
    return sorted(found, key=lambda each: each.cycle().get("started", ""))


def unrecorded(private: Path) -> list[Flight]:
    """This host's cycles that have no record yet."""
    return [each for each in (current(private), *parked(private)) if each]


def ids(private: Path) -> set[str]:
    return {each.cycle()["id"] for each in unrecorded(private)}


def park(private: Path, flight: Flight) -> None:
    flight.move_to(private / "parked" / flight.cycle()["id"])


def unpark(private: Path, flight: Flight) -> None:
    flight.move_to(private / "flight")
