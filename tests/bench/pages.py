"""The CPU that the server's child takes to draw each page, beside release 0.1.0 on one history."""

import os
import shutil
import sys
from pathlib import Path

from bench import _measuring as measuring
from bench.tokens import RELEASE
from eeebot.base.home import HOME
from eeebot.site.paths import MENU, cycle_path
from support.project import SHELF_FILES, Project, run

DAYS = 16  # Past what the state's tip keeps.
ROUNDS = 9
NOISE = 1.1
# The release writes the history, since only its records can be read by both.
LIVE = f"""
import os, sys
from bench.dashboard import Project, init, live
init((project := Project(sys.argv[1])).root)
live(project, {DAYS})
print(os.environ["EEEBOT_NOW"])
"""


def draw(source, project, path):
    child = (sys.executable, "-P", "-m", "eeebot.site.drawing", project.root, "local", path)
    return measuring.cost_of(
        "sh", "-c", '"$@" >/dev/null', "sh", *child, PYTHONPATH=f"{source}/lib"
    )


def main():
    with measuring.workshop(Path(sys.executable)) as (folder, _), measuring.Table() as table:
        (release := folder / "release").mkdir()
        run("git", "-C", HOME, "archive", "-o", folder / "release.tar", RELEASE)
        run("tar", "-xf", folder / "release.tar", "-C", release)
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        theirs = Project.create(folder / "before", SHELF_FILES)
        lived = run(
            *(sys.executable, "-c", LIVE, theirs.root),
            PYTHONPATH=f"{release}/lib:{release}/tests",
            EEEBOT_NOW="2027-01-01T12:00:00Z",
        )
        os.environ["EEEBOT_NOW"] = lived.stdout.split()[-1]
        ours = Project(shutil.copytree(theirs.root, folder / "now"))  # Each has its own cache.
        last = ours.records()[-1]
        in_both = [path for path in MENU if path != "survey.html"]
        for path in (*in_both, cycle_path(last["finished"][:10], last["id"]), "metrics"):
            sides = (HOME, ours), (release, theirs)
            rounds = [[draw(*side, path).seconds for side in sides] for _ in range(ROUNDS)]
            # Other work on the host can only add to a run, and so can a cold cache.
            table.ratio(path, *map(min, zip(*rounds, strict=True)), "s of CPU", NOISE)


if __name__ == "__main__":
    main()
