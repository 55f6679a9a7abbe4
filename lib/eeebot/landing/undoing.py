"""Takes one commit's changes back out of a later tree."""

import difflib
from collections.abc import Iterator, Sequence

from eeebot.git.repository import Change, Entry, Repository

_MAX_LINES = 20_000  # Comparing takes the square of this at worst.


class EntangledError(Exception):
    """Later work has changed the same lines of a file."""

    def __init__(self, path: str) -> None:
        super().__init__(f"later work has changed the same part of {path}")


def undo(repository: Repository, changes: dict[str, Change], tree: str) -> str:
    """`tree` without `changes`."""
    edits = {
        path: undo_file(repository, path, change, repository.entry(tree, path))
        for path, change in changes.items()
    }
    return repository.edit_tree(tree, edits)


def undo_lines(before: bytes, after: bytes, now: bytes) -> bytes | None:
    """`now` without the step from `before` to `after`, unless later edits touch or adjoin it."""
    old, middle, new = (text.splitlines(keepends=True) for text in (before, after, now))
    if max(map(len, (old, middle, new))) > _MAX_LINES or b"\0" in before + after + now:
        return None
    result, copied = list[bytes](), None
    for start, end, lines in sorted({*_edits(middle, old), *_edits(middle, new)}):
        if copied is not None and start <= copied:
            return None
        result += [*middle[copied:start], *lines]
        copied = end
    return b"".join([*result, *middle[copied:]])


def _edits(
    old: Sequence[bytes], new: Sequence[bytes]
) -> Iterator[tuple[int, int, tuple[bytes, ...]]]:
    for kind, start, end, first, last in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            yield start, end, tuple(new[first:last])


def undo_file(repository: Repository, path: str, change: Change, now: Entry | None) -> Entry | None:
    if now in change:
        return change.old
    if change.old and change.new and now and now.is_file:
        content = undo_lines(*(repository.read(each.id) for each in (change.old, change.new, now)))
        if content is not None:
            mode = change.old.mode if now.mode == change.new.mode else now.mode
            return repository.add_file(content, mode)
    raise EntangledError(path)
