"""A plain folder that holds a tree, and knows which of its files nobody has touched since.

That is told by the change time, which no unprivileged process can set.
"""

import os
import stat
from collections.abc import Callable, Mapping
from pathlib import Path

from eeebot.base.files import remove_tree
from eeebot.git.repository import EXECUTABLE, SUBMODULE, SYMLINK, Entry, Repository

# By path: the mode and id of what was written, and the file's inode and change time then.
Written = dict[str, tuple[int, str, int, int]]
_FOLDER_MODE = stat.S_IFDIR | 0o755


class Copy:
    def __init__(self, folder: Path, written: Written | None = None) -> None:
        """The folder holds what is `written`, and nothing else."""
        self.folder = folder
        self.written = written or {}

    def become(self, repository: Repository, tree: str) -> None:
        self.hold(repository.files(tree), lambda *each: self._write(repository, *each))

    def hold(self, wanted: Mapping[str, Entry], write: Callable[[str, Entry], object]) -> None:
        """Have exactly these files. `write` makes each that is not here yet."""
        for path in [p for p, was in self.written.items() if wanted.get(p) != (was[0], was[1])]:
            self._remove(path)
        new = {path: entry for path, entry in wanted.items() if path not in self.written}
        for path, entry in new.items():
            if not {"..", ".git"} & set(path.lower().split("/")):
                _make_folder((self.folder / path).parent)
                write(path, entry)
                self.written[path] = (*entry, *_identity(f"{self.folder}/{path}"))
        self._doubt_the_newest(new)

    def is_untouched(self, path: str, entry: Entry | None) -> bool:
        """Whether the file is certainly still `entry`."""
        if not (was := self.written.get(path)) or (was[0], was[1]) != entry:
            return False
        return _identity(f"{self.folder}/{path}") == (was[2], was[3])

    def sweep(self) -> None:
        """Remove all that has been added or touched."""
        kept: Written = {}
        if not self._sweep("", folders_of(self.written), kept):
            remove_tree(self.folder)
            _make_folder(self.folder)
        self.written = kept

    def _sweep(self, prefix: str, folders: set[str], kept: Written) -> bool:
        """Whether anything in the folder is worth keeping."""
        here, before = f"{self.folder}/{prefix}", len(kept)
        if os.lstat(here.rstrip("/")).st_mode != _FOLDER_MODE or _has_attributes(here):
            return False
        for item in list(os.scandir(here)):
            path = prefix + item.name
            if item.is_dir(follow_symlinks=False):
                if f"{path}/" not in folders or not self._sweep(f"{path}/", folders, kept):
                    remove_tree(Path(item))
            elif (was := self.written.get(path)) and _identity(item.path) == (was[2], was[3]):
                kept[path] = was
            else:
                os.unlink(item)
        return len(kept) > before

    def _write(self, repository: Repository, path: str, entry: Entry) -> None:
        file = self.folder / path
        if entry.mode == SUBMODULE:
            _make_folder(file)
        elif entry.mode == SYMLINK:
            file.symlink_to(os.fsdecode(repository.read(entry.id)))
        else:
            file.write_bytes(repository.read(entry.id))
            file.chmod(0o755 if entry.mode == EXECUTABLE else 0o644)

    def _remove(self, path: str) -> None:
        del self.written[path]
        (self.folder / path).unlink()
        for parent in Path(path).parents[:-1]:
            if os.listdir(self.folder / parent):
                return
            (self.folder / parent).rmdir()

    def _doubt_the_newest(self, new: Mapping[str, Entry]) -> None:
        """A file could be changed unseen within the tick of the clock in which it was written."""
        os.utime(self.folder)
        now = self.folder.stat().st_ctime_ns
        for path in new:
            if path in self.written and self.written[path][3] >= now:
                del self.written[path]


def folders_of(paths: Mapping[str, object]) -> set[str]:
    """Every folder above any of the paths, each ending in a slash."""
    found: set[str] = set()
    for folder in {path.rpartition("/")[0] for path in paths}:
        while folder:
            found.add(f"{folder}/")
            folder = folder.rpartition("/")[0]
    return found


def _identity(file: str) -> tuple[int, int]:
    status = os.lstat(file)
    return status.st_ino, status.st_ctime_ns


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir()
        folder.chmod(0o755)


def _has_attributes(folder: str) -> bool:
    return any(not name.startswith("security.") for name in os.listxattr(folder))
