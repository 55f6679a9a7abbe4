"""Replaces a ref or an index by Git's own `.lock` protocol, in a way that survives a kill.

The new content is written in private first, and the lock is a hard link to it. So a lock never
exists half written, and one that a killed run left behind can be told from anyone else's.
"""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from eeebot.base.errors import EeebotError
from eeebot.base.files import make_folder, read_json, rename, write_atomic, write_json

_PATIENCE_SECONDS = 2


def replace_if(path: Path, content: bytes, unchanged: Callable[[], bool], private: Path) -> bool:
    """Replace `path` if `unchanged()` holds under its lock. The caller holds the state lock."""
    clear_own_lock(private)
    lock = path.with_name(path.name + ".lock")
    make_folder(path.parent)
    write_json(private / "git-lock.json", os.path.relpath(lock, private))
    write_atomic(private / "git-lock", content)
    try:
        _link(private / "git-lock", lock)
        if not unchanged():
            return False
        rename(lock, path)
        return True
    finally:
        clear_own_lock(private)


def clear_own_lock(private: Path) -> None:
    ours = private / "git-lock"
    if ours.exists():
        lock = private / read_json(private / "git-lock.json", str)
        with suppress(FileNotFoundError):
            # By content, since a copy of the repository does not keep the link.
            if lock.read_bytes() == ours.read_bytes():
                lock.unlink()
        ours.unlink()


def require_unlocked(path: Path) -> None:
    """Wait a moment for a person's Git command to finish with `path`."""
    lock = path.with_name(path.name + ".lock")
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while lock.exists():
        if time.monotonic() > deadline:
            raise _held_by_another(lock)
        time.sleep(0.05)


def _link(content: Path, lock: Path) -> None:
    require_unlocked(lock.with_suffix(""))
    try:
        os.link(content, lock)
    except FileExistsError:
        raise _held_by_another(lock) from None


def _held_by_another(lock: Path) -> EeebotError:
    return EeebotError(
        f"another program holds {lock}",
        "If no Git command is running there, delete that file. The next run carries on.",
    )
