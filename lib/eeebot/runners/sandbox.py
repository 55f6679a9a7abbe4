"""The sandbox, with the toolchain of each language that a tree has a project in."""

from functools import cache
from pathlib import Path

from eeebot.base.errors import EeebotError
from eeebot.git.repository import Repository
from eeebot.runners import table
from eeebot.runners.runner import Runner, reader
from eeebot.sandbox.confinement import Toolchain
from eeebot.sandbox.scratch import BareSandbox
from eeebot.settings.instance import GateSettings


class Sandbox(BareSandbox):
    def __init__(
        self, repository: Repository, waits_its_turn: bool = True, python: Path | None = None
    ) -> None:
        super().__init__(repository, waits_its_turn)
        self._chosen = {"python": python}
        self._toolchain = cache(self._find)

    def toolchains_for(self, tree: str | None) -> dict[str, Toolchain]:
        paths = self.repository.files(tree) if tree else {}
        names = {path.rpartition("/")[2] for path in paths}
        found = {}
        for runner in table.RUNNERS:
            is_wanted = not runner.manifest or runner.manifest in names
            if is_wanted and (toolchain := self._toolchain(runner)):
                found[runner.name] = runner.installed(toolchain, self.repository.root, paths)
        return found

    def require(self) -> None:
        super().require()
        self.toolchains_for(None)  # A wrong setting is an error now.

    def require_tools(self, tree: str, gate: GateSettings) -> None:
        """Fail now if the host can run none of a tree's tests."""
        paths = self.repository.files(tree)
        read, runners = reader(self.repository, paths), table.of_tree(paths, gate)
        lacks = [runner.why_not_ready(self.repository.root, paths, read) for runner in runners]
        if all(lacks):
            raise EeebotError(f"the tests cannot run: {lacks[0]}", runners[0].how_to_install)

    def _find(self, runner: Runner) -> Toolchain | None:
        try:
            return runner.toolchain(self.repository.root, self._chosen.get(runner.name))
        except EeebotError:
            if not runner.manifest:
                raise
            return None  # It stops only that runner, whose `why_not_ready` gives the cause.
