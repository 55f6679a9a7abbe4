"""The linters in `gate.checks`. Its test commands are a runner, `runners/declared.py`."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from eeebot.base.errors import EeebotError
from eeebot.base.text import one_line, printable
from eeebot.checks.running import Checks
from eeebot.checks.suite import Run, change_times
from eeebot.git.repository import Entry, blob_id
from eeebot.runners import table
from eeebot.runners.formats import cases, commands
from eeebot.runners.report import CouldNotRun, Report, TestResult
from eeebot.sandbox.scratch import Scratch
from eeebot.settings.checks import CheckSettings, runs_tests
from eeebot.settings.instance import GateSettings

# `a.py:3:1: text`, `a.py: text`, or TypeScript's `a.ts(3,1): text`.
_FINDING = re.compile(
    r"(?P<path>[^:]{1,500}?)(?:\((\d{1,9}),\d+\):|:(?:(\d{1,9})(?::\d+)*:?)?)(.*)"
)
_UNDER_A_PATH = re.compile(r" +\d+:\d+ ")
_NUMBER = re.compile(r"\b\d+([.-]\d+)*\b")  # A length, a count or a line, but not the 501 of E501.
_CHANGES_FOLDER = re.compile(r"""\s*cd +["']?([^"'&;]+?)["']? *(&&|;)""")
_MAX_LINE = 1000


class Found(NamedTuple):
    """One finding. With no path, it is that the command failed."""

    path: str
    line: int | None
    text: str  # With no numbers, so it stays the same when the code moves or grows.
    shown: str  # As the tool printed it.

    @property
    def key(self) -> tuple[str, str]:
        return self.path, self.text


class Linter(NamedTuple):
    settings: CheckSettings
    files: Mapping[str, Entry]  # The tree's.

    def identity(self) -> object:
        return self.settings

    def run(self, scratch: Scratch, gate: GateSettings) -> Report:
        before = change_times(scratch, self.files)
        outcome = commands.run(scratch, self.settings, gate["timeout_seconds"])
        report = Report(output=outcome.said, seconds=outcome.result.seconds)
        found = list(self._reported(scratch, outcome))
        # A formatter may mend a file and exit with 0, which pre-commit too counts as a failure.
        after = change_times(scratch, self.files)
        touched = (path for path in before if after.get(path) not in (None, before[path]))
        found += (
            Found(path, None, "rewritten", f"{path}: the check rewrites this file")
            for path in touched
            if self._differs(scratch, path)
        )
        report.could_not_run = outcome.hindrance(bool(found)) or self._unreadable(outcome, found)
        if outcome.result.status != 0 and not found:
            found = [Found("", None, "fails", f"it {outcome.result.ending}")]
        # The number keeps equal findings apart.
        report.tests = {
            f"{each.path}::{number}:{each.line or ''}:{each.text}": TestResult("failed", each.shown)
            for number, each in enumerate(found[: cases.MAX_CASES])
        }
        return report

    def _differs(self, scratch: Scratch, path: str) -> bool:
        file = scratch.tree.resolve() / path
        is_plain = os.path.realpath(file) == str(file) and file.is_file()
        is_small = is_plain and file.stat().st_size <= cases.MAX_BYTES
        return not is_small or blob_id(file.read_bytes()) != self.files[path].id

    def _reported(self, scratch: Scratch, outcome: commands.Outcome) -> Iterator[Found]:
        if self.settings["format"] != "lines":
            return
        text = printable(b"\n".join(outcome.reports)[: cases.MAX_BYTES].decode(errors="replace"))
        for line in self._with_paths(text.replace(f"{scratch.seen_at}/", "").split("\n")):
            shown = line[:_MAX_LINE].removeprefix("./").rstrip()
            match = _FINDING.match(shown)
            if match and (path := self._in_the_tree(match["path"])):
                words = _NUMBER.sub("N", " ".join(match[4].split()))
                number = match[2] or match[3]
                if not words.startswith("note: "):  # It only explains another finding.
                    yield Found(path, int(number) if number else None, words, shown)

    def _with_paths(self, lines: list[str]) -> Iterator[str]:
        """ESLint names a file once, above its findings."""
        path = None
        for line in lines:
            if path and _UNDER_A_PATH.match(line):
                yield f"{path}:{line.strip()}"
            else:
                path = line if self._in_the_tree(line) else None
                yield line

    def _in_the_tree(self, printed: str) -> str | None:
        """After `cd web && ...`, a tool prints paths from that folder."""
        entered = _CHANGES_FOLDER.match(self.settings["run"])
        paths = (os.path.normpath(f"{entered[1]}/{printed}"), printed) if entered else (printed,)
        return next((path for path in paths if path in self.files), None)

    def _unreadable(self, outcome: commands.Outcome, found: list[Found]) -> CouldNotRun | None:
        if not outcome.reports:
            return CouldNotRun("broken", f"wrote no {self.settings['report']}")
        if sum(map(len, outcome.reports)) > cases.MAX_BYTES or len(found) > cases.MAX_CASES:
            return CouldNotRun("broken", "reports more than can be read")
        return None


def linters(gate: GateSettings) -> list[CheckSettings]:
    return [check for check in gate["checks"] if not runs_tests(check)]


def report_on(checks: Checks, check: CheckSettings, tree: str) -> Report:
    return checks.recall(Linter(check, checks.repository.files(tree)), tree)


def findings_in(report: Report) -> list[Found]:
    found = []
    for name, result in report.tests.items():
        path, _, rest = name.partition("::")
        _, line, text = rest.split(":", 2)
        found.append(Found(path, int(line) if line else None, text, result.detail))
    return found


def findings(checks: Checks, check: CheckSettings, tree: str) -> list[Found]:
    """A linter's findings on main, or another tree on which it must be able to run."""
    report = report_on(checks, check, tree)
    _require_ran(report, f"the check `{check['name']}` ")
    return findings_in(report)


def beyond(after: list[Found], before: list[Found]) -> list[Found]:
    """Those that `before` lacks. Of equal ones, the first are taken to be the old ones."""
    spare = Counter(each.key for each in before)
    new = []
    for each in after:
        spare[each.key] -= 1
        if spare[each.key] < 0:
            new.append(each)
    return new


def require_runnable(checks: Checks, commit: str) -> None:
    """A check that cannot run on main is for the operator to mend, before a model is asked."""
    for check in linters(checks.gate):
        findings(checks, check, commit)
    if any(map(runs_tests, checks.gate["checks"])):
        _require_ran(Run(checks, commit, runner=table.DECLARED).recall())


def _require_ran(report: Report, subject: str = "") -> None:
    trouble = report.could_not_run
    if not trouble or trouble.cause == "prepare":  # Mending that may be the very work.
        return
    said = one_line(report.output.strip()[-200:]) if trouble.cause == "broken" else ""
    remedy = "Raise gate.timeout_seconds." if trouble.cause == "stopped" else commands.REMEDY
    raise EeebotError(subject + trouble.why + (f" ({said})" if said else ""), remedy)
