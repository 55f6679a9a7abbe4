"""A shell command as a check, such as a priority's `--check`. It passes by exiting with 0."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from eeebot.runners.report import CouldNotRun, Report, TestResult
from eeebot.sandbox.scratch import Scratch
from eeebot.settings.instance import GateSettings
from eeebot.state import feeds
from eeebot.state.feed_records import CHECKS
from eeebot.state.records import Cycle
from eeebot.state.store import Snapshot

_NOT_FOUND = (126, 127)  # The shell's own exit statuses.


class Command(NamedTuple):
    text: str

    def identity(self) -> object:
        return self.text

    def run(self, scratch: Scratch, gate: GateSettings) -> Report:
        """Its one finding is named by its text."""
        result = scratch.shell(self.text, gate["timeout_seconds"])
        found = TestResult("passed" if result.status == 0 else "failed", result.ending)
        report = Report({self.text: found}, output=result.output, seconds=result.seconds)
        if result.stopped or result.status in _NOT_FOUND:
            cause = CouldNotRun("stopped" if result.stopped else "no_tool", result.ending)
            report.could_not_run = cause
        return report


def confirmations(state: Snapshot, cycles: Sequence[Cycle]) -> Iterator[tuple[str, str]]:
    if not (feed := feeds.present(state, CHECKS)):
        return
    for cycle in cycles:
        if "mended_check" in cycle.get("effect", {}) and cycle["id"] not in feed["lapsed"]:
            yield cycle["id"], "the demand's check went from red to green"
