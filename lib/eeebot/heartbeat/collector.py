"""Runs collectors at once, each in a process of its own, so that any of them can be stopped."""

import multiprocessing
import signal
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import NamedTuple

from eeebot.base import clock
from eeebot.base.errors import EeebotError
from eeebot.base.text import one_line
from eeebot.heartbeat import results
from eeebot.heartbeat.results import Known, Result
from eeebot.state.records import Probe

_SECONDS_TO_TIDY_UP = 5


class Reading(NamedTuple):
    summary: str
    problems: Mapping[str, str] = {}
    probe: Probe = "present"


class Collector(NamedTuple):
    name: str
    seconds: float
    read: Callable[[], Reading]


class _Running(NamedTuple):
    collector: Collector
    process: BaseProcess
    started: float

    @property
    def deadline(self) -> float:
        return self.started + self.collector.seconds


def unavailable(why: str) -> Reading:
    return Reading(why, probe="probe_unavailable")


def why_failed(error: Exception) -> str:
    return str(error) if isinstance(error, EeebotError) else f"{type(error).__name__}: {error}"


def collect(private: Path, collectors: Sequence[Collector]) -> list[Result]:
    """Each result is saved as it arrives. No repository or database may be open."""
    running = dict(map(_start, collectors))
    processes = [each.process for each in running.values()]
    found = {}
    try:
        while running:
            soonest = min(each.deadline for each in running.values())
            ready = wait(list(running), soonest - time.monotonic())
            for pipe, each in list(running.items()):
                if pipe in ready or time.monotonic() >= each.deadline:
                    del running[pipe]
                    name, seconds = each.collector.name, time.monotonic() - each.started
                    found[name] = _result(name, _finish(pipe, each), seconds, private)
                    results.save(private, found[name])
    finally:
        _end(processes)
    return [found[collector.name] for collector in collectors]


def _start(collector: Collector) -> tuple[Connection, _Running]:
    # A fork shares what is already imported, which is most of the cost on a slow host.
    forking = multiprocessing.get_context("fork")
    ours, theirs = forking.Pipe(duplex=False)
    process = forking.Process(target=_work, args=(collector, theirs))
    process.start()
    theirs.close()
    return ours, _Running(collector, process, time.monotonic())


def _work(collector: Collector, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent hears it, and stops this process.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # Unwinding ends any command it started.
    try:
        reading = collector.read()
    except Exception as error:
        reading = unavailable(why_failed(error))
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    pipe.send(reading)


def _finish(pipe: Connection, each: _Running) -> Reading:
    with pipe:
        if not pipe.poll():
            each.process.terminate()
            return unavailable(f"no answer within {each.collector.seconds:.0f} s")
        try:
            reading: Reading = pipe.recv()
        except EOFError:
            return unavailable("its process died")
        return reading


def _end(processes: Sequence[BaseProcess]) -> None:
    deadline = time.monotonic() + _SECONDS_TO_TIDY_UP
    for process in processes:
        process.terminate()
    for process in processes:
        process.join(max(deadline - time.monotonic(), 0))
        process.kill()


def _result(name: str, reading: Reading, seconds: float, private: Path) -> Result:
    result = Result(
        name=name,
        probe=reading.probe,
        at=clock.stamp(),
        seconds=round(seconds, 2),
        summary=one_line(reading.summary, 400),
        problems={key: one_line(text, 400) for key, text in reading.problems.items()},
    )
    if reading.probe == "probe_unavailable" and (earlier := results.of(private, name)):
        if earlier["probe"] == "present":
            result["last_known"] = Known(at=earlier["at"], summary=earlier["summary"])
        elif "last_known" in earlier:
            result["last_known"] = earlier["last_known"]
    return result
