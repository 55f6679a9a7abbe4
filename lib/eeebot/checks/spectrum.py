"""Ranks lines by how much more the failing tests run them than the passing ones do."""

from collections import Counter
from collections.abc import Collection
from math import sqrt
from typing import NamedTuple

from eeebot.runners.report import Report, file_of
from eeebot.runners.table import belongs_to_tests, is_test_module


class Suspect(NamedTuple):
    score: float  # Ochiai's coefficient, from 0 to 1.
    path: str
    line: int
    failing: int  # How many of the failing tests run it.
    passing: int


def ranked(report: Report, failing: Collection[str]) -> list[Suspect]:
    """The lines of code that any of `failing` runs, the likeliest first."""
    failed, passed = _counted(report, failing), _counted(report, report.passes())
    suspects = []
    for path in failed:
        if not belongs_to_tests(path):
            others = passed.get(path, Counter())
            for line, times in failed[path].items():
                score = times / sqrt(len(failing) * (times + others[line]))
                suspects.append(Suspect(score, path, line, times, others[line]))
    return sorted(suspects, key=lambda each: (-each.score, each.path, each.line))


def lines_of(report: Report, test: str) -> dict[str, list[int]]:
    """Some runners record by the file of tests."""
    lines = report.lines or {}
    return lines.get(test) or lines.get(file_of(test), {})


def _counted(report: Report, tests: Collection[str]) -> dict[str, Counter[int]]:
    """Tests share their lists of lines, so each list is gone through once."""
    lists: dict[tuple[str, int], list[int]] = {}
    times = Counter[tuple[str, int]]()
    for test in tests:
        for path, lines in lines_of(report, test).items():
            if not is_test_module(path):
                lists[path, id(lines)] = lines
                times[path, id(lines)] += 1
    counts: dict[str, Counter[int]] = {}
    for key, lines in lists.items():
        counts.setdefault(key[0], Counter()).update(dict.fromkeys(lines, times[key]))
    return counts
