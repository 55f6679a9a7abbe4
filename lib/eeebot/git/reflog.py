"""Git's record of where a branch has been. dulwich keeps one only for refs that it moves itself."""

import os
from pathlib import Path

from eeebot.base.files import make_folder
from eeebot.git.config import Config
from eeebot.git.location import first_line

_LOGGED = ("refs/heads/", "refs/remotes/", "refs/notes/")


def append(git_dir: Path, config: Config, ref: str, line: bytes) -> None:
    """To the ref's log, and to the HEAD's of each checkout that is on it."""
    is_always = config.get("core.logAllRefUpdates") == "always"
    usual = not config.flag("core.bare")
    is_on = is_always or (config.flag("core.logAllRefUpdates", usual) and ref.startswith(_LOGGED))
    controls = (git_dir, *git_dir.glob("worktrees/*"))
    on_it = (each for each in controls if first_line(each / "HEAD") == f"ref: {ref}")
    for log in (git_dir / "logs" / ref, *(each / "logs/HEAD" for each in on_it)):
        if is_on or log.is_file():
            _append(log, line)


def remove(git_dir: Path, ref: str) -> None:
    (git_dir / "logs" / ref).unlink(missing_ok=True)


def _append(log: Path, line: bytes) -> None:
    make_folder(log.parent)
    with open(log, "ab", buffering=0) as file:
        size = file.tell()
        if file.write(line) < len(line):  # A full disk must not leave half a line.
            os.ftruncate(file.fileno(), size)
