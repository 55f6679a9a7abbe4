"""The release folders, and the two links that say which is in use and which was before."""

import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from eeebot.base import clock
from eeebot.base.errors import EeebotError
from eeebot.base.files import make_folder, remove_tree, rename
from eeebot.base.text import one_line
from eeebot.git.copies import Copy
from eeebot.git.repository import Repository
from eeebot.settings import host

_KEPT = 3
_MAX_SECONDS = 1800


class UnhealthyError(Exception):
    """A release failed a check."""


class Releases:
    def __init__(self, root: Path) -> None:
        self.folder = root / "opt" / "eeebot"
        self.link = self.folder / "current"

    def linked(self, name: str) -> Path | None:
        link = self.folder / name
        return link.resolve() if link.is_symlink() and link.exists() else None

    def point(self, name: str, release: Path | None) -> None:
        link, draft = self.folder / name, self.folder / f".{name}"
        if release is None:
            link.unlink(missing_ok=True)
            return
        draft.unlink(missing_ok=True)
        draft.symlink_to(Path("releases", release.name))
        rename(draft, link)

    def unpack(self, source: Path) -> Path | None:
        """A new folder with the commit that `source` has checked out, or None if that is live."""
        with closing(Repository(source, only_reads=True)) as repository:
            commit = repository.ref("HEAD")
            if not commit or not repository.entry(commit, "lib/eeebot/__init__.py"):
                raise EeebotError(f"{source} is not a checkout of eeebot", "Name one that is.")
            if (current := self.linked("current")) and current.name.endswith(commit[:12]):
                return None
            release = self.folder / "releases" / f"{clock.now():%Y%m%d-%H%M%S}-{commit[:12]}"
            remove_tree(release)
            make_folder(release)
            Copy(release).become(repository, commit)
        return release

    def prune(self) -> None:
        """Besides the two links', the newest stay: a long job may still be running in one."""
        releases = sorted(self.folder.glob("releases/*"))
        for release in {*releases[:-_KEPT]} - {self.linked("current"), self.linked("previous")}:
            remove_tree(release)


def build(release: Path, python: str) -> None:
    """Its own environment, and its bytecode, which the loop's user will not be able to write."""
    call("building it", ["make", "-sC", release, ".venv/ready-run", f"PYTHON={python}"])
    call("compiling it", [python_of(release), "-m", "compileall", "-q", release / "lib"])
    for path in (release, *release.rglob("*")):
        if path.is_file() and not path.is_symlink():
            with path.open("rb") as file:  # A power cut must not leave the link on empty files.
                os.fsync(file.fileno())


def python_of(release: Path) -> Path:
    return release / ".venv" / "bin" / "python"


def eeebot_of(release: Path) -> list[str | Path]:
    return [python_of(release), "-P", "-m", "eeebot"]


def call(
    doing: str,
    command: Sequence[str | Path],
    allowed: Sequence[int] = (0,),
    settings: Mapping[str, str] = {},
) -> str:
    """Run a release's own code, with none of this shell's gateways and channels."""
    if not shutil.which(command[0]):
        raise UnhealthyError(f"{doing} failed: there is no {command[0]}")
    try:
        done = subprocess.run(
            command,
            env=host.without_ours("PYTHONPATH") | dict(settings),
            cwd="/",
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_MAX_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise UnhealthyError(f"{doing} took more than {_MAX_SECONDS} s") from None
    if done.returncode not in allowed:
        said = [line for line in (done.stdout + done.stderr).splitlines() if line.strip()]
        last = [line for line in said if not line.startswith("make: ***")][-1:]
        raise UnhealthyError(f"{doing} failed: {one_line(''.join(last), 300)}")
    return done.stdout
