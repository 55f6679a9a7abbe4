"""Runs targets of the harness's Makefile, and reads their names from it."""

import os
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from eeebot.base.errors import EeebotError
from eeebot.base.home import HOME, summary_of
from eeebot.base.locks import INHERITED_CYCLE_LOCK

# After a script's own message, Make's report of its exit status is only noise.
_SCRIPT_FAILED = re.compile(rb"make(\[\d+\])?: \*\*\* \[.*\] \S+ (2|130)$")
_PROGRAMS = ("EEEBOT_PYTHON", "EEEBOT_NODE", "EEEBOT_CARGO", "EEEBOT_GO")
_PATH_SETTINGS = (
    "EEEBOT_DASHBOARD_REPO",
    "EEEBOT_CHANNEL_REPO",
    *_PROGRAMS,
    "EEEBOT_HELDOUT",
    "EEEBOT_HARNESS_REPO",
)


def targets() -> dict[str, str]:
    """The cycle, its stages and the jobs, each with what its script says it does."""
    lists = re.findall(r"^(?:STAGES|JOBS) \+?:?= (.*)", _text(HOME / "Makefile"), re.MULTILINE)
    names = ["cycle", *" ".join(lists).split()]
    return {name: summary_of(name) for name in names}


def run(folder: Path, goals: Sequence[str], cycle_lock: int | None = None) -> int:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    environment |= {"INSTANCE": str(folder.absolute()), "EEEBOT_RUNTIME": sys.executable}
    for name in _PATH_SETTINGS:  # Make runs in the harness's folder.
        if (value := environment.get(name)) and ("/" in value or name not in _PROGRAMS):
            environment[name] = os.path.abspath(os.path.expanduser(value))
    if cycle_lock is not None:
        environment[INHERITED_CYCLE_LOCK] = str(cycle_lock)
    try:
        make = subprocess.Popen(
            ["make", "--no-print-directory", *goals],
            cwd=HOME,
            env=environment,
            stderr=subprocess.PIPE,
            pass_fds=[] if cycle_lock is None else [cycle_lock],
        )
    except FileNotFoundError:
        raise EeebotError("`make` is not on the PATH", "Install it: `apt install make`.") from None
    with make:
        for line in make.stderr or ():
            if not _SCRIPT_FAILED.match(line):
                print(line.decode(errors="replace"), end="", file=sys.stderr, flush=True)
    return make.returncode


def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8")
