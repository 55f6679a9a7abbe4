"""What the formats share: their limits, and turning what a parser found into a `Report`."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from eeebot.base.text import clip
from eeebot.runners.report import CouldNotRun, Report, TestResult

MAX_BYTES = 16_000_000
MAX_DEPTH = 50
MAX_CASES = 100_000
MAX_DETAIL = 4000

# Makes a test's name, `path::name`, from its titles: those of its suites, outermost first, and
# then its own. The first is its file, if the report says.
Namer = Callable[[Sequence[str]], str]


class UnreadableError(Exception):
    """Its text follows "the report"."""


class Case(NamedTuple):
    titles: tuple[str, ...]
    status: str  # passed, skipped, failed or, for a suite that fails outside its tests, crashed
    detail: str = ""


def report_of(
    read: Callable[[bytes], Iterable[Case]], contents: Sequence[bytes], name: Namer
) -> Report:
    """A report that is empty, cut off or past a limit has no tests, and says `could_not_run`."""
    try:
        if sum(map(len, contents)) > MAX_BYTES:
            raise UnreadableError(f"is larger than {MAX_BYTES:,} bytes")
        if not all(map(bytes.strip, contents)):
            raise UnreadableError("is empty")
        tests = _named((case for content in contents for case in read(content)), name)
    except UnreadableError as error:
        return Report(could_not_run=CouldNotRun("broken", f"the report {error}"))
    return Report(tests, found=len(tests))


def is_file_in(tree: Path, title: str) -> bool:
    return "." in title and not title.startswith("/") and os.path.isfile(f"{tree}/{title}")


def require_within_limits(cases: int, depth: int) -> None:
    if cases > MAX_CASES:
        raise UnreadableError(f"has more than {MAX_CASES:,} tests")
    if depth > MAX_DEPTH:
        raise UnreadableError(f"is nested more than {MAX_DEPTH} deep")


def _named(cases: Iterable[Case], name: Namer) -> dict[str, TestResult]:
    """Tests of one name become its cases, so that none can hide another."""
    tests: dict[str, TestResult] = {}
    seen: Counter[str] = Counter()
    for case in cases:
        unique = plain = name(case.titles)
        while unique in tests:
            seen[plain] += 1
            unique = f"{plain}[{seen[plain] + 1}]"
        tests[unique] = TestResult(case.status, clip(case.detail, MAX_DETAIL).strip("\n"))
    return tests
