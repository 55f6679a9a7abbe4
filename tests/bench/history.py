"""What ten weeks of cycles cost beside one week, without libyaml, and what a week adds to Git."""

import shutil
from contextlib import closing
from datetime import UTC, datetime, timedelta
from unittest.mock import patch

from bench import _measuring as measuring
from bench._measuring import Table, cost_of, in_turns
from bench._past import Past
from eeebot.git import packing
from eeebot.git.repository import Repository
from support.project import SHELF_FILES, Project, set_clock

WEEK = 672
MAX_MB = 3


def git_megabytes(project):
    """All that Git keeps, in whole blocks. The host's private folder has limits of its own."""
    # `archive` leaves up to 200 objects loose, a block each, which would add 0.8 MB of noise.
    with closing(Repository(project.root)) as repository, patch.object(packing, "MIN_LOOSE", 1):
        packing.pack_loose(repository)
    files = (f for f in (project.root / ".git").rglob("*") if not f.is_relative_to(project.private))
    return sum(file.stat().st_blocks * 512 for file in files) / 1e6


def main():
    python = measuring.installed(libyaml=False)
    with measuring.workshop(python) as (folder, model), Table() as table:
        set_clock(start := datetime(2027, 1, 1, 12, tzinfo=UTC))
        old = measuring.adopted(python, Project.create(folder / "old", SHELF_FILES))
        measuring.fix(python, old, model)
        past = Past(old)
        past.sketch(WEEK)
        young = Project(shutil.copytree(old.root, folder / "young", symlinks=True))
        past.sketch(8 * WEEK)
        measuring.make(python, old, "archive")
        before = git_megabytes(old)
        past.live(WEEK)
        measuring.make(python, old, "archive")
        table.figure(f"growth in {WEEK} cycles", git_megabytes(old) - before, "MB", MAX_MB)
        old.assert_sound()

        def after(weeks, project, measure):
            def at_that_time():
                ticks[weeks] += 1
                set_clock(start + timedelta(weeks=weeks, minutes=ticks[weeks]))
                return measure(project)

            return at_that_time

        ticks = {1: 0, 10: 0}
        after(1, young, lambda project: measuring.make(python, project, "archive"))()
        measures = {
            "a cycle": lambda project: measuring.fix(python, project, model),
            "status": lambda p: cost_of(
                python, "-m", "eeebot", "-C", p.root, "status", PYTHONPATH=""
            ),
            "the scorecard": lambda project: measuring.make(python, project, "scorecard"),
        }
        for name, measure in measures.items():
            early, late = in_turns(after(1, young, measure), after(10, old, measure))
            table.ratio(f"{name} after ten weeks, CPU", late.seconds, early.seconds, "s", 1.2)
            table.ratio(f"{name} after ten weeks, memory", late.mib, early.mib, "MiB", 1.2)


if __name__ == "__main__":
    main()
