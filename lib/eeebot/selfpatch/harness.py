"""The runtime slice: a private copy of the harness's repository, for a cycle to work on."""

import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from eeebot.base.errors import EeebotError
from eeebot.base.files import write_atomic
from eeebot.git.external import ExternalRepository
from eeebot.git.repository import Repository
from eeebot.settings import host
from eeebot.settings.instance import Settings
from eeebot.state.instance import Instance
from eeebot.state.records import Demand

SETTING = "EEEBOT_HARNESS_REPO"


class HarnessCopy(Instance):
    """Stands in for the instance wherever code is read, edited or judged."""

    def __init__(self, instance: Instance, approved: list[str], folder: Path) -> None:
        with closing(open_repository()) as original:
            self._tip, objects = head_of(original), original.git_dir / "objects"
        # It borrows the original's objects, and so costs nothing to make afresh.
        write_atomic(folder / ".git/objects/info/alternates", os.fsencode(objects) + b"\n")
        write_atomic(folder / ".git/HEAD", b"ref: refs/heads/main\n")
        (folder / ".git/refs").mkdir(exist_ok=True)
        super().__init__(Repository(folder))
        self.repository.private = instance.private  # The host has memory for one sandbox.
        self.main = "the harness"
        self.python = Path(sys.executable)  # Its tests need its own interpreter.
        self._surface = [*approved, "tests/"]

    def tip(self) -> str:
        return self._tip

    def settings(self, commit: str | None = None) -> Settings:
        return super().settings(commit) | {"surface": self._surface}


@contextmanager
def code_for(instance: Instance, demand: Demand, folder: Path | None = None) -> Iterator[Instance]:
    """Where a demand's work is done: in the instance, unless it approves files of the harness."""
    if "harness_files" not in demand:
        yield instance
        return
    copy = HarnessCopy(instance, demand["harness_files"], folder or instance.private / "harness")
    with closing(copy):
        yield copy


def open_repository() -> Repository:
    if folder := host.variable(SETTING):
        return ExternalRepository(Path(folder), SETTING)
    raise EeebotError(
        f"a priority approves files of the harness, but {SETTING} is not set",
        "Set it to a clone of eeebot's repository.",
    )


def head_of(repository: Repository) -> str:
    if head := repository.ref("HEAD"):
        return head
    raise EeebotError(f"{repository.root} has no commit", f"Set {SETTING} to a clone of eeebot.")
