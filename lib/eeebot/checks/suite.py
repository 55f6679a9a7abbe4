"""The test suite as a check, and finding the tests whose result varies on one tree."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from typing import NamedTuple, TypedDict

from eeebot.base.cache import Cache
from eeebot.checks.running import Checks
from eeebot.runners import table
from eeebot.runners.report import OUTSIDE, UNSEEN, Report, TestResult, file_of
from eeebot.runners.runner import Runner
from eeebot.sandbox.scratch import Scratch
from eeebot.settings.instance import GateSettings

MAX_REPEATED = 100


class Tests(NamedTuple):
    paths: Collection[str]  # The tree's files.
    runners: Collection[Runner]
    files: Collection[str] | None  # Whose tests to run, or None for all.
    skip: Collection[str]

    def identity(self) -> object:
        files = None if self.files is None else sorted(self.files)
        return [runner.name for runner in self.runners], files, sorted(self.skip)

    def run(self, scratch: Scratch, gate: GateSettings) -> Report:
        report, before = Report(), change_times(scratch, self.paths)
        for runner in self.runners:
            report.add(runner.run_tests(scratch, gate, self.files, self.skip))
        after = change_times(scratch, self.paths)
        report.rewritten = [path for path in before if before[path] != after.get(path)]
        return report


class Run(NamedTuple):
    """A run of the tests that can be made again."""

    checks: Checks
    tree: str
    files: Collection[str] | None = None
    skip: Collection[str] = ()
    runner: Runner | None = None  # None for each that the tree has tests for.

    @property
    def check(self) -> Tests:
        paths = self.checks.repository.files(self.tree)
        runners = [self.runner] if self.runner else table.of_tree(paths, self.checks.gate)
        return Tests(paths, runners, self.files, self.skip)

    def report(self) -> Report:
        return self.checks.run(self.check, self.tree)

    def recall(self) -> Report:
        return self.checks.recall(self.check, self.tree)

    def first_failures(self, names: Collection[str]) -> list[str]:
        """Run only these tests or files, until one fails or hangs. Nothing is recorded."""
        with self.checks.prepared(self.tree) as (scratch, failure):
            if failure:
                return list(names)
            for runner in self.check.runners:
                own = [name for name in names if runner is (self.runner or table.of_test(name))]
                gate = self.checks.gate
                if failed := own and runner.first_failures(scratch, gate, own, self.skip):
                    return failed
        return []

    def repeat(self, names: Collection[str]) -> list[dict[str, TestResult]]:
        """The first round is left out: a test may leave a file that all later rounds find."""
        rounds: list[dict[str, TestResult]] = []
        with self.checks.prepared(self.tree) as (scratch, failure):
            for runner in () if failure else self.check.runners:
                if own := [
                    name for name in names if runner is (self.runner or table.of_test(name))
                ]:
                    missing = dict.fromkeys(own, TestResult("missing"))
                    results = runner.repeat(scratch, self.checks.gate, own)[1:]
                    rounds += (missing | each for each in results)
        return rounds


class WholeRun(TypedDict):
    """What the latest run of all of main's tests showed on this host."""

    seconds: float
    failures: list[str]


def note_whole_run(cache: Cache, report: Report) -> None:
    cache.put("whole run", "", WholeRun(seconds=report.seconds, failures=list(report.failures())))


def last_whole_run(cache: Cache) -> WholeRun:
    """With none, the suite counts as quick, so that all of it runs."""
    known: WholeRun | None = cache.get("whole run", "")
    return known or WholeRun(seconds=0, failures=[])


class Unsteady(NamedTuple):
    by_chance: set[str]  # Both passed and failed when repeated on their own.
    all: set[str]  # Those, and the ones that ended otherwise in a second run like the first.


def unsteady(run: Run, report: Report, names: Collection[str]) -> Unsteady:
    """Those of `names` that do not always end as they did in `report`."""
    # To repeat a hang would cost its time limit again and again.
    names = [name for name in names if report.of(name).status in ("passed", "failed")]
    names = names[:MAX_REPEATED]
    if not names:
        return Unsteady(set(), set())
    rounds, passed = run.repeat(names), report.passes()
    seen = {n: {each[n].status == "passed" for each in rounds if n in each} for n in names}
    varying = {name for name in names if len(seen[name]) > 1}
    # A test that is steadily different on its own may depend on the tests that run before it.
    contrary = {name for name in names if seen[name] == {name not in passed}}
    changed = contrary & (passed ^ run.report().passes()) if contrary else set()
    return Unsteady(varying, varying | changed)


def open_to_chance(run: Run, report: Report, names: Collection[str]) -> list[str]:
    """Those of `names` that could vary, going by what they ran. Only these are worth repeating."""
    lines, repository = report.lines or {}, run.checks.repository

    @cache
    def chancy_lines(path: str) -> set[int]:
        runner, source = table.of_file(path), repository.read_path(run.tree, path) or b""
        pattern = re.compile(runner.chance.encode() if runner else b"")
        return {
            number for number, line in enumerate(source.splitlines(), 1) if pattern.search(line)
        }

    @cache
    def imports_chance(test: str) -> bool:
        """What it imports from outside the tree, such as a built file, may do anything."""
        graph = table.import_graph(repository, run.checks.cache, run.tree)
        sources = [path for path in graph.needed_by([test]) if table.of_file(path)]
        names = (name for path in sources for name in graph.mentions.get(path, ()))
        return (
            test not in graph.files
            or any(map(chancy_lines, sources))
            or not all(map(graph.named, names))
        )

    def is_open(name: str) -> bool:
        reads = report.reads.get(name, ())
        if UNSEEN in reads:
            return True
        if name not in lines:
            return not table.of_test(name).chance_by_imports or imports_chance(file_of(name))
        at_import = lines.get(OUTSIDE, {}).items()
        ran = [
            *lines[name].items(),
            *(
                each
                for each in at_import
                if each[0] == file_of(name) or not table.is_test_module(each[0])
            ),
        ]
        is_in_lines = any(not chancy_lines(path).isdisjoint(numbers) for path, numbers in ran)
        return is_in_lines or any(chancy_lines(path) for path in reads if table.of_file(path))

    return list(filter(is_open, names))


def change_times(scratch: Scratch, paths: Collection[str]) -> dict[str, int]:
    """No process can set these back, so a file that was changed and restored shows too."""
    times = {}
    for path in paths:
        with suppress(OSError):
            times[path] = os.lstat(f"{scratch.tree}/{path}").st_ctime_ns
    return times
