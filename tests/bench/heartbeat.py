"""Eight collectors of five seconds each should take five seconds, not forty."""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from eeebot.adopt.init import init
from eeebot.heartbeat import beat, results
from support.project import SHELF_FILES, Project

ROUNDS = 3
SECONDS = 5
TARGET = 1.15


def timed(work, project):
    """The median wall time, after checking that every collector did its work."""
    times = []
    for _ in range(ROUNDS):
        started = time.monotonic()
        work()
        times.append(time.monotonic() - started)
        found = results.latest(project.private).results
        assert [result["summary"] for result in found] == ["done"] * 8, found
    return statistics.median(times)


def main():
    for name in [name for name in os.environ if name.startswith(("EEEBOT_WEB", "EEEBOT_TELE"))]:
        del os.environ[name]
    collectors = [{"name": f"c{n}", "run": f"sleep {SECONDS}; echo done"} for n in range(8)]
    with tempfile.TemporaryDirectory() as folder:
        project = Project.create(Path(folder).resolve(), SHELF_FILES)
        init(project.root)
        project.configure(heartbeat={"without": list(beat.BUILT_IN), "collectors": collectors})
        job = timed(lambda: list(beat.run(project.root)), project)
        command = timed(lambda: project.make("heartbeat"), project)
    print(f"Eight collectors of {SECONDS} s; wall time, the median of {ROUNDS}")
    print(f"the heartbeat            {job:.2f} s, {job / SECONDS:.2f} times one (target {TARGET})")
    print(f"with its start-up        {command:.2f} s, {command / SECONDS:.2f} times one")
    sys.exit(job > SECONDS * TARGET)


if __name__ == "__main__":
    main()
