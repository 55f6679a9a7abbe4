"""Seeded faults: what one is, where it lies, and how it is tried."""

from collections.abc import Sequence
from typing import Literal, NamedTuple


class Fault(NamedTuple):
    """A wrong piece of text for one line, seeded to see whether the tests notice."""

    path: str
    line: int
    start: int  # In bytes from the start of the line.
    end: int
    text: str

    def applied_to(self, source: bytes) -> bytes:
        lines = source.splitlines(keepends=True)
        line = lines[self.line - 1]
        lines[self.line - 1] = line[: self.start] + self.text.encode() + line[self.end :]
        return b"".join(lines)


class Seed(NamedTuple):
    """A fault that a test ought to catch."""

    id: str  # Unique in its function, and the same wherever that is moved.
    fault: Fault
    statement: range  # A test that runs any of these lines may meet it.
    weight: int  # How much it would matter, from 1 to 5.


class Function(NamedTuple):
    path: str
    name: str  # With its class.
    lines: range
    is_public: bool
    statements: list[range]
    seeds: list[Seed]


class Trial(NamedTuple):
    fault: Fault
    tests: Sequence[str]  # In the order in which to run them.


class Fate(NamedTuple):
    """`unknown` is a fault that only a whole run of the tests can settle."""

    result: Literal["caught", "missed", "unknown"]
    by: str = ""  # The test that failed or hung.
