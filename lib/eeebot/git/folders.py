"""Turns a plain folder back into a tree."""

import io
import os
import stat
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from dulwich.ignore import IgnoreFilter, read_ignore_patterns

from eeebot.git.copies import Copy, folders_of
from eeebot.git.repository import EXECUTABLE, FILE, SUBMODULE, SYMLINK, Entry, Repository, blob_id

MAX_FILE_BYTES = 5_000_000
MAX_CHANGED_FILES = 500
MAX_CHANGED_BYTES = 20_000_000

_NEVER_ADDED = (".[gG][iI][tT]",)


class UnfitFolderError(Exception):
    """The folder holds something that may not become a commit."""


class Ignores:
    """The ignore rules of a tree. A candidate's own never count."""

    def __init__(self, repository: Repository, tree: str, also: Iterable[str] = ()) -> None:
        self._always = IgnoreFilter([os.fsencode(each) for each in (*_NEVER_ADDED, *also)])
        files = {p: e for p, e in repository.files(tree).items() if p.endswith(".gitignore")}
        self._deepest_first = [
            (path.removesuffix(".gitignore"), _filter(repository.read(entry.id)))
            for path, entry in sorted(files.items(), key=lambda e: -len(e[0]))
            if os.path.basename(path) == ".gitignore" and entry.is_file
        ]

    def __contains__(self, path: str) -> bool:
        """Whether `path` is ignored. A folder's ends in a slash."""
        if self._always.is_ignored(os.fsencode(path)):
            return True
        for folder, rules in self._deepest_first:
            if path.startswith(folder) and path != folder:
                verdict = rules.is_ignored(os.fsencode(path.removeprefix(folder)))
                if verdict is not None:
                    return verdict
        return False


def snapshot(repository: Repository, base: str, copy: Copy, ignores: Ignores) -> str:
    """The tree that `git add --all` would make of a folder that began as `base`."""
    known = {path: e for path, e in repository.files(base).items() if e.mode != SUBMODULE}
    folder, tracked = copy.folder, {*known, *folders_of(known)}
    present = list(islice(_walk(folder, "", tracked, ignores), len(known) + MAX_CHANGED_FILES + 1))
    touched = (path for path in present if not copy.is_untouched(path, known.get(path)))
    changed = [p for p in touched if not _matches(repository, folder / p, known.get(p))]
    edits: dict[str, Entry | None] = dict.fromkeys(known.keys() - set(present))
    sizes = ((path, (folder / path).lstat().st_size) for path in changed)
    if problem := too_much(len(changed) + len(edits), sizes):
        raise UnfitFolderError(problem)
    for path in changed:
        edits[path] = repository.add_file(*_content_and_mode(folder / path))
    return repository.edit_tree(base, edits)


def too_much(files: int, sizes: Iterable[tuple[str, int]]) -> str | None:
    """Which limit a change of so many files, with these sizes, goes past."""
    if files > MAX_CHANGED_FILES:
        return f"more than {MAX_CHANGED_FILES} files are changed"
    total = 0
    for path, size in sizes:
        total += size
        if size > MAX_FILE_BYTES:
            return f"{path} is larger than {MAX_FILE_BYTES:,} bytes"
        if total > MAX_CHANGED_BYTES:
            return f"the changed files hold more than {MAX_CHANGED_BYTES:,} bytes"
    return None


def _walk(folder: Path, prefix: str, tracked: set[str], ignores: Ignores) -> Iterator[str]:
    if prefix.count("/") > 50:
        raise UnfitFolderError(f"{prefix[:80]} is nested too deeply")
    for item in os.scandir(folder / prefix):
        is_folder = item.is_dir(follow_symlinks=False)
        path = prefix + item.name + "/" * is_folder
        if path not in tracked and path in ignores:
            continue
        if is_folder:
            yield from _walk(folder, path, tracked, ignores)
        elif item.is_symlink() or item.is_file():
            yield path


def _matches(repository: Repository, file: Path, entry: Entry | None) -> bool:
    if entry is None:
        return False
    size = file.lstat().st_size
    if size > MAX_FILE_BYTES and size != len(repository.read(entry.id)):
        return False  # Without reading what may not fit in memory.
    content, mode = _content_and_mode(file)
    return entry == (mode, blob_id(content))


def _content_and_mode(file: Path) -> tuple[bytes, int]:
    if file.is_symlink():
        return os.fsencode(os.readlink(file)), SYMLINK
    return file.read_bytes(), EXECUTABLE if file.stat().st_mode & stat.S_IXUSR else FILE


def _filter(content: bytes) -> IgnoreFilter:
    return IgnoreFilter(read_ignore_patterns(io.BytesIO(content)))
