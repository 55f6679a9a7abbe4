"""Holds the cycle lock while Make runs the stages."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from eeebot.base import locks
from eeebot.cli.reporting import instance_folder, reported
from eeebot.git import location
from eeebot.state import idle

# A pass ends with the cycle still open when main moves under it. Past this, the next run goes on.
MAX_PASSES = 3


def run_chain(stages: Sequence[str]) -> None:
    with reported():
        if not repeats_the_idle_note(instance_folder()):
            root = location.working_tree(instance_folder())
            sys.exit(_run_stages(root, location.private_folder(root), stages))


def repeats_the_idle_note(folder: Path) -> bool:
    line = idle.still(location.private_folder(location.working_tree(folder)))
    if line:
        print(f"{'demand':<9} {line}")
    return bool(line)


def _run_stages(root: Path, private: Path, stages: Sequence[str]) -> int:
    from eeebot.cli import make  # It would double the cost of an idle cycle.

    with locks.hold_cycle(private) as lock:
        return in_order(private, stages, lambda goals: make.run(root, goals, lock))


def in_order(private: Path, stages: Sequence[str], run: Callable[[Sequence[str]], int]) -> int:
    """The first stage, and the others for as long as a cycle is open. Returns the exit status."""
    from eeebot.state import flight

    status = run(stages[:1])
    for _ in range(MAX_PASSES):
        cycle = flight.current(private)
        if status or not cycle:
            break
        status = run(stages[stages.index(cycle.next_stage()) :])
    return status
