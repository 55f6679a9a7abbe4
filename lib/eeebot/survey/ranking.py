"""Which seeded faults to try first, and which gaps in the tests are worth a pull request."""

import math
import re
from collections.abc import Sequence
from datetime import timedelta
from itertools import islice

from eeebot.checks.mutants import Coverage
from eeebot.git.repository import Repository
from eeebot.runners.faults import Function, Seed

MAX_COMMITS = 200
LATELY = timedelta(days=30)  # Before main's tip, so that mere time changes no ranking.
MIN_WORTH = 3
_FIX = re.compile(r"(?i)\b(fix(e[sd])?|bug|regression|crash(es)?)\b")
_UNRUN_FACTOR = 1.5  # A fault on a line that never runs is rarely one that changes nothing.


class Interest:
    """More for code that changed lately, was fixed before, or is public."""

    def __init__(self, repository: Repository, tip: str) -> None:
        self._changed: set[str] = set()
        self._fixed: set[str] = set()
        since = repository.commit_info(tip).time - LATELY.total_seconds()
        for commit in islice(repository.first_parents(tip), MAX_COMMITS):
            is_fix = _FIX.search(commit.message.partition("\n")[0])
            if commit.parents and (is_fix or commit.time > since):
                paths = repository.changes(commit.parents[0], commit.id).keys()
                self._changed |= paths if commit.time > since else set()
                self._fixed |= paths if is_fix else set()

    def of(self, function: Function) -> float:
        interest = 1.2 if function.is_public else 1.0
        interest *= 1.3 if function.path in self._changed else 1
        return interest * (1.3 if function.path in self._fixed else 1)


def is_entered(function: Function, coverage: Coverage) -> bool:
    return any(coverage.is_run(function.path, lines) for lines in function.statements)


def worth_showing(missed: Sequence[Seed], coverage: Coverage) -> list[Seed]:
    """The weightiest first, and one a line."""
    by_line: dict[int, Seed] = {}
    for seed in sorted(missed, key=lambda each: -_weight(each, coverage)):
        by_line.setdefault(seed.fault.line, seed)
    return list(by_line.values())


def worth(function: Function, shown: Sequence[Seed], coverage: Coverage) -> float:
    """Each further fault adds half as much as the one before. Zero if it is not worth a change."""
    total = sum(_weight(seed, coverage) * 0.5**place for place, seed in enumerate(shown))
    return total * _reliance(function, coverage) if total >= MIN_WORTH else 0


def _reliance(function: Function, coverage: Coverage) -> float:
    """From 0.3 to 1. Code that many tests pass through matters more than code that none needs."""
    body = [line for lines in function.statements for line in lines]
    tests = len(coverage.tests_of(function.path, body))
    return min(0.3 + 0.5 * math.log10(1 + tests), 1)


def _weight(seed: Seed, coverage: Coverage) -> float:
    return seed.weight * (1 if coverage.is_run(seed.fault.path, seed.statement) else _UNRUN_FACTOR)
