"""How each job last ended, as `host/watch` noted it from outside the job's process."""

import re
import time
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from eeebot.base import clock
from eeebot.base.errors import EeebotError
from eeebot.base.text import count, one_line
from eeebot.host import schedule
from eeebot.host.schedule import Job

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
    ended = [(job, e) for job in schedule.jobs() if (e := last(private, job.name))]
    if not ended:
        return "no job has run on a timer here", None
    problems = {}
    for job, latest in ended:
        if is_overdue(job, latest, clock.now(), _awake()):
            when = clock.readable(latest.at)
            problems[f"{job.name} overdue"] = f"{job.name} has not run since {when} ({job.cadence})"
        if latest.failures and job.name != "cycle":  # The cycle is reported on its own.
            problems[job.name] = latest.trouble(job.name)
    if has_begun(private, "cycle") or not last(private, "heartbeat"):
        return f"{count(len(ended), 'job')} on timers", problems
    return "no cycles", problems | {"cycle overdue": "no timer has ever started a cycle"}


def _awake() -> timedelta:
    """On Linux this clock starts at boot, and stops while the host sleeps."""
    return timedelta(seconds=time.monotonic())
