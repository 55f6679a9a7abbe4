"""What the formats share: their limits, and turning what a parser found into a `Report`."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from eeebot.runners.report import CouldNotRun, Report, by_name, outcome

MAX_BYTES = 16_000_000
MAX_DEPTH = 50
MAX_CASES = 100_000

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
        found = (case for content in contents for case in read(content))
        tests = by_name((name(case.titles), outcome(case.status, case.detail)) for case in found)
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
