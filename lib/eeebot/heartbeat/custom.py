"""The operator's collectors: a command, or the end of a file."""

import os
import re
import time
from collections.abc import Sequence
from pathlib import Path

from eeebot.base import redaction
from eeebot.base.paths import is_within
from eeebot.base.text import count, one_line
from eeebot.git import location
from eeebot.heartbeat.collector import Reading, unavailable
from eeebot.runners.sandbox import Sandbox
from eeebot.sandbox.process import Result, run_capped
from eeebot.settings import host
from eeebot.settings.instance import CollectorSettings, Settings
from eeebot.state.instance import open_instance

TAIL_LINES = 200
_TAIL_BYTES = 256_000
_WORD = re.compile(r"""[^\s;&|<>()`=:"']+""")
_QUOTED = re.compile(r""""([^"]*)"|'([^']*)'""")
_FOLDER_OR_MODULE = re.compile(r"(?:\bcd|\s-m|\bimport|\bfrom)\s+(\w+)")
_SECONDS_TO_ANSWER = 1  # Kept back from the deadline, so that a slow model costs only its reading.


def read(root: Path, own: CollectorSettings, settings: Settings) -> Reading:
    deadline = time.monotonic() + own["timeout_seconds"]
    where = ""
    if "tail" in own:
        file = root / os.path.expanduser(own["tail"].strip())
        if not file.exists():
            return Reading(f"{file} does not exist", {"absent": f"{file} is missing"}, "absent")
        if not (output := tail(file)).strip():
            return Reading("the file is empty", probe="present_uninitialized")
    else:
        if own["sandbox"] or names_the_instance(own["run"], root, settings["surface"]):
            done, where = _in_sandbox(root, own, settings), "in the sandbox: "
        else:
            done = _on_host(own)
        output = done.output
        if done.status != 0:
            said = f": {_last_lines(redaction.redact(output))}" if output.strip() else ""
            return unavailable(f"{where}its command {done.ending}{said}")
    output = redaction.redact(output)
    reading = Reading(where + (_last_lines(output) or "no output"), _alerts(own, output))
    if "prompt" not in own:
        return reading
    from eeebot.heartbeat import interpreter  # Slow to import.

    seconds = deadline - time.monotonic() - _SECONDS_TO_ANSWER
    return interpreter.improve(
        reading, output, own, settings, location.private_folder(root), seconds
    )


def tail(file: Path) -> str:
    """The last lines, read from the end, so that the file's size does not matter."""
    if not file.is_file():
        raise OSError(f"{file} is not a plain file")
    with file.open("rb") as stream:
        start = stream.seek(max(file.stat().st_size - _TAIL_BYTES, 0))
        lines = stream.read(_TAIL_BYTES).splitlines()
    whole = lines[1:] if start and len(lines) > 1 else lines
    return b"\n".join(whole[-TAIL_LINES:]).decode(errors="replace")


def names_the_instance(command: str, root: Path, surface: Sequence[str]) -> bool:
    """Whether a command may run something that the loop can edit.

    Other commands start in /, so a relative path that is missed here finds nothing.
    """
    quoted = [double or single for double, single in _QUOTED.findall(command)]
    for word in (*_WORD.findall(command), *quoted):
        path = os.path.expanduser(os.path.expandvars(word))
        if os.path.isabs(path):
            if Path(os.path.realpath(path)).is_relative_to(root):
                return True
        elif "/" in path:
            first = os.path.normpath(path).partition("/")[0]
            if root.name in path.split("/") or is_within(first, surface) or _has(root, first):
                return True
        elif os.path.isfile(root / path) or _leads_into(root, path):
            return True
    return any(_has(root, n) or _has(root, f"{n}.py") for n in _FOLDER_OR_MODULE.findall(command))


def _has(root: Path, name: str) -> bool:
    return os.path.lexists(root / name)


def _leads_into(root: Path, program: str) -> bool:
    """As a link in ~/bin does."""
    places = (os.path.realpath(os.path.join(folder, program)) for folder in os.get_exec_path())
    return any(Path(place).is_relative_to(root) and os.path.isfile(place) for place in places)


def _on_host(own: CollectorSettings) -> Result:
    command = ["/bin/sh", "-c", own["run"]]
    return run_capped(command, Path("/"), host.without_ours(), own["timeout_seconds"])


def _in_sandbox(root: Path, own: CollectorSettings, settings: Settings) -> Result:
    with open_instance(root) as instance:
        # Waiting behind a long test run would be reported as a hang.
        sandbox = Sandbox(instance.repository, waits_its_turn=False)
        sandbox.require()
        with sandbox.scratch(instance.tip(), settings["gate"]["carry"]) as scratch:
            return scratch.shell(own["run"], own["timeout_seconds"])


def _alerts(own: CollectorSettings, output: str) -> dict[str, str]:
    if "alert" not in own:
        return {}
    lines = [line for line in output.splitlines() if re.search(own["alert"], line)]
    return {"alert": f"{count(len(lines), 'matching line')}, lastly: {lines[-1]}"} if lines else {}


def _last_lines(output: str) -> str:
    lines = [line for line in output.splitlines() if line.strip()]
    return " | ".join(one_line(line, 120) for line in lines[-3:])
