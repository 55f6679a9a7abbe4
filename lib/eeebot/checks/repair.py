"""What the check of a finding is given, and what the checks share."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from eeebot.checks.running import Checks
from eeebot.git.repository import Change
from eeebot.runners.report import Report
from eeebot.runners.surveyor import SILENCERS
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


def silenced(repair: Repair, source: str) -> Iterator[Finding]:
    """Each new line that hides what `source` finds."""
    pattern = re.compile(SILENCERS[source])
    for path in repair.changes:
        old, new = (each.decode(errors="replace") for each in repair.versions(path))
        known = set(map(str.strip, old.split("\n")))
        for number, line in enumerate(new.split("\n"), 1):
            found = None if line.strip() in known else pattern.search(line)
            # A line that had it before may be edited, or moved.
            if found and _uses(new, found[0], source) > _uses(old, found[0], source):
                yield Finding(
                    rule=RULE,
                    problem=f"{path}:{number} hides the finding with `{found[0]}`",
                    remedy="Take that out, and mend the cause. If it cannot be mended, give up.",
                    where=f"{path}:{number}",
                )


def _uses(text: str, word: str, source: str) -> int:
    """A list of codes after the word counts once for each, so it cannot grow unseen."""
    rests = (line.partition(word)[2] for line in text.split("\n") if word in line)
    return sum(1 + rest.count(",") * (source == "checks") for rest in rests)
