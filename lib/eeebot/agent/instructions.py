"""A project's own instructions for agents: `AGENTS.md` at its top, and in any folder."""

import os
import posixpath
from pathlib import PurePosixPath

from eeebot.agent.text_file import TextFile
from eeebot.base.text import fenced
from eeebot.git.repository import SYMLINK, Repository

FILE = "AGENTS.md"
CHARACTERS, DEEPER_CHARACTERS = 6000, 3000


def at_the_top(repository: Repository, base: str) -> list[str]:
    return _section(repository, base, FILE, CHARACTERS)


def above(repository: Repository, base: str, path: str) -> list[str]:
    """Those of the folders that hold `path`, outermost first."""
    folders = reversed(PurePosixPath(path).parents[:-1])
    files = (f"{folder}/{FILE}" for folder in folders)
    return [part for file in files for part in _section(repository, base, file, DEEPER_CHARACTERS)]


def _section(repository: Repository, base: str, path: str, most: int) -> list[str]:
    entry, source = repository.entry(base, path), path
    if entry and entry.mode == SYMLINK:  # Often to another agent's file.
        target = os.fsdecode(repository.read(entry.id))
        source = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
    content = repository.read_path(base, source) or b""
    text = "" if b"\0" in content else TextFile(path, content[: most * 8]).text.rstrip()
    if not text:
        return []
    rest = ""
    if len(text) > most:
        text = text[:most].rpartition("\n")[0] or text[:most]
        rest = f"\nIt goes on: read it from line {len(text.splitlines()) + 1}."
    return [f"## The project's instructions in {path}\n{fenced(text)}{rest}"]
