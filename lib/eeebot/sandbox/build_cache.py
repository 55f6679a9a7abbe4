"""Build caches that outlast a run.

Each scratch tree gets a copy of the kept cache, and only a run on main hands its copy back. So
nothing that a model's command or a candidate's test writes reaches a run on another tree. A copy
is swept and used again, so only the files that differ are copied.
"""

import os
import shutil
import stat
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from eeebot.base import locks
from eeebot.base.files import remove_tree
from eeebot.base.text import digest
from eeebot.git.copies import Copy
from eeebot.git.repository import Entry, Repository
from eeebot.sandbox import area
from eeebot.sandbox.confinement import Toolchain

MAX_BYTES = 2 * 2**30


class BuildCaches:
    def __init__(self, repository: Repository, toolchains: Mapping[str, Toolchain]) -> None:
        self._repository, self._private = repository, repository.private
        self._toolchains = {name: each for name, each in toolchains.items() if each.cache}
        self._copy: Copy | None = None
        self._lent_at = 0

    @property
    def folder(self) -> Path | None:
        """While they are lent, it has each toolchain's cache under its name."""
        return self._copy.folder if self._copy else None

    @contextmanager
    def lent(self) -> Iterator["BuildCaches"]:
        caches = area.borrowed(self._repository, "caches", self._fill)
        with caches if self._toolchains else nullcontext() as self._copy:
            self._lent_at = time.time_ns()
            yield self

    def date(self, tree: Path) -> None:
        """Make a tree newer than what was built from another, and older than its own builds."""
        if any(each.cache == "times" for each in self._toolchains.values()):
            for path, _ in _files_in(tree):
                os.utime(tree / path, ns=(self._lent_at,) * 2, follow_symlinks=False)

    def keep(self) -> None:
        """Make this copy what later runs start from."""
        for name in self._toolchains if self._copy else ():
            with locks.hold_job(self._private, "build-cache"), suppress(OSError):
                self._hand_back(name)

    def discard(self) -> None:
        """Keep nothing of this run. The sweep removes what it wrote."""
        self._copy = None

    def _fill(self, copy: Copy) -> None:
        kept = {name: self._kept(name) for name in self._toolchains}

        def write(path: str, _: Entry) -> None:
            name, _slash, rest = path.partition("/")
            shutil.copy2(f"{kept[name]}/{rest}", f"{copy.folder}/{path}", follow_symlinks=False)

        with locks.hold_job(self._private, "build-cache"):
            try:
                files = (pair for name in kept for pair in _files_in(kept[name], f"{name}/"))
                copy.hold({path: _entry(status) for path, status in files}, write)
            except OSError:  # There is no room for it. The tool builds afresh.
                copy.written.clear()
                copy.sweep()
        for name in kept:
            (copy.folder / name).mkdir(exist_ok=True)

    def _hand_back(self, name: str) -> None:
        assert self._copy
        kept, own = self._kept(name), self._copy.folder / name
        # Under another name, so that a kill leaves no cache that is half new.
        draft = kept.with_name("draft")
        for other in set(kept.parent.glob("*")) - {kept}:
            remove_tree(other)
        kept.mkdir(parents=True, exist_ok=True)
        kept.rename(draft)
        files = {} if own.is_symlink() else dict(_files_in(own))
        if sum(status.st_size for status in files.values()) > MAX_BYTES:
            files = {}
        old = Copy(draft, {path: (*_entry(status), 0, 0) for path, status in _files_in(draft)})
        wanted = {path: _entry(status) for path, status in files.items()}
        old.hold(wanted, lambda path, _: (own / path).rename(draft / path))
        draft.rename(kept)

    def _kept(self, name: str) -> Path:
        toolchain = self._toolchains[name]
        # A cache that goes by times would not notice a file that a power cut left half written.
        boot = area.boot() if toolchain.cache == "times" else ""
        version = digest(str(toolchain.program), toolchain.program.stat().st_ctime_ns, boot)
        return self._private / "build-cache" / name / version


def _files_in(folder: Path | str, prefix: str = "") -> Iterator[tuple[str, os.stat_result]]:
    """Its plain files and links, at any depth."""
    for item in list(os.scandir(folder)) if os.path.isdir(folder) else ():
        status = item.stat(follow_symlinks=False)
        if stat.S_ISDIR(status.st_mode):
            yield from _files_in(item.path, f"{prefix}{item.name}/")
        elif stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
            yield prefix + item.name, status


def _entry(status: os.stat_result) -> Entry:
    """Size and time tell the versions of a kept file apart, since only main's runs write them."""
    return Entry(status.st_mode, f"{status.st_size} {status.st_mtime_ns}")
