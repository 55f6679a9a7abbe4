"""The difference between two trees, as a patch to read.

dulwich's `write_tree_diff` wraps the same `difflib`, but bounds no file's size, and fails on a blob
that this clone lacks.
"""

import difflib
import re
from collections.abc import Iterator

from eeebot.git.repository import Change, Entry, Repository

# Comparing lines can take quadratic time.
MAX_BYTES = 200_000
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def patch(repository: Repository, old: str | None, new: str) -> str:
    changes = repository.changes(old, new).items()
    return "".join(line for path, change in changes for line in _lines(repository, path, change))


def _lines(repository: Repository, path: str, change: Change) -> Iterator[str]:
    old, new = change
    yield f"diff --git a/{path} b/{path}\n"
    if not old or not new:
        yield f"{'new' if new else 'deleted'} file mode {_mode(new or old)}\n"
    elif old.mode != new.mode:
        yield f"old mode {_mode(old)}\nnew mode {_mode(new)}\n"
    names = (f"a/{path}" if old else "/dev/null", f"b/{path}" if new else "/dev/null")
    sides = [repository.read(e.id) if e and repository.has(e.id) else b"" for e in change]
    if sides[0] == sides[1]:
        return
    if any(b"\0" in side for side in sides):
        yield f"Binary files {names[0]} and {names[1]} differ\n"
    elif max(map(len, sides)) > MAX_BYTES:
        yield f"Files {names[0]} and {names[1]} differ, and are too large to compare here\n"
    else:
        before, after = (_LINE.findall(side.decode(errors="replace")) for side in sides)
        for line in difflib.unified_diff(before, after, *names):
            yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _mode(entry: Entry | None) -> str:
    return f"{entry.mode:o}" if entry else ""
