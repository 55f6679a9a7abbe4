"""The rule that the demand's own command succeeds."""

from collections.abc import Iterator

from eeebot.base.text import one_line
from eeebot.checks.command import Command
from eeebot.gate.candidate import Candidate
from eeebot.state.records import Finding


def check(candidate: Candidate) -> Iterator[Finding]:
    command = candidate.request["check"].get("command")
    if not command:
        return
    report = candidate.checks.run(Command(command), candidate.request["tree"])
    if not report.passes():
        ending = report.of(command).detail or f"cannot run: {report.problem}"
        yield Finding(
            rule="check",
            problem=f"the check `{one_line(command, 100)}` {ending}",
            remedy="The operator asked for it. Change the code so that it succeeds.",
            output=report.output,
        )
