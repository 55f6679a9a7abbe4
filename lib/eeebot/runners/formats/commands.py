"""Runs one of `gate.checks`, and fetches what it reported."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from eeebot.base.text import one_line
from eeebot.runners.formats.cases import MAX_BYTES
from eeebot.runners.report import CouldNotRun
from eeebot.sandbox.process import Result
from eeebot.sandbox.scratch import Scratch
from eeebot.settings.checks import CheckSettings

REMEDY = (
    "Install what it needs, or mend it under gate.checks in eeebot.yaml. "
    "It runs in the sandbox, with no network."
)
_NOT_FOUND = (126, 127)  # The shell's own exit statuses.
# How a missing tool shows from behind a launcher, or inside a pipeline.
_MISSING = re.compile(
    r"^\S*(sh: (line )?\d+: .+: (command )?not found|python[\d.]*: No module named .+)$"
    r"|^make(\[\d+\])?: [\w.+-]+: (No such file or directory|Command not found)$"
    r"|^npm (error|ERR!) (code (EAI_AGAIN|ENOTFOUND|ENOTCACHED)|npx canceled).*",
    re.MULTILINE,
)


class Outcome(NamedTuple):
    result: Result
    reports: list[bytes]  # Its output, or each file that matches `report`.

    @property
    def said(self) -> str:
        """All that it printed, or the end of that."""
        return self.result.output

    def hindrance(self, has_findings: bool) -> CouldNotRun | None:
        if self.result.stopped:
            return CouldNotRun("stopped", self.result.stopped)
        missing = None if has_findings else _MISSING.search(self.said)
        if missing or self.result.status in _NOT_FOUND:
            words = missing[0] if missing else self.said.strip().rpartition("\n")[2]
            return CouldNotRun("no_tool", f"cannot start ({one_line(words)})")
        return None


def run(scratch: Scratch, check: CheckSettings, seconds: float) -> Outcome:
    """A report that was there before is removed first, so that a stale one is never read."""
    if "report" in check:
        for stale in _matches(scratch, check["report"]):
            stale.unlink()
        result = scratch.shell(check["run"], seconds)
        return Outcome(result, _read(_matches(scratch, check["report"])))
    # The sandbox keeps only the two ends of long output, so it goes through a file.
    errors = "" if check["format"] in ("tap", "junit") else "2>&1"
    wrapper = f'/bin/sh -c "$0" >"$1" {errors}; status=$?; tail -c 8000 "$1"; exit $status'
    command = ["/bin/sh", "-c", wrapper, check["run"], "{tmp}/.output"]
    result, output = scratch.run(command, seconds, take=".output")
    return Outcome(result, [output])


def misses_own_module(scratch: Scratch, outcome: Outcome) -> bool:
    """Then the project is broken, and no tool is missing."""
    named = re.findall(r"python[\d.]*: No module named (\w+)\.", outcome.said)
    return any((scratch.tree / root / name).is_dir() for name in named for root in (".", "src"))


def _matches(scratch: Scratch, pattern: str) -> list[Path]:
    """Untrusted code may have left links that lead out of the tree."""
    tree = scratch.tree.resolve()
    found = (path for path in sorted(tree.glob(pattern)) if os.path.realpath(path) == str(path))
    return [path for path in found if path.is_file()]


def _read(files: list[Path]) -> list[bytes]:
    """Stops just past the limit, for all of them together."""
    contents, room = [], MAX_BYTES + 1
    for path in files:
        content = b""
        with suppress(OSError), path.open("rb") as file:
            content = file.read(room)
        contents.append(content)
        room -= len(content)
    return contents
