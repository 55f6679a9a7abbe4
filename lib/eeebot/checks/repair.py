"""What the check of a finding is given, and what the checks share."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from eeebot.checks.running import Checks
from eeebot.git.repository import Change
from eeebot.runners.report import Report
from eeebot.settings.instance import Settings
from eeebot.state.records import Finding, Proof

RULE = "check"


class Repair(NamedTuple):
    """Work on a finding, whose tests have passed the gate."""

    checks: Checks
    settings: Settings
    base: str
    tree: str
    changes: Mapping[str, Change]
    before: Report  # Of the tests that the change may affect.
    after: Report
    belongs_to_tests: Callable[[str], bool]

    def versions(self, path: str) -> tuple[bytes, bytes]:
        read = self.checks.repository.read_path
        return read(self.base, path) or b"", read(self.tree, path) or b""


class Judgement(NamedTuple):
    findings: list[Finding]
    proof: Proof | None = None


def refused(problem: str, remedy: str, output: str = "") -> Judgement:
    return Judgement([Finding(rule=RULE, problem=problem, remedy=remedy, output=output)])


def silenced(repair: Repair, marks_in: Callable[[str], list[str]]) -> Iterator[Finding]:
    """Each new mark that hides a finding. A line that had it before may be edited."""
    for path in repair.changes:
        old, new = (each.decode(errors="replace").split("\n") for each in repair.versions(path))
        added = Counter(chain(*map(marks_in, new))) - Counter(chain(*map(marks_in, old)))
        for mark in added:
            places = [number for number, line in enumerate(new, 1) if mark in marks_in(line)]
            where = f"{path}:{min(places, key=lambda number: new[number - 1] in old)}"
            yield Finding(
                rule=RULE,
                problem=f"{where} hides the finding with `{mark}`",
                remedy="Take that out, and mend the cause. If it cannot be mended, give up.",
                where=where,
            )
