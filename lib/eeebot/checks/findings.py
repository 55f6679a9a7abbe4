"""The check of each kind of finding, by the source that finds it."""

from collections.abc import Callable
from typing import NamedTuple

from eeebot.checks import deprecations, flaky, lint, mutants, objectives
from eeebot.checks.repair import Judgement, Repair
from eeebot.checks.running import Checks
from eeebot.settings.instance import Settings
from eeebot.state.records import Target


class Kind(NamedTuple):
    task: str  # What the model is told to do.
    holds: Callable[[Checks, Settings, str, Target], bool]  # Whether a tree still has it.
    judge: Callable[[Repair, Target], Judgement] | None  # None if a rule of its own does.


KINDS = {
    "mutants": Kind(mutants.TASK, mutants.holds, mutants.judge),
    "objectives": Kind(objectives.TASK, objectives.holds, None),
    "checks": Kind(lint.TASK, lint.holds, lint.judge),
    "warnings": Kind(deprecations.TASK, deprecations.holds, deprecations.judge),
    "flaky": Kind(flaky.TASK, flaky.holds, flaky.judge),
}
