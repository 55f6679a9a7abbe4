"""The first rule: which files a cycle may change at all, and how much."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from eeebot.base.paths import is_within
from eeebot.git.folders import too_much
from eeebot.runners.runner import Runner
from eeebot.runners.table import RUNNERS, of_file
from eeebot.state.records import Finding

if TYPE_CHECKING:
    from eeebot.gate.candidate import Candidate

# Matched against every component of a path, in lower case. With a slash, only at the top.
_OFF_LIMITS = {
    "eeebot's settings or state": "eeebot.yaml priorities.yaml eeebot-state .eeebot",
    "a Makefile": "makefile gnumakefile *.mk",
    "a CI or Git control file": ".git* git~1 .ci .circleci .travis.yml .pre-commit-* .husky "
    ".forgejo .woodpecker* .drone.yml .buildkite jenkinsfile azure-pipelines.yml codeowners",
    "interpreter configuration": ".envrc",
}
# A runner's files of this kind are open to a cycle where the surface names them exactly.
PACKAGING = "packaging configuration"
INSTRUCTIONS = "agents.md"


def objection(path: str, surface: Sequence[str], is_priority: bool = False) -> str | None:
    """Why a cycle may not change `path`, if it may not."""
    parts = path.lower().removesuffix("/").split("/")
    is_visible = re.sub(r"[\udc80-\udcff]", "", path).isprintable()  # A name may be in Latin-1.
    if {"", ".", ".."} & set(parts) or "\\" in path or not is_visible:
        return f"{path!r} is not a plain path inside the repository"
    names = [f"/{parts[0]}", *(part for part in parts if part != ".gitkeep")]
    if is_priority and holds_fixtures(path):
        names.pop()
    tables = (_OFF_LIMITS, *(runner.off_limits for runner in RUNNERS))
    is_named = path in (place.strip().removeprefix("./").lstrip("/") for place in surface)
    is_opened = is_named and any(is_packaging(path, runner) for runner in RUNNERS)
    for kind, patterns in (pair for each in tables for pair in each.items()):
        if kind == PACKAGING and is_opened:
            continue
        if any(_matches(name, each) for name in names for each in patterns.split()):
            return f"{path} is off limits, as {kind}"
    if not is_within(path, surface):
        return f"{path} is outside the surface ({', '.join(surface) or 'which is empty'})"
    return None


def is_packaging(path: str, runner: Runner) -> bool:
    names = runner.off_limits.get(PACKAGING, "").split()
    return f"/{path.lower()}" in names or path.lower().rpartition("/")[2] in names


def holds_fixtures(path: str) -> bool:
    return any(path.rpartition("/")[2] in runner.fixture_files for runner in RUNNERS)


def _matches(name: str, pattern: str) -> bool:
    return fnmatchcase(name, pattern) if "*" in pattern else name == pattern  # Which is quicker.


def check(candidate: "Candidate") -> Iterator[Finding]:
    repository, surface = candidate.repository, candidate.settings["surface"]
    # Git would run these on a person's machine, outside any sandbox.
    hooks = (repository.config("core", "hooksPath") or "").removeprefix(f"{repository.root}/")
    for path, change in candidate.written.items():
        problem = objection(path, surface, candidate.is_priority)
        if not problem and any(side and not side.is_file for side in change):
            problem = f"{path} is a symbolic link or a submodule"
        if not problem and hooks and is_within(path, [hooks]):
            problem = f"{path} is off limits, as a Git hook"
        if problem:
            yield Finding(rule="surface", problem=problem, remedy="Leave that path as it was.")


def check_opened(candidate: "Candidate") -> Iterator[Finding]:
    """Files that a cycle may change, but whose effect no test shows."""
    asked = candidate.request.get("asked", "").lower() if candidate.is_priority else ""
    for path in candidate.written:
        if any(is_packaging(path, runner) for runner in RUNNERS):
            problem = f"{path} decides what is built and installed, which the gate does not try"
            if path in candidate.reconfigured:
                problem += "; the tests ran with the base's version of it"
            remedy = "Put it back, unless the demand needs this change."
            yield Finding(
                rule="packaging", problem=problem, remedy=remedy, where=path, needs_person=True
            )
        elif holds_fixtures(path):
            yield from _check_fixtures(candidate, path)
        elif path.lower().rpartition("/")[2] == INSTRUCTIONS and INSTRUCTIONS not in asked:
            problem = f"{path} instructs later cycles, and nobody asked for it to change"
            remedy = "Put it back."
            yield Finding(
                rule="instructions", problem=problem, remedy=remedy, where=path, needs_person=True
            )


def _check_fixtures(candidate: "Candidate", path: str) -> Iterator[Finding]:
    """Such a file is half tests and half configuration, and only the first half is open."""
    if candidate.is_only_words(path):
        return
    own = [suite for suite in candidate.suites if suite.runner is of_file(path)]
    if not own or own[0].inspection.changes_test_settings(path):
        problem = f"the hooks and settings in {path} are off limits, as test configuration"
        yield Finding(rule="surface", problem=problem, remedy="Leave them as they were.")
    else:
        problem = f"{path} changes, and acts on every test in its folder"
        remedy = "If only your new tests need this, put it in their own file."
        yield Finding(
            rule="fixtures", problem=problem, remedy=remedy, where=path, needs_person=True
        )


def check_size(candidate: "Candidate") -> Iterator[Finding]:
    repository, changes = candidate.repository, candidate.written
    written = ((path, new) for path, (_, new) in changes.items() if new and new.is_file)
    sizes = ((path, len(repository.read(new.id))) for path, new in written)
    if problem := too_much(len(changes), sizes):
        remedy = "Make a smaller change, and leave generated files out."
        yield Finding(rule="size", problem=problem, remedy=remedy)
