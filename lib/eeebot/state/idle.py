"""A note that there was no demand, which holds for as long as nothing has changed.

Most cycles are idle. With the note they need only `stat`, and not Git, YAML or the cache.
"""

import os
from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path
from typing import TypedDict

from eeebot.base import clock
from eeebot.base.files import read_note, write_json

# For demand that time alone brings, such as decay.
LONGEST = timedelta(hours=4)
_VARIABLES = ("EEEBOT_HELDOUT", "EEEBOT_PYTHON", "EEEBOT_SANDBOX", "EEEBOT_TARGETS")
_IN_GIT = ("config", "packed-refs", "refs/heads/eeebot/state", "refs/heads/eeebot/review")
_PRIVATE = (
    "flight",
    "parked",
    "moving.json",
    "git-lock",
    "local-ci.json",
    "feeds",
    "last-runs/cycle.json",
)


class Inputs(TypedDict):
    host: list[str]
    files: dict[str, list[int] | None]


def inputs(root: Path, private: Path, main: str) -> Inputs:
    """Take these before looking for demand, so that a change meanwhile voids the note."""
    files = [private.parent / name for name in (*_IN_GIT, f"refs/heads/{main}")]
    files += [private / name for name in _PRIVATE]
    files += [root / "eeebot-state/.git", Path(__file__)]
    if checkers := os.environ.get("EEEBOT_HELDOUT", "").strip():
        folder = Path(checkers).expanduser()
        files += [folder, *folder.glob("*")]
    return _as_they_are(private, map(str, files))


def note(
    private: Path, seen: Inputs, line: str, rests_until: Iterable[str], has_remote: bool = False
) -> None:
    now = clock.now()
    until = min([clock.stamp(now + LONGEST), *rests_until])
    kept = {"at": clock.stamp(now), "until": until, "seen": seen, "line": line}
    write_json(_file(private), kept | {"has_remote": has_remote})


def still(private: Path, has_fetched: bool = False) -> str | None:
    """What the last idle cycle said, if that is still true. A remote must be asked first."""
    kept = read_note(_file(private), "at", "until", "seen", "line")
    if not kept or not kept["at"] <= clock.stamp() < kept["until"]:
        return None
    if kept.get("has_remote", False) != has_fetched:
        return None
    return kept["line"] if kept["seen"] == _as_they_are(private, kept["seen"]["files"]) else None


def _as_they_are(private: Path, files: Iterable[str]) -> Inputs:
    host = [__file__, str(private), *(os.environ.get(name, "") for name in _VARIABLES)]
    return Inputs(host=host, files={file: _identity(file) for file in files})


def _identity(file: str) -> list[int] | None:
    try:
        status = os.stat(file)
    except OSError:
        return None
    return [status.st_ino, status.st_size, status.st_ctime_ns]


def _file(private: Path) -> Path:
    return private / "idle.json"
