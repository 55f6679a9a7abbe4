"""The kinds of check, most trusted first. Demand, bisection and confirmation go by this."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from eeebot.checks import command, failing_tests, heldout, validators
from eeebot.checks.running import Failure
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle
from eeebot.state.store import Snapshot

# Given landed cycles, yields the id of each that such a check confirms, with the evidence.
Confirmations = Callable[[Snapshot, Sequence[Cycle]], Iterable[tuple[str, str]]]


class Kind(NamedTuple):
    failures: Callable[[Instance], Iterable[Failure]] = lambda _: ()  # On main, as last seen.
    recheck: Callable[[Instance], None] | None = None  # Looks again, if main has moved.
    confirmations: Confirmations = lambda state, cycles: ()
    lever: str | None = None  # The metric that mending one of its failures moves.


KINDS = [
    Kind(
        failing_tests.failures,
        failing_tests.recheck,
        failing_tests.confirmations,
        "quality.failing_tests",
    ),
    Kind(heldout.failures, heldout.refresh, heldout.confirmations, "heldout.pass_rate"),
    Kind(validators.failures, validators.recheck),
    Kind(confirmations=command.confirmations),
]
