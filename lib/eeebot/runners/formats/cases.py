"""What the formats share: their limits, and turning what a parser found into a `Report`."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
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
    status: str
    detail: str = ""


def report_of(read: Callable[[bytes], Iterable[Case]], content: bytes, name: Namer) -> Report:
    """A report that is empty, cut off or past a limit has no tests, and says `could_not_run`."""
    try:
        if len(content) > MAX_BYTES:
            raise UnreadableError(f"is larger than {MAX_BYTES:,} bytes")
        if not content.strip():
            raise UnreadableError("is empty")
        tests = _named(read(content), name)
    except UnreadableError as error:
        return Report(could_not_run=CouldNotRun("broken", f"the report {error}"))
    return Report(tests, found=len(tests))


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
