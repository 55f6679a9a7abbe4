"""All that a metric may look at: some cycles, and the feeds as one commit of the state has them."""

from collections.abc import Callable, Iterable
from datetime import datetime
from functools import partial
from typing import NamedTuple

from eeebot.base import clock
from eeebot.fitness import confirmation
from eeebot.state import feeds, findings, runs
from eeebot.state.briefs import Brief
from eeebot.state.feed_records import (
    CHECKS,
    HELDOUT,
    LOCAL_CI,
    VALIDATORS,
    ChecksFeed,
    HeldoutFeed,
    LocalCiFeed,
    ValidatorsFeed,
)
from eeebot.state.store import Snapshot


class Facts(NamedTuple):
    """A feed is None unless its probe is `present`."""

    cycles: list[Brief]
    confirmed: dict[str, str]
    tests: LocalCiFeed | None
    checks: ChecksFeed | None
    heldout: HeldoutFeed | None
    validators: ValidatorsFeed | None
    survey: findings.Findings | None
    objectives: dict[str, findings.Series]
    health: dict[str, feeds.Health]
    job_tokens: Callable[[], int | None]  # Read only if it is wanted.


def gather(state: Snapshot, history: Iterable[Brief], start: datetime, end: datetime) -> Facts:
    """With the cycles that finished after `start` and up to `end`."""
    first, last = clock.stamp(start), clock.stamp(end)
    cycles = [cycle for cycle in history if first < cycle["finished"] <= last]
    return Facts(
        cycles=cycles,
        confirmed=confirmation.confirmed(state, cycles),
        tests=feeds.present(state, LOCAL_CI),
        checks=feeds.present(state, CHECKS),
        heldout=feeds.present(state, HELDOUT),
        validators=feeds.present(state, VALIDATORS),
        survey=findings.read(state),
        objectives=findings.objectives(state),
        health=feeds.health(state),
        job_tokens=partial(runs.tokens_between, state, start, end),
    )
