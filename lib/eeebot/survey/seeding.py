"""Tries the seeded faults in batches, and remembers each result so that a later run resumes."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from eeebot.base.text import digest
from eeebot.checks import mutants
from eeebot.checks.mutants import BATCH_SECONDS, Coverage
from eeebot.runners import table
from eeebot.runners.faults import Function, Seed, Trial
from eeebot.runners.report import file_of
from eeebot.survey.sweep import Sweep

MAX_BATCH = 400
MAX_CONFIRMED_AT_ONCE = 32
_KIND = "seeded faults"


class _Result(NamedTuple):
    is_caught: bool
    by: str  # The test, where it is known.
    version: str  # Of the function, and of the tests on which the result rests.


class Seeding:
    def __init__(self, sweep: Sweep, coverage: Coverage, functions: Sequence[Function]) -> None:
        self._sweep, self._coverage, self._functions = sweep, coverage, functions
        self._files = sweep.repository.files(sweep.tip)
        self._results: dict[str, dict[str, _Result]] = {}  # By path, and then by `_key`.
        self._code: dict[tuple[str, str], str] = {}
        for path, own in groupby(sorted(functions, key=_path), _path):
            lines = sweep.repository.read(self._files[path].id).splitlines()
            kept = sweep.instance.cache.get(_KIND, path) or {}
            results = self._results.setdefault(path, {})
            for function in own:
                code = lines[function.lines.start - 1 : function.lines.stop - 1]
                self._code[path, function.name] = digest(repr(code))
                keys = (_key(function, seed) for seed in function.seeds)
                results |= {key: _Result(*kept[key]) for key in keys if key in kept}

    def fates_in(self, function: Function) -> dict[Seed, bool]:
        """Whether each of its faults that has been tried was caught."""
        results = ((seed, self._known(function, seed)) for seed in function.seeds)
        return {seed: result.is_caught for seed, result in results if result}

    def missed_in(self, function: Function) -> list[Seed]:
        """None until all its faults are tried, so that a finding does not grow from day to day."""
        fates = self.fates_in(function)
        is_whole = len(fates) == len(function.seeds)
        return [seed for seed, is_caught in fates.items() if is_whole and not is_caught]

    def run(self) -> None:
        """One batch is always run, so that every survey gets further."""
        due = [(f, seed) for f in self._functions for seed in f.seeds if self._is_due(f, seed)]
        due.sort(key=lambda each: self._urgency(*each))
        while due:
            self._sweep.progress.doing = f"seeding faults, with {len(due):,} to go"
            runner = table.of_file(due[0][0].path)
            batch = [each for each in due[:MAX_BATCH] if table.of_file(each[0].path) is runner]
            done = set(self._try(batch))
            for path in {seed.fault.path for seed in done}:
                self._sweep.instance.cache.put(_KIND, path, self._results[path])
            due = [each for each in due if each[1] not in done]
            if self._sweep.seconds_left <= 0:
                return

    def _try(self, batch: Sequence[tuple[Function, Seed]]) -> list[Seed]:
        """The seeds that it got to."""
        sweep, homes = self._sweep, {seed: function for function, seed in batch}
        trials = {s: Trial(s.fault, tests) for f, s in batch if (tests := self._tests_for(f, s))}
        seconds = min(BATCH_SECONDS, max(sweep.seconds_left, 0))
        quick = list(trials.values())
        fates = quick and mutants.try_quickly(
            sweep.checks, sweep.tip, self._coverage, quick, seconds
        )
        found = dict(zip(trials, fates or (), strict=False))
        reached = [seed for seed in homes if seed in found or seed not in trials]
        doubtful = []
        for seed in reached:
            fate = found.get(seed)
            is_missed = fate is None or fate.result == "missed"
            if fate and fate.by:
                self._note(homes[seed], seed, True, fate.by)
            elif is_missed and not self._coverage.runs_at_import(seed.fault.path, seed.statement):
                self._note(homes[seed], seed, False)
            else:
                doubtful.append(seed)
        for start in range(0, len(doubtful), MAX_CONFIRMED_AT_ONCE):
            group = doubtful[start : start + MAX_CONFIRMED_AT_ONCE]
            missed = set(mutants.missed(sweep.checks, sweep.tip, sweep.report, group))
            for seed in group:
                self._note(homes[seed], seed, seed not in missed)
            if sweep.seconds_left <= 0:
                break
        return reached

    def _tests_for(self, function: Function, seed: Seed) -> list[str]:
        """The one that caught it last time goes first."""
        tests = self._coverage.tests_meeting(seed)
        known = self._known(function, seed)
        return sorted(tests, key=lambda test: test != known.by) if known else tests

    def _known(self, function: Function, seed: Seed) -> _Result | None:
        return self._results[function.path].get(_key(function, seed))

    def _note(self, function: Function, seed: Seed, is_caught: bool, by: str = "") -> None:
        result = _Result(is_caught, by, self._version(function, seed, by))
        self._results[function.path][_key(function, seed)] = result

    def _is_due(self, function: Function, seed: Seed) -> bool:
        known = self._known(function, seed)
        return not known or known.version != self._version(function, seed, known.by)

    def _urgency(self, function: Function, seed: Seed) -> int:
        """A finding that may have ended, then what was never tried, then what was caught."""
        known = self._known(function, seed)
        return 2 * known.is_caught if known else 1

    def _version(self, function: Function, seed: Seed, by: str) -> str:
        tests = self._coverage.tests_meeting(seed)
        files = sorted(set(map(file_of, [by] if by in tests else tests)))
        blobs = [self._files[file].id for file in files if file in self._files]
        return digest(self._code[function.path, function.name], blobs, by in tests)


def _key(function: Function, seed: Seed) -> str:
    return f"{function.name} {seed.id}"


def _path(function: Function) -> str:
    return function.path
