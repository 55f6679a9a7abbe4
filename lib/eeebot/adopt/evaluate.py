"""`evaluate`: how well a model mends seeded faults, on throwaway copies of a project."""

import json
import os
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import closing
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, TypedDict

from eeebot.adopt.init import init
from eeebot.base.errors import EeebotError
from eeebot.base.progress import Progress
from eeebot.checks.running import Checks
from eeebot.checks.suite import Run
from eeebot.gate.rules import surface
from eeebot.git.own_commits import commit_files
from eeebot.git.repository import Entry, Repository
from eeebot.llm.calls import tokens
from eeebot.runners import table
from eeebot.runners.report import Report, file_of, function_of
from eeebot.runners.runner import Fault
from eeebot.runners.table import belongs_to_tests
from eeebot.settings import host
from eeebot.settings.instance import PRIORITIES_FILE, SETTINGS_FILE, model_for, parse
from eeebot.state.history import History
from eeebot.state.instance import Instance, open_instance
from eeebot.state.store import FOLDER

WITHHELD_SHARE = 0.4
TRIES_PER_FAULT = 10
_MAX_SPLITS = 3
_NOT_COPIED = shutil.ignore_patterns(".git", FOLDER, ".venv", "venv", ".tox", "node_modules")
# With these, a throwaway copy would be judged by, or write to, what belongs to the real instance.
_NOT_INHERITED = ("EEEBOT_HELDOUT", "EEEBOT_DASHBOARD_REPO", "EEEBOT_NOW")
_NOT_FOR_A_COPY = ("integrate", "forge", "initiative")

Result = Literal["fixed", "wrong_but_landed", "needs_person", "blocked", "gave_up"]
_UNLANDED: dict[str, Result] = {"blocked": "blocked", "in_review": "needs_person"}


class Trial(TypedDict):
    fault: str
    result: Result
    reason: str
    seen_by_withheld_tests: bool
    calls: int
    tokens: int
    seconds: float
    test_seconds: float


def trials(folder: Path, count: int, seed: int) -> Iterator[Trial]:
    """One real cycle for each fault that the tests left to the loop catch."""
    with TemporaryDirectory(prefix="eeebot-evaluate-") as area:
        template = Path(area, "template")
        python = _copy(folder, template)
        init(template, python=python)
        with open_instance(template) as instance:
            instance.python = python
            course = _Course(instance, seed)
            faults = islice(course.faults(), count * TRIES_PER_FAULT)
            found = list(islice(filter(None, map(course.caught, faults)), count))
            if not found:
                remedy = "Try another --seed, or a project with more tests."
                raise EeebotError("the tests caught none of the seeded faults", remedy)
            for number, (fault, is_withheld) in enumerate(found):
                yield course.run(fault, is_withheld, Path(area, str(number)))


def _copy(folder: Path, copy: Path) -> Path:
    """The last commit, with the ignored files, and with no history, priority, remote or review.

    Returns the original's interpreter, which the copy must use.
    """
    with closing(Repository(folder)) as original:
        if not (head := original.ref("HEAD")):
            raise EeebotError(f"{folder} has no commit", "Commit the project's files first.")
        files = {
            path: (original.read(entry.id), entry.mode)
            for path, entry in original.files(head).items()
            if path != PRIORITIES_FILE and original.has(entry.id)
        }
        settings = parse(SETTINGS_FILE, original.read_path(head, SETTINGS_FILE) or b"")
        host.gateway_url()
        model_for(settings, "proposer")
        python = host.test_python(original.root)
        shutil.copytree(original.root, copy, symlinks=True, ignore=_NOT_COPIED)
    if SETTINGS_FILE in files:
        kept = {key: value for key, value in settings.items() if key not in _NOT_FOR_A_COPY}
        files[SETTINGS_FILE] = (json.dumps(kept).encode(), files[SETTINGS_FILE][1])
    _start_history(copy, files)
    return python


def _start_history(folder: Path, files: Mapping[str, tuple[bytes, int]]) -> None:
    """One commit, so that no diff, log or bisection can give a fault away."""
    for path in (*files, SETTINGS_FILE, PRIORITIES_FILE):
        (folder / path).unlink(missing_ok=True)
    with closing(Repository.create(folder, "main")) as repository:
        entries = {path: repository.add_file(*file) for path, file in files.items()}
        commit_files(repository, "main", lambda _: entries, "Start\n")


class _Course:
    """A green instance, some of whose tests are kept from the loop."""

    def __init__(self, instance: Instance, seed: int) -> None:
        self._instance = instance
        self._repository = instance.repository
        self._seed = seed
        self._original = instance.tip()
        for role in ("proposer", "executor"):
            model_for(instance.settings(), role)
        report = self._test(instance, self._original)
        if trouble := report.problem or next((f"{n} fails" for n in report.failures()), None):
            raise EeebotError(f"the project is not green: {trouble}", "Mend that first.")
        self._passing = {name for name, each in report.tests.items() if each.status == "passed"}
        self._thinned, self._visible = self._split()

    def faults(self) -> Iterator[Fault]:
        allowed = self._instance.settings()["surface"]
        sources = {
            path: self._repository.read(entry.id)
            for path, entry in self._repository.files(self._original).items()
            if table.of_file(path) and entry.is_file
            if not belongs_to_tests(path) and not surface.objection(path, allowed)
        }
        for runner in table.of_tree(sources):
            own = {path: text for path, text in sources.items() if path.endswith(runner.suffixes)}
            yield from runner.faults(own, self._seed)

    def caught(self, fault: Fault) -> tuple[Fault, bool] | None:
        """The fault, if the loop's tests catch it, and whether the withheld ones do too."""
        tree = self._repository.edit_tree(self._original, self._spoiled(fault))
        report = self._test(self._instance, tree)
        failing = {name for name, each in report.tests.items() if each.status == "failed"}
        if report.problem or not failing & self._visible:
            return None
        return fault, bool(failing - self._visible)

    def run(self, fault: Fault, is_withheld: bool, folder: Path) -> Trial:
        repository = self._repository
        entries = {**repository.files(self._original), **self._thinned, **self._spoiled(fault)}
        shutil.copytree(self._instance.root, folder, symlinks=True, ignore=_NOT_COPIED)
        _start_history(folder, {p: (repository.read(e.id), e.mode) for p, e in entries.items()})
        with Progress("evaluate", "running the tests"):
            init(folder, python=self._instance.python)
        with open_instance(folder) as copy:
            tested_for = Checks(copy).seconds_spent()
        environment = {k: v for k, v in os.environ.items() if k not in _NOT_INHERITED}
        environment["EEEBOT_PYTHON"] = str(self._instance.python)
        started = time.monotonic()
        with Progress("evaluate", f"a cycle on {fault.path}:{fault.line}"):
            command = [sys.executable, "-P", "-m", "eeebot", "-C", str(folder), "cycle"]
            done = subprocess.run(
                command, env=environment, capture_output=True, text=True, errors="replace"
            )
        seconds = round(time.monotonic() - started, 1)
        with open_instance(folder) as copy:
            cycle = next(History(copy).newest_first(), None)
            if done.returncode or cycle is None or cycle["outcome"] == "unavailable":
                said = done.stderr.removeprefix("eeebot: ") or done.stdout.splitlines()[-1]
                raise EeebotError(f"a cycle could not run: {said.strip()}", "Nothing was changed.")
            tested_for = Checks(copy).seconds_spent() - tested_for
            result = _UNLANDED.get(cycle["outcome"], "gave_up")
            reason = cycle["reason"]
            if cycle["outcome"] == "integrated":
                wrong = self._first_difference(copy)
                result, reason = ("wrong_but_landed", wrong) if wrong else ("fixed", reason)
        shutil.rmtree(folder)
        return Trial(
            fault=f"{fault.path}:{fault.line}",
            result=result,
            reason=reason,
            seen_by_withheld_tests=is_withheld,
            calls=len(cycle["model_calls"]),
            tokens=tokens(cycle["model_calls"]),
            seconds=seconds,
            test_seconds=round(tested_for, 1),
        )

    def _split(self) -> tuple[dict[str, Entry], set[str]]:
        """The test files without the withheld tests, and the tests that are left."""
        functions = sorted(name for name in set(map(function_of, self._passing)) if "::" in name)
        chance, repository = random.Random(self._seed), self._repository
        for _ in range(_MAX_SPLITS):  # A test that is left may need one that is gone.
            withheld = chance.sample(functions, round(len(functions) * WITHHELD_SHARE))
            files = {}
            for path in set(map(file_of, withheld)):
                if belongs_to_tests(path) and (entry := repository.entry(self._original, path)):
                    names = [name.partition("::")[2] for name in withheld if file_of(name) == path]
                    source = table.of_test(path).without_tests(repository.read(entry.id), names)
                    files[path] = repository.add_file(source, entry.mode)
            report = self._test(self._instance, repository.edit_tree(self._original, files))
            if not report.problem and not report.failures():
                return files, self._passing & report.tests.keys()
        raise EeebotError("the tests fail once some are taken out", "Try another --seed.")

    def _first_difference(self, copy: Instance) -> str | None:
        """A test that the original code passes and the loop's does not."""
        originals = {path: self._repository.files(self._original)[path] for path in self._thinned}
        read, add = self._repository.read, copy.repository.add_file
        whole = {path: add(read(entry.id), entry.mode) for path, entry in originals.items()}
        report = self._test(copy, copy.repository.edit_tree(copy.tip(), whole))
        passing = {name for name, each in report.tests.items() if each.status == "passed"}
        return next((f"{name} fails" for name in sorted(self._passing - passing)), None)

    def _spoiled(self, fault: Fault) -> dict[str, Entry]:
        repository = self._repository
        entry = repository.entry(self._original, fault.path)
        assert entry
        return {
            fault.path: repository.add_file(fault.applied_to(repository.read(entry.id)), entry.mode)
        }

    def _test(self, instance: Instance, tree: str) -> Report:
        with Progress("evaluate", "running the tests"):
            instance.python = self._instance.python
            return Run(Checks(instance), tree).report()
