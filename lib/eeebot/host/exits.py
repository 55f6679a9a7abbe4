"""How each job last ended, as `host/watch` noted it from outside the job's process."""

import re
import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from eeebot.base import clock
from eeebot.base.errors import EeebotError
from eeebot.base.text import count, one_line
from eeebot.host import schedule
from eeebot.host.schedule import Job

CYCLE_OVERDUE = "cycle overdue"
_MAKE_NOISE = re.compile(r"make(\[\d+\])?: \*\*\* \[")
# At MemoryMax the kernel kills one process, Make outlives it, and systemd sees a plain failure.
_MAKE_SAW_A_KILL = re.compile(_MAKE_NOISE.pattern + r".*\] (Error 137|Killed)$", re.MULTILINE)
_ENDINGS = {
    "exit-code": "failed",
    "timeout": "ran out of time",
    "oom-kill": "ran out of memory",
    "killed": "was killed, probably for lack of memory",
    "signal": "was killed",
    "core-dump": "was killed",
}


class Exit(NamedTuple):
    at: str
    result: str  # systemd's word for it, such as success, exit-code or timeout; or killed.
    failures: int  # In a row.
    since: str  # The first of those.
    last_words: str

    def trouble(self, job: str) -> str:
        ending = _ENDINGS.get(self.result, f"failed ({self.result})")
        often = f"{count(self.failures, 'run')} in a row since " if self.failures > 1 else ""
        words = f": {self.last_words}" if self.last_words else ""
        return f"{job} {ending} ({often}{clock.readable(self.since)}){words}"


def last(private: Path, job: str) -> Exit | None:
    file = private / "exits" / job
    if not file.exists():
        return None
    first, _, errors = file.read_text(encoding="utf-8", errors="replace").partition("\n")
    said = [line for line in errors.splitlines() if line.strip() and not _MAKE_NOISE.match(line)]
    try:
        at, result, _status, failures, since = first.split()
        at, since = (clock.stamp(clock.parse(each)) for each in (at, since))
        if result == "exit-code" and _MAKE_SAW_A_KILL.search(errors):
            result, said = "killed", []
        return Exit(at, result, int(failures), since, one_line("".join(said[-1:]), 300))
    except ValueError:
        raise EeebotError(f"{file} is not a record of an exit", "Delete it.") from None


def has_begun(private: Path, job: str) -> bool:
    return any((private / "exits" / name).exists() for name in (job, f"{job}.errors"))


def is_overdue(job: Job, ended: Exit, now: datetime, awake: timedelta) -> bool:
    """Whether a whole turn was missed. Time during which the host was off does not count."""
    if not job.period or not job.timeout:
        return False
    return min(now - clock.parse(ended.at), awake) > 2 * job.period + job.timeout


def overview(private: Path) -> tuple[str, dict[str, str] | None]:
    """A summary of the timed jobs, and their problems by key. None if no job has run."""
    timed = {job.name: job for job in schedule.jobs() if (private / "exits" / job.name).exists()}
    if not timed:
        return "no job has run on a timer here", None
    problems = {key: cause for job in timed.values() for key, cause in problems_of(private, job)}
    problems.pop("cycle", None)  # Its failure is reported on its own.
    if has_begun(private, "cycle") or "heartbeat" not in timed:
        return f"{count(len(timed), 'job')} on timers", problems
    return "no cycles", problems | {CYCLE_OVERDUE: "no timer has ever started a cycle"}


def problems_of(private: Path, job: Job) -> Iterator[tuple[str, str]]:
    """Each is a key and a cause. A damaged record hides no other job's."""
    try:
        latest = last(private, job.name)
    except EeebotError as error:
        yield f"{job.name} unreadable", str(error)
        return
    if latest and is_overdue(job, latest, clock.now(), _awake()):
        when = clock.readable(latest.at)
        yield f"{job.name} overdue", f"{job.name} has not run since {when} ({job.cadence})"
    if latest and latest.failures:
        yield job.name, latest.trouble(job.name)


def _awake() -> timedelta:
    """On Linux this clock starts at boot, and stops while the host sleeps."""
    return timedelta(seconds=time.monotonic())
