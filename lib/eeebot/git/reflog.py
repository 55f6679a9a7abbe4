"""Git's record of where a branch has been. dulwich keeps one only for refs that it moves itself."""

import os
import re
from datetime import datetime
from pathlib import Path

from eeebot.base import clock
from eeebot.base.files import make_folder
from eeebot.base.text import one_line
from eeebot.git.commits import LOOP_IDENTITY
from eeebot.git.config import load
from eeebot.git.location import first_line
from eeebot.git.lockfile import replace_if

_LOGGED = ("refs/heads/", "refs/remotes/", "refs/notes/")
_OWN_ENTRY = rb"(?m)^[^\t\n]*> (\d+) \+0000\teeebot: .*\n"


def append(git_dir: Path, ref: str, old: str | None, new: str, message: bytes) -> None:
    """To the ref's log, and to the HEAD's of each checkout that is on it."""
    subject = one_line(message.decode(errors="replace").partition("\n")[0])
    when = f"{int(clock.now().timestamp())} +0000"
    line = f"{old or '0' * 40} {new} {LOOP_IDENTITY} {when}\teeebot: {subject}\n".encode()
    config = load(git_dir)
    is_always = config.get("core.logAllRefUpdates") == "always"
    usual = not config.flag("core.bare")
    is_on = is_always or (config.flag("core.logAllRefUpdates", usual) and ref.startswith(_LOGGED))
    for log in _logs(git_dir, ref):
        if is_on or log.is_file():
            _append(log, line)


def expire(git_dir: Path, ref: str, before: datetime, private: Path) -> None:
    """Drop the loop's own older entries, and keep a person's. The caller holds the state lock."""
    for log in filter(Path.is_file, _logs(git_dir, ref)):
        _expire(log, before.timestamp(), private)


def remove(git_dir: Path, ref: str) -> None:
    (git_dir / "logs" / ref).unlink(missing_ok=True)


def _logs(git_dir: Path, ref: str) -> list[Path]:
    controls = (git_dir, *git_dir.glob("worktrees/*"))
    on_it = (each for each in controls if first_line(each / "HEAD") == f"ref: {ref}")
    return [git_dir / "logs" / ref, *(each / "logs/HEAD" for each in on_it)]


def _expire(log: Path, before: float, private: Path) -> None:
    content = log.read_bytes()
    kept = re.sub(_OWN_ENTRY, lambda entry: b"" if int(entry[1]) < before else entry[0], content)
    if kept != content:
        replace_if(log, kept, lambda: log.read_bytes() == content, private)


def _append(log: Path, line: bytes) -> None:
    make_folder(log.parent)
    with open(log, "ab", buffering=0) as file:
        size = file.tell()
        if file.write(line) < len(line):  # A full disk must not leave half a line.
            os.ftruncate(file.fileno(), size)
