"""The sandbox, with the toolchain of each language that this host has."""

from functools import cached_property
from pathlib import Path

from eeebot.git.repository import Repository
from eeebot.runners.table import RUNNERS
from eeebot.sandbox.confinement import Toolchain
from eeebot.sandbox.scratch import BareSandbox


class Sandbox(BareSandbox):
    def __init__(
        self, repository: Repository, waits_its_turn: bool = True, python: Path | None = None
    ) -> None:
        super().__init__(repository, waits_its_turn)
        self._chosen = {"python": python}

    @cached_property
    def toolchains(self) -> dict[str, Toolchain]:
        """By the runner's name."""
        root = self.repository.root
        found = {each.name: each.toolchain(root, self._chosen.get(each.name)) for each in RUNNERS}
        return {name: toolchain for name, toolchain in found.items() if toolchain}

    def require(self) -> None:
        super().require()
        _ = self.toolchains  # A wrong setting is an error now.
