"""Demand from the checks: each failure on main is one defect."""

from collections.abc import Sequence

from eeebot.checks.kinds import KINDS, Kind
from eeebot.state.instance import Instance
from eeebot.state.records import Demand


def gather(instance: Instance, kinds: Sequence[Kind] = KINDS) -> list[Demand]:
    return [failure.demand for kind in kinds for failure in kind.failures(instance)]
