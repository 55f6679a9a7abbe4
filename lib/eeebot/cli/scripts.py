"""What the scripts in `bin/` call."""

from collections.abc import Callable

from eeebot.base import locks
from eeebot.base.text import printable
from eeebot.cli.reporting import instance_folder, reported
from eeebot.state import flight, last_runs
from eeebot.state.instance import Instance, open_instance

Work = Callable[[Instance], str]  # Returns what to print.


def run_job(name: str, job: Work) -> None:
    def noted(instance: Instance) -> str:
        with last_runs.noting_failure(instance.private, name):
            line = job(instance)
        last_runs.note_success(instance.private, name)
        return line

    _run(name, noted)


def run_stage(name: str, stage: Work) -> None:
    def locked(instance: Instance) -> str:
        private = instance.private
        with locks.hold_cycle(private), last_runs.noting_failure(private, last_runs.CYCLE):
            line = stage(instance)
        # A trouble is over only once a cycle has got to its end.
        if last_runs.has_failed(private, last_runs.CYCLE) and not flight.current(private):
            last_runs.note_success(private, last_runs.CYCLE)
        return line

    _run(name, locked)


def _run(name: str, work: Work) -> None:
    with reported(), open_instance(instance_folder()) as instance:
        print(f"{name:<9} {printable(work(instance))}", flush=True)
