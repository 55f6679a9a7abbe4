"""Reads `core.hooksPath`, and overrides it for one repository without touching its value.

The override is an included file, named by its absolute path. Git ignores an include that is
missing, so a repository that has moved falls back to its own hooks and not to none.
"""

import os
import re
from pathlib import Path

from eeebot.base.files import write_atomic
from eeebot.git import config
from eeebot.git.lockfile import replace_if

_MARK = b"# Added by eeebot, and removed by `eeebot uninstall`.\n"
_OURS = re.compile(rb"\[include\]\n" + re.escape(_MARK) + rb'\tpath = ".*/hooks-path"\n')


def theirs(root: Path, git_dir: Path) -> Path:
    """The folder in which Git would look for hooks without the override."""
    content = _OURS.sub(b"", (git_dir / "config").read_bytes())
    # A person may switch to any branch. A needless override is harmless, and a missing one is not.
    value = config.load(git_dir, content, on_any_branch=True).get("core.hooksPath")
    return git_dir / "hooks" if value is None else root / os.path.expanduser(value)


def is_overridden(git_dir: Path, folder: Path) -> bool:
    return _include(folder) in (git_dir / "config").read_bytes()


def override(git_dir: Path, folder: Path | None) -> None:
    """Have Git use `folder`, or for None its own choice. The caller holds the state lock."""
    if folder:
        write_atomic(folder / "hooks-path", b"[core]\n\thooksPath = " + _quoted(folder) + b"\n")
    while not _rewrite(git_dir, _include(folder) if folder else b""):
        pass  # A person's `git config` changed it meanwhile.


def _rewrite(git_dir: Path, ending: bytes) -> bool:
    file = git_dir / "config"
    before, mode = file.read_bytes(), file.stat().st_mode
    rest = _OURS.sub(b"", before)
    after = rest + b"\n" * (bool(ending) and not rest.endswith(b"\n")) + ending
    if after == before:
        return True
    is_done = replace_if(file, after, lambda: file.read_bytes() == before, git_dir / "eeebot")
    file.chmod(mode)  # It may hold a token, and so be kept from other users.
    return is_done


def _include(folder: Path) -> bytes:
    return b"[include]\n" + _MARK + b"\tpath = " + _quoted(folder / "hooks-path") + b"\n"


def _quoted(path: Path) -> bytes:
    return b'"%s"' % re.sub(rb'(["\\])', rb"\\\1", os.fsencode(path)).replace(b"\n", b"\\n")
