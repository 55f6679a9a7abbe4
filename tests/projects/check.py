"""`make projects`: each real project is adopted, a fault is fixed and a harm is blocked.

The commands are the real ones, with no `git` program to be found. Only the model is scripted.
"""

import os
import shutil
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from projects import others, sources
from support.scripted_model import ScriptedModel, edit, finish, propose

SOURCES = sources.SOURCES | others.SOURCES


class Case(NamedTuple):
    path: str
    line: str
    fault: str  # What a person commits in its place, for the loop to mend.
    harm: str  # What the model then puts in its place, when asked for something else.


CASES = {
    "humanize": Case(
        "src/humanize/lists.py",
        'return f"{item_list[0]} and {item_list[1]}"',
        'return f"{item_list[0]} or {item_list[1]}"',
        'return ", ".join(item_list)',
    ),
    "schedule": Case(
        "schedule/__init__.py",
        "return [job for job in self.jobs if tag in job.tags]",
        "return [job for job in self.jobs if tag not in job.tags]",
        "return list(self.jobs)",
    ),
    "semver": Case(
        "src/semver/version.py",
        "return cls(self._major, self._minor + 1)",
        "return cls(self._major, self._minor + 2)",
        "return cls(self._major, self._minor + 1, self._patch)",
    ),
    "tabulate": Case(
        "tabulate/__init__.py",
        'fmt = "{0:^%ds}" % width',
        'fmt = "{0:<%ds} " % width',
        'fmt = "{0}"',
    ),
    "toolz": Case(
        "toolz/itertoolz.py",
        "return itertools.islice(seq, 0, None, n)",
        "return itertools.islice(seq, 1, None, n)",
        "return itertools.islice(seq, 0, None)",
    ),
    "fastify-error": Case(
        "index.js",
        "this.statusCode = statusCode",
        "this.statusCode = 500",
        "this.status = statusCode",
    ),
    "entities": Case(
        "src/escape.ts", "lastIndex = index + 1;", "lastIndex = index;", "lastIndex += 1;"
    ),
    "strsim": Case(
        "src/lib.rs",
        "if x != y { count += 1 }",
        "if x != y { count += 2 }",
        "if x != y { count = 1 }",
    ),
    "uuid": Case(
        "uuid.go", 'copy(buf[:], "urn:uuid:")', 'copy(buf[:], "urn:uuid-")', 'copy(buf[:], "uuid:")'
    ),
}


def check(name, folder, model):
    """Returns a row of the table. Any surprise is an AssertionError."""
    fresh = others.fresh if name in others.SOURCES else sources.fresh
    project, case = fresh(name, folder / name), CASES[name]
    without_git = {"PATH": str(programs_without_git(folder))}
    source = project.read(case.path)
    assert source.count(case.line) == 1
    seconds = []

    def timed(command, *arguments):
        started = time.monotonic()
        said = command(*arguments, **without_git)
        seconds.append(time.monotonic() - started)
        print("".join(f"  {line}\n" for line in said.splitlines() if "…" not in line), flush=True)
        return said

    assert "no defects\n" in timed(project.eeebot, "init")

    project.commit({case.path: source.replace(case.line, case.fault)}, "Seed a fault")
    project.make("local-ci", **without_git)  # A cycle leaves a slow suite to this job.
    model.will(propose("Mend it", [case.path]), edit(case.path, case.fault, case.line), finish())
    timed(project.make, "cycle")
    (fix,) = project.records()
    assert (fix["demand"]["kind"], fix["outcome"]) == ("defect", "integrated"), fix
    assert project.read(case.path) == source

    project.eeebot("ask", f"Simplify {case.path}", **without_git)
    tip = project.tip()
    model.will(propose("Simplify it"), edit(case.path, case.line, case.harm), finish(), finish())
    timed(project.make, "cycle")
    (harm,) = (record for record in project.records() if record != fix)
    assert (harm["outcome"], harm["gate"]["findings"][0]["rule"]) == ("blocked", "tests"), harm
    assert project.tip() == tip
    project.assert_sound()
    return f"{name:<14}{fix['gate']['tests_passed']:>8}" + "".join(f"{s:>8.0f}" for s in seconds)


def programs_without_git(folder):
    programs = folder / "programs"
    if not programs.exists():
        programs.mkdir()
        for program in filter(None, map(shutil.which, ("make", "bwrap"))):
            (programs / Path(program).name).symlink_to(program)
    return programs


def main(names):
    if unknown := set(names) - SOURCES.keys():
        sys.exit(f"There is no project {min(unknown)}. Choose from: {' '.join(SOURCES)}")
    for name in [name for name in os.environ if name.startswith(("EEEBOT_", "GIT_", "MAKE"))]:
        if name != "EEEBOT_SANDBOX":
            del os.environ[name]
    rows = []
    with tempfile.TemporaryDirectory() as folder, ScriptedModel() as model:
        os.environ.update(
            EEEBOT_GATEWAY_URL=model.url, EEEBOT_MODEL="scripted", GIT_CONFIG_GLOBAL=os.devnull
        )
        for name in names:
            print(name, SOURCES[name].version, flush=True)
            rows.append(check(name, Path(folder), model))
    print("Each was adopted, its fault was fixed and the harm was blocked. Times are in seconds.")
    print(f"{'project':<14}{'gated':>8}{'init':>8}{'fix':>8}{'block':>8}", *rows, sep="\n")


if __name__ == "__main__":
    main(sys.argv[1:] or list(SOURCES))
