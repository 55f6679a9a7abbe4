"""Ranks lines by how much more the failing tests run them than the passing ones do."""

from collections import Counter
from collections.abc import Collection
from itertools import pairwise, zip_longest
from math import sqrt
from typing import NamedTuple

from eeebot.runners.report import Report, file_of
from eeebot.runners.table import belongs_to_tests, is_test_module

_Step = tuple[int, int | None]


class Suspect(NamedTuple):
    score: float  # Ochiai's coefficient, from 0 to 1.
    path: str
    line: int
    failing: int  # How many of the failing tests run it.
    passing: int
    then: int | None = None  # By jumps, the next line that ran.

    def is_run_by(self, files: dict[str, list[int]]) -> bool:
        lines = files.get(self.path, [])
        if self.then is None:
            return self.line in lines
        return (self.line, self.then) in pairwise(lines)


def ranked(report: Report, failing: Collection[str], by_jumps: bool = False) -> list[Suspect]:
    """The lines of code that any of `failing` runs, the likeliest first.

    A wrong condition is often run by every test, but only the failing ones skip what follows it.
    `by_jumps` ranks each line together with the next one that ran, which shows that.
    """
    failed, passed = (_counted(report, tests, by_jumps) for tests in (failing, report.passes()))
    suspects = []
    for path in failed:
        if not belongs_to_tests(path):
            others = passed.get(path, Counter())
            for step, times in failed[path].items():
                score = times / sqrt(len(failing) * (times + others[step]))
                suspects.append(Suspect(score, path, step[0], times, others[step], step[1]))
    return sorted(suspects, key=lambda each: (-each.score, each.path, each.line))


def lines_of(report: Report, test: str) -> dict[str, list[int]]:
    """Some runners record by the file of tests."""
    lines = report.lines or {}
    return lines.get(test) or lines.get(file_of(test), {})


def _counted(report: Report, tests: Collection[str], by_jumps: bool) -> dict[str, Counter[_Step]]:
    """Tests share their lists of lines, so each list is gone through once."""
    lists: dict[tuple[str, int], list[int]] = {}
    times = Counter[tuple[str, int]]()
    for test in tests:
        for path, lines in lines_of(report, test).items():
            if not is_test_module(path):
                lists[path, id(lines)] = lines
                times[path, id(lines)] += 1
    counts: dict[str, Counter[_Step]] = {}
    for key, lines in lists.items():
        steps = zip_longest(lines, lines[1:] if by_jumps else ())
        counts.setdefault(key[0], Counter()).update(dict.fromkeys(steps, times[key]))
    return counts
