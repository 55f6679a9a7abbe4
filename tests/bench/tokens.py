"""The tokens sent in a scripted run of 36 steps, beside those that release 0.1.0 sends."""

import json
import sys
import sysconfig
from itertools import pairwise
from pathlib import Path

from bench import _measuring as measuring
from bench._measuring import Table
from eeebot.base.home import HOME
from support.project import FIX, SHELF_FILES, Project, run
from support.scripted_model import call

RELEASE = "3727ed8"
STEPS = 36
MODULES = ("argparse", "calendar", "difflib", "gettext", "inspect", "pathlib", "pprint", "tarfile")
LIBRARY = Path(sysconfig.get_path("stdlib"))


def looking_around():
    """Of every four steps, two read a part of a long file, one searches and one runs a command."""
    for step in range(STEPS - 2):
        path, line = f"docs/{MODULES[step // 4 % len(MODULES)]}.txt", 1 + step * 10
        yield (
            call("read_file", path=path, start_line=line),
            call("search", pattern=f"return|raise|{step}_", path=path),
            call("read_file", path=path, start_line=line + 150),
            call("run", command=f"tail -n +{line} {path} | head -n 120"),
        )[step % 4]


def requests_of(source, folder, model):
    files = {f"docs/{name}.txt": (LIBRARY / f"{name}.py").read_text() for name in MODULES}
    settings = {"eeebot.yaml": "budget: {tokens_per_cycle: 5000000, tokens_per_day: 5000000}\n"}
    project = Project.create(folder, SHELF_FILES | files | settings)
    command = (sys.executable, "-m", "eeebot", "-C", project.root)
    run(*command, "init", project.root, PYTHONPATH=str(source / "lib"))
    project.break_the_shelf()
    model.requests.clear()
    model.will(FIX[0], *looking_around(), *FIX[1:])
    said = run(*command, "cycle", PYTHONPATH=str(source / "lib")).stdout
    assert f"after {STEPS} steps" in said and " integrated: " in said, said
    return list(model.requests)


def tokens(requests):
    """Four characters each."""
    return sum(len(json.dumps(each)) for each in requests) / 4


def main():
    with measuring.workshop(Path(sys.executable)) as (folder, model), Table() as table:
        (release := folder / "release").mkdir()
        run("git", "-C", HOME, "archive", "-o", folder / "release.tar", RELEASE)
        run("tar", "-xf", folder / "release.tar", "-C", release)
        theirs = requests_of(release, folder / "before", model)
        ours = requests_of(HOME, folder / "now", model)
        name = f"tokens sent in {STEPS} steps, beside release 0.1.0"
        table.ratio(name, tokens(ours) / 1000, tokens(theirs) / 1000, "thousand", 0.4)
        histories = [each["messages"] for each in ours]
        folds = sum(later[: len(earlier)] != earlier for earlier, later in pairwise(histories))
        table.figure("requests that do not extend the one before", folds, "of 35", 7)


if __name__ == "__main__":
    main()
