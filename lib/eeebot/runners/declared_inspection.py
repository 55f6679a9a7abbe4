"""Which files are the tests of the commands in `gate.checks`."""

from eeebot.base.paths import is_within
from eeebot.runners import table
from eeebot.runners.inspection import Inspection
from eeebot.settings.checks import runs_tests


class DeclaredInspection(Inspection):
    def belongs_to_tests(self, path: str) -> bool:
        """For a check without `tests`, the name of the file or its folder decides."""
        return any(
            is_within(path, check["tests"]) if "tests" in check else table.belongs_to_tests(path)
            for check in filter(runs_tests, self.work.settings["gate"]["checks"])
        )
