"""What `publish` and `serve` cost: `make bench ONLY=dashboard`."""

import os
import re
import resource
import statistics
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from eeebot.adopt.init import init
from eeebot.base import clock
from eeebot.site.paths import MENU
from eeebot.state import cycles
from eeebot.state.instance import open_instance
from support.dashboard import fetch, outlet, published, served
from support.project import SHELF_FILES, Project, run, set_clock, wait
from support.records import a_cycle, record

DAYS = (35, 70)  # Both past the month that the charts show.
A_DAY = int(os.environ.get("CYCLES_A_DAY", 96))  # By default, work at every turn of the timer.
ROUNDS = 3
MAX_MIB = 40
CALL = {"role": "executor", "requested": "m", "served": "m", "seconds": 9.5}
CALLS = [CALL | {"prompt_tokens": 4000, "completion_tokens": 200}] * 6
PEAK = """
import runpy, sys
sys.argv[0] = "drawing"
try:
    runpy.run_module("eeebot.site.drawing", run_name="__main__")
finally:
    print(open("/proc/self/status").read(), file=sys.stderr)
"""


def live(project, days):
    """Records without their cycles, in one commit a day."""

    def day(edit):
        cycles.drop_old(edit, clock.now())
        for _ in range(A_DAY):
            wait(minutes=24 * 60 / A_DAY)
            cycle = a_cycle(os.urandom(5).hex(), model_calls=CALLS)
            edit.put(cycles.path_of(cycle), cycle)
        return "A day\n"

    with open_instance(project.root) as instance:
        for _ in range(days):
            instance.store.update(day)
    project.stages("scorecard")


def one_more_cycle(project, pages):
    """The CPU seconds of the publish that follows it, and the files and KiB that this wrote."""
    wait(minutes=1)
    record(project, cycle := a_cycle(os.urandom(5).hex(), model_calls=CALLS))
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    project.make("publish")
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    written = pages.git("diff", "--name-only", "HEAD^", "HEAD").split()
    assert [Path(path).stem for path in written if "/cycle-" in path] == [cycle["id"]]
    stored = pages.git("rev-list", "--objects", "--disk-usage", "HEAD", "^HEAD^")
    return seconds, len(written), int(stored) / 1024


def peak_mib(status):
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024


def memory(project):
    """The peak of the server after a tour, and that of the child for each path."""
    recent = project.records()[-1]
    paths = [
        *MENU,
        f"cycles/{recent['finished'][:10]}/{recent['id']}.html",
        "metrics",
        "api/status",
    ]
    with served(project) as server:
        assert {fetch(server, f"/{path}").status for path in paths * 20} == {200}
        resident = peak_mib(Path(f"/proc/{server.pid}/status").read_text())
    draw = (sys.executable, "-c", PEAK, project.root, "local")
    return resident, {path: peak_mib(run(*draw, path).stderr) for path in paths}


def main():
    with tempfile.TemporaryDirectory() as scratch:
        set_clock(datetime(2027, 1, 1, 12, tzinfo=UTC))
        project, pages = Project.create(f"{scratch}/shelf", SHELF_FILES), outlet(f"{scratch}/pages")
        init(project.root)
        costs = []
        for lived, days in zip((0, *DAYS), DAYS, strict=False):
            live(project, days - lived)
            while "next runs" in published(project):
                pass
            seconds, written, kib = zip(
                *(one_more_cycle(project, pages) for _ in range(ROUNDS)), strict=True
            )
            costs.append(statistics.median(seconds))
            total = len(pages.git("ls-tree", "-r", "HEAD").splitlines())
            print(
                f"publish after one more cycle, with {days * A_DAY:,} before it: "
                f"{max(written)} of {total:,} files written, {max(kib):.0f} KiB, "
                f"{costs[-1]:.2f} s of CPU",
                flush=True,
            )
        resident, children = memory(project)
    print(f"publish with twice the history: {costs[1] / costs[0]:.2f} times the CPU")
    largest = max(children, key=children.get)
    print(f"serve, peak of the server: {resident:.1f} MiB (target: under {MAX_MIB})")
    print(f"serve, peak of its largest child: {children[largest]:.1f} MiB, for {largest}")
    print(f"serve, peak of its child for the front page: {children['index.html']:.1f} MiB")
    print(f"serve, while it draws: at most {resident + children[largest]:.1f} MiB in all")
    sys.exit(resident >= MAX_MIB)


if __name__ == "__main__":
    main()
