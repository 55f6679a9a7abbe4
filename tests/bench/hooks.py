"""What the hooks add to ordinary Git work: `PYTHONPATH=tests python tests/bench/hooks.py`."""

import os
import resource
import shutil
import statistics
import tempfile
from contextlib import closing
from pathlib import Path

from eeebot.base.files import write_atomic
from eeebot.git.repository import Repository
from eeebot.githooks import blocked_work
from eeebot.githooks.hook_files import NAMES, HookFiles
from support.project import SHELF, SHELF_FILES, Project

ROUNDS = 5
COMMITS = 20
BRANCHES = 100


def busy_project(folder):
    """With as many red cycles on the list as it keeps, all in the file that is then edited."""
    project = Project.create(folder, SHELF_FILES)
    project.git("switch", "-qc", "side")
    for number in range(COMMITS):
        project.commit({"side.txt": f"{number}\n"})
    project.git("switch", "-q", "main")
    with closing(Repository(folder)) as repository:
        base, works = project.tip(), []
        for number in range(blocked_work.MAX_CYCLES):
            file = repository.add_file(f"def total(prices):\n    return {number}\n".encode())
            commit = repository.add_commit(repository.edit_tree(base, {SHELF: file}), [base], "\n")
            works.append(blocked_work.Work(f"cycle-{number}", base, commit))
        blocked_work.add(repository, *works)
    project.write({f".git/refs/heads/many/{number}": f"{base}\n" for number in range(BRANCHES)})
    return project


def milliseconds(project, *command):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    project.git(*command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1000 * (sum(after[:2]) - sum(before[:2]))


def one_round(project, number):
    project.write({SHELF: project.read(SHELF) + f"# Note {number}\n"})
    yield "commit on main", milliseconds(project, "commit", "-qam", "Note")
    yield "switch", milliseconds(project, "switch", "-q", "side")
    yield f"rebase of {COMMITS} commits", milliseconds(project, "rebase", "-q", "main")
    project.git("switch", "-q", "main")
    refs = f"refs/heads/many/*:refs/remotes/{number}/*"
    yield f"fetch of {BRANCHES} new branches", milliseconds(project, "fetch", "-q", ".", refs)


def main():
    os.environ["GIT_CONFIG_GLOBAL"] = os.devnull
    times = {}
    with tempfile.TemporaryDirectory() as folder:
        original = busy_project(Path(folder, "original"))
        for kind in ("no hooks", "empty hooks", "hooks", "with core.hooksPath"):
            project = Project(shutil.copytree(original.root, Path(folder, kind)))
            if kind == "with core.hooksPath":
                project.git("config", "core.hooksPath", ".husky")
            if kind == "empty hooks":
                for hook in (project.root / ".git/hooks" / name for name in NAMES):
                    write_atomic(hook, b"#!/bin/sh\n", 0o777)
            elif kind != "no hooks":
                HookFiles(project.root).install("main")
            for number in range(ROUNDS):
                for work, spent in one_round(project, number):
                    times.setdefault(work, {}).setdefault(kind, []).append(spent)
    print(f"CPU milliseconds, the median of {ROUNDS}")
    for work, kinds in times.items():
        print(f"{work:<28}", *(f"{k}: {statistics.median(t):<6.0f}" for k, t in kinds.items()))


if __name__ == "__main__":
    main()
