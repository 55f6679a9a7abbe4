"""The cycles whose work has not passed the gate, and whether a change to main holds that work.

Work is known by its content too, since a squash or a cherry-pick leaves no trace in the ancestry.
Each cycle also has clues: fixed strings, of which any diff that holds its work has at least one.
The hooks look for those with `grep`.
"""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from eeebot.base.files import read_json, write_atomic, write_json
from eeebot.base.redaction import redact
from eeebot.git.repository import Change, Entry, Repository

MAX_CYCLES = 1000
_CLUE_LENGTH = 24  # Past the indent. Enough to be rare, and too little to hold a whole token.
_ID_LENGTH = 8  # The time that `grep` needs to start grows with the length of the clues.


class Work(NamedTuple):
    cycle: str
    base: str
    commit: str


def add(repository: Repository, *works: Work) -> None:
    entries = _entries(repository)
    for work in works:
        changes = repository.changes(work.base, work.commit).values()
        clues = {os.fsdecode(clue) for change in changes for clue in _clues(repository, change)}
        entries[work.cycle] = [work.base, work.commit, work.commit[:_ID_LENGTH], *sorted(clues)]
    _write(repository, dict(list(entries.items())[-MAX_CYCLES:]))


def drop(repository: Repository, cycle: str) -> None:
    entries = _entries(repository)
    if entries.pop(cycle, None):
        _write(repository, entries)


def listed(repository: Repository) -> list[Work]:
    """Newest first."""
    return [Work(cycle, *entry[:2]) for cycle, entry in reversed(_entries(repository).items())]


def held_by(repository: Repository, old: str, new: str) -> list[Work]:
    """The work that `new` has in full and `old` has not."""
    moved = repository.changes(old, new)
    # `git gc` takes the commit of a deleted branch in the end.
    known = (w for w in listed(repository) if repository.has(w.commit) and repository.has(w.base))
    return [work for work in known if holds(repository, work, moved, new)]


def holds(repository: Repository, work: Work, moved: Mapping[str, Change], new: str) -> bool:
    """Whether the changes `moved`, which lead to `new`, complete `work`.

    Taking only a part of it, such as the fix without the weakened test, is a person's own work.
    """
    changes = repository.changes(work.base, work.commit)
    return not moved.keys().isdisjoint(changes) and all(
        _is_made(repository, change, moved[path])
        if path in moved
        else repository.entry(new, path) == change.new
        for path, change in changes.items()
    )


def difference(old: bytes, new: bytes) -> Counter[bytes]:
    """The lines that every diff between two texts must show, each with its sign."""
    before, after = (Counter(filter(None, map(bytes.rstrip, t.split(b"\n")))) for t in (old, new))
    signed = ((b"+", after - before), (b"-", before - after))
    return Counter({sign + line: n for sign, lines in signed for line, n in lines.items()})


def _is_made(repository: Repository, change: Change, by: Change) -> bool:
    if by.new == change.new:
        return True
    lines = _lines(repository, change)
    return bool(lines) and lines <= _lines(repository, by)


def _lines(repository: Repository, change: Change) -> Counter[bytes]:
    old, new = (_text(repository, side) for side in change)
    return Counter() if old is None or new is None or not change.new else difference(old, new)


def _text(repository: Repository, entry: Entry | None) -> bytes | None:
    if entry is None:
        return b""
    return (
        content if entry.is_file and b"\0" not in (content := repository.read(entry.id)) else None
    )


def _clues(repository: Repository, change: Change) -> Iterator[bytes]:
    if change.new is None:
        yield b"deleted file mode"
        return
    yield change.new.id[:_ID_LENGTH].encode()
    if change.old and change.old.mode != change.new.mode:
        yield b"new mode"
    texts = {line: line.decode(errors="replace") for line in _lines(repository, change)}
    if lines := [line for line, text in texts.items() if redact(text) == text]:
        longest = max(lines, key=lambda line: len(line[1:].strip()))
        yield longest[: len(longest) - len(longest[1:].lstrip()) + _CLUE_LENGTH]


def _entries(repository: Repository) -> dict[str, list[str]]:
    """By cycle: its base, its commit, and then its clues."""
    return read_json(repository.private / "unpassed.json", dict) or {}


def _write(repository: Repository, entries: Mapping[str, list[str]]) -> None:
    clues = {os.fsencode(clue) + b"\n" for entry in entries.values() for clue in entry[2:]}
    write_atomic(repository.private / "clues", b"".join(sorted(clues)))
    write_json(repository.private / "unpassed.json", entries)
