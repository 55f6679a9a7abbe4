"""A warm cycle on a one-line fix, beside the project's own incremental test run, for each runner.

The harness's fixed cost is the same cycle on the smallest Python project, outside the sandbox.
"""

import os
import sys
from pathlib import Path

from bench._measuring import Table, adopted, cost_of, fix, in_turns, make, workshop
from bench._measuring import installed as install
from projects import others
from projects.check import CASES
from support.languages import SAMPLES
from support.project import SHELF_FILES, Project
from support.scripted_model import call, edit, finish

MAX_RUNS = 4


def subjects(folder):
    """Each a project, its test command, a file, and a line of that with a fault for it."""
    for name, source in others.SOURCES.items():
        yield name, others.fresh(name, folder / name), source.command, *CASES[name][:3]
    jest = SAMPLES["jest"]
    yield "jest", jest.create(folder / "jest"), jest.command, jest.code, *jest.fault


def measure(python, model, shelf, project, command, path, line, fault):
    source = project.read(path)

    def anew(text):
        return {path: f"{text}// {os.urandom(8).hex()}\n"}  # So that no verdict is known.

    def plain():
        project.write(anew(source))
        # A comment leaves Go's program as it was, and Go would replay its results with no run.
        cost = cost_of("sh", "-c", f"{command} 2>&1", cwd=project.root, GOFLAGS="-count=1")
        project.git("checkout", "--", path)
        return cost

    def cycle():
        faulty = f"{fault} /* {os.urandom(8).hex()} */"  # The same one again would be a revert.
        project.commit(anew(source.replace(line, faulty)), "Seed a fault")
        make(python, project, "local-ci")
        model.will(edit(path, faulty, line), call("run", command=command), finish())
        cost = make(python, project, "cycle")
        assert " integrated: " in cost.output and not model.replies, cost.output
        return cost

    adopted(python, project)
    return in_turns(plain, cycle, lambda: fix(python, shelf, model))


def main(names):
    python = install()
    with workshop(python) as (folder, model), Table() as table:
        shelf = adopted(python, Project.create(Path(folder, "shelf"), SHELF_FILES))
        for name, *subject in subjects(folder):
            if name in names or not names:
                plain, cycle, python_cycle = measure(python, model, shelf, *subject)
                fixed = python_cycle.own_seconds
                title = f"{name}, a cycle beyond the fixed {fixed:.3g} s, in runs of `{subject[1]}`"
                table.ratio(title, cycle.seconds - fixed, plain.seconds, "s", MAX_RUNS)


if __name__ == "__main__":
    main(sys.argv[1:])
