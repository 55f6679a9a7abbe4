"""A cycle and the live dashboard at once, while a reader asks for page after page."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import cycle
from pathlib import Path

from bench import _measuring as measuring
from bench._past import Past
from eeebot.site.paths import MENU
from support.dashboard import fetch, served
from support.project import SHELF_FILES, Project, wait

FORTNIGHT = 14 * 96
MAX_MIB = 128


def descendants(process):
    for thread in Path(f"/proc/{process}/task").glob("*"):
        with suppress(OSError):  # It has just ended.
            for child in (thread / "children").read_text().split():
                yield child
                yield from descendants(child)


def mib_now():
    """All processes together, with shared pages counted once and then in each; and the largest."""
    sizes = [(0, 0)]
    for process in descendants("self"):
        with suppress(OSError, TypeError):
            if b"_meter.py" not in Path(f"/proc/{process}/cmdline").read_bytes():
                rollup = Path(f"/proc/{process}/smaps_rollup").read_text()
                sizes.append([int(re.search(rf"{k}: *(\d+)", rollup)[1]) for k in ("Pss", "Rss")])
    shares, residents = zip(*sizes, strict=True)
    return sum(shares) / 1024, sum(residents) / 1024, max(residents) / 1024


def browse(server, until):
    for path in cycle([*MENU, "api/status", "metrics"]):
        assert fetch(server, f"/{path}").status == 200
        if until.done():
            return


def main():
    python = measuring.installed()
    with measuring.workshop(python) as (folder, model), measuring.Table() as table:
        wait(days=-14)
        project = measuring.adopted(python, Project.create(folder / "shelf", SHELF_FILES))
        measuring.fix(python, project, model)
        Past(project).sketch(FORTNIGHT)
        measuring.fix(python, project, model)
        samples = []
        with served(project, python=python, PYTHONPATH="") as server, ThreadPoolExecutor() as pool:
            work = pool.submit(lambda: [measuring.fix(python, project, model) for _ in range(3)])
            reader = pool.submit(browse, server, work)
            while not work.done():
                samples.append(mib_now())
                time.sleep(0.01)
            work.result(), reader.result()
        shared, summed, largest = map(max, zip(*samples, strict=True))
        print(f"the largest process: {largest:.1f} MiB; the sum of resident sizes: {summed:.1f}")
        table.figure("a cycle and the dashboard together", shared, "MiB", MAX_MIB)


if __name__ == "__main__":
    main()
