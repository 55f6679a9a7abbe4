"""Build caches that outlast a run.

Each scratch tree gets a copy of the kept cache, and only a run on main hands its copy back. So
nothing that a model's command or a candidate's test writes reaches another run.
"""

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from eeebot.base import locks
from eeebot.base.files import remove_tree
from eeebot.base.text import digest
from eeebot.sandbox import area
from eeebot.sandbox.confinement import Toolchain

MAX_BYTES = 2 * 2**30


class BuildCaches:
    def __init__(self, private: Path, folder: Path, toolchains: Mapping[str, Toolchain]) -> None:
        """`folder` gets a cache for each toolchain that has one, under its name."""
        self._private, self.folder = private, folder
        self._toolchains = {name: each for name, each in toolchains.items() if each.cache}

    def lend(self, tree: Path) -> None:
        for name in self._toolchains:
            with locks.hold_job(self._private, "build-cache"):
                try:
                    shutil.copytree(self._kept(name), self.folder / name, symlinks=True)
                except OSError:  # There is none, or no room for it. The tool builds afresh.
                    remove_tree(self.folder / name)
                    (self.folder / name).mkdir(parents=True)
        if any(each.cache == "times" for each in self._toolchains.values()):
            # The cache was built from another tree, so no file of this one may seem older.
            for file in _files_in(tree):
                os.utime(file, follow_symlinks=False)

    def keep(self) -> None:
        for name in self._toolchains:
            with locks.hold_job(self._private, "build-cache"), suppress(OSError):
                kept, own = self._kept(name), self.folder / name
                remove_tree(kept.parent)
                if not own.is_symlink() and _bytes_in(own) <= MAX_BYTES:
                    kept.parent.mkdir(parents=True)
                    own.rename(kept)

    def discard(self) -> None:
        remove_tree(self.folder)

    def _kept(self, name: str) -> Path:
        toolchain = self._toolchains[name]
        # A cache that goes by times would not notice a file that a power cut left half written.
        boot = area.boot() if toolchain.cache == "times" else ""
        version = digest(str(toolchain.program), toolchain.program.stat().st_ctime_ns, boot)
        return self._private / "build-cache" / name / version


def _files_in(folder: Path) -> list[str]:
    return [f"{parent}/{name}" for parent, _, names in os.walk(folder) for name in names]


def _bytes_in(folder: Path) -> int:
    return sum(os.lstat(file).st_size for file in _files_in(folder))
