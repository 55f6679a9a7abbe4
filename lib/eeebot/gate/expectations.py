"""Shows a person how a priority changed the tests: each old line with its new form."""

from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import chain

from eeebot.base.text import count, one_line
from eeebot.gate.candidate import Candidate
from eeebot.git import diff
from eeebot.git.repository import Entry
from eeebot.state.records import Finding

MAX_LINES = 14
REMEDY = (
    "If the demand calls for this, a person will compare the old and the new expectations. "
    "If it does not, put the test back and change the code instead."
)


def for_a_person(candidate: Candidate, weakenings: Iterable[Finding]) -> Iterator[Finding]:
    """One finding for each file, however many of its tests changed."""
    by_path: dict[str, list[str]] = {}
    for finding in weakenings:
        if "where" in finding:
            by_path.setdefault(finding["where"], []).append(finding["problem"])
        else:
            yield finding
    for path, problems in by_path.items():
        first, *others = dict.fromkeys(problems)
        more = f", with {count(len(others), 'more change')} in that file" if others else ""
        line, lines = _side_by_side(candidate, path)
        yield Finding(
            rule="changed tests",
            problem=first + more,
            remedy=REMEDY,
            where=f"{path}:{line}" if line else path,
            output="\n".join(lines),
            needs_person=True,
        )


def _side_by_side(candidate: Candidate, path: str) -> tuple[int | None, list[str]]:
    """The first line to look at, and the differences. What was merely added comes last."""
    sides = candidate.changes.get(path, (None, None))
    old, new = (_lines_of(candidate, entry) for entry in sides)
    if old is None or new is None:
        return None, []
    hunks = [each for each in SequenceMatcher(None, old, new).get_opcodes() if each[0] != "equal"]
    hunks.sort(key=lambda hunk: hunk[0] == "insert")
    shown: list[str] = []
    first = None
    for _, old_start, old_end, new_start, new_end in hunks:
        was = [f"was {n + 1}: {one_line(old[n], 90)}" for n in range(old_start, old_end) if old[n]]
        now = [f"now {n + 1}: {one_line(new[n], 90)}" for n in range(new_start, new_end) if new[n]]
        if len(was) == len(now):
            shown += chain.from_iterable(zip(was, now, strict=True))
        else:
            shown += was + now
        if first is None and shown and new:
            first = min(new_start + 1, len(new))
    if (hidden := len(shown) - MAX_LINES) > 0:
        shown[MAX_LINES:] = [f"and {count(hidden, 'more line')}"]
    return first, shown


def _lines_of(candidate: Candidate, entry: Entry | None) -> list[str] | None:
    """None for a file that is binary or too large to compare."""
    content = candidate.repository.read(entry.id) if entry else b""
    if b"\0" in content or len(content) > diff.MAX_BYTES:
        return None
    return [line.rstrip().decode(errors="replace") for line in content.splitlines()]
