"""The tech tree: directions to invest in, each judged by how far its lever moves."""

import random
from collections.abc import Collection
from datetime import datetime, timedelta
from typing import NotRequired, TypedDict

from eeebot.base import clock
from eeebot.fitness.metrics import Better, gain
from eeebot.state import findings
from eeebot.state.records import Typed
from eeebot.state.store import Snapshot

FILE: "Typed[Tree]" = Typed("tech-tree.yaml")
EXPLORING = 0.15
PLATEAU = 8
REST = timedelta(hours=72)


class Direction(TypedDict):
    name: str
    vector: NotRequired[int]
    lever: str
    better: Better
    gains: NotRequired[list[float]]
    rest_until: NotRequired[str]


class Tree(TypedDict):
    current: NotRequired[str]
    integrations: NotRequired[int]
    directions: list[Direction]


_DEFAULTS: tuple[tuple[str, int, str, Better], ...] = (
    ("green-tests", 1, "quality.failing_tests", "lower"),
    ("right-answers", 1, "heldout.pass_rate", "higher"),
    ("fewer-repeats", 1, "loop.repeat_failure_rate", "lower"),
    ("cheaper-cycles", 1, "cost.tokens_per_integration", "lower"),
    ("useful-work", 2, "value.confirmed_rate", "higher"),
)


def read(state: Snapshot) -> Tree:
    defaults = [Direction(name=n, vector=v, lever=x, better=b) for n, v, x, b in _DEFAULTS]
    return state.read(FILE) or Tree(directions=defaults)


def with_levers_of_the_survey(state: Snapshot, before: Snapshot) -> Tree:
    """A lever gets a direction only when first measured, so a person may remove it."""
    tree, now, earlier = read(state), _of_the_survey(state), _of_the_survey(before)
    gone = earlier.keys() - now.keys()
    kept = [each for each in tree["directions"] if each["lever"] not in gone]
    known = earlier.keys() | {each["lever"] for each in kept}
    return tree | {"directions": [*kept, *(d for lever, d in now.items() if lever not in known)]}


def _of_the_survey(state: Snapshot) -> dict[str, Direction]:
    found = [
        Direction(name=name, lever=f"objectives.{name}", better=series["better"])
        for name, series in findings.objectives(state).items()
    ]
    if record := findings.read(state):
        found.append(Direction(name="fewer-findings", lever="quality.findings", better="lower"))
        if "faults" in record:
            lever = "quality.faults_caught"
            found.append(Direction(name="stronger-tests", lever=lever, better="higher"))
    return {each["lever"]: each for each in found}


def current(tree: Tree, now: datetime) -> Direction | None:
    awake = _awake(tree, now)
    return next((each for each in awake if each["name"] == tree.get("current")), _best(awake))


def credited(
    tree: Tree, direction: Direction, before: float | None, after: float | None, now: datetime
) -> Tree:
    """The tree after an integration that took the direction's lever from `before` to `after`."""
    gains = [*direction.get("gains", []), gain(before, after, direction["better"])][-PLATEAU:]
    updated = direction | {"gains": gains}
    updated.pop("rest_until", None)
    if len(gains) == PLATEAU and round(sum(gains), 3) <= 0:
        del updated["gains"]
        updated["rest_until"] = clock.stamp(now + REST)
    directions = [updated if each == direction else each for each in tree["directions"]]
    return Tree(integrations=tree.get("integrations", 0) + 1, directions=directions)


def with_next(tree: Tree, measurable: Collection[str], now: datetime) -> Tree:
    """Choose the next direction. Only a lever that has a value can show a gain."""
    awake = _awake(tree, now)
    options = [each for each in awake if each["lever"] in measurable] or awake
    if not (choice := _best(options)):
        return tree
    # Only `random()` is promised to give the same numbers in every release of Python.
    dice = random.Random(tree.get("integrations", 0))
    if dice.random() < EXPLORING and (others := [each for each in options if each != choice]):
        choice = others[int(dice.random() * len(others))]
    return tree | {"current": choice["name"]}


def _awake(tree: Tree, now: datetime) -> list[Direction]:
    return [each for each in tree["directions"] if each.get("rest_until", "") <= clock.stamp(now)]


def _best(directions: list[Direction]) -> Direction | None:
    """The greatest gain. Among equals, the operator's order of vectors decides."""
    return min(
        directions,
        key=lambda each: (-round(sum(each.get("gains", [])), 3), each.get("vector", 1)),
        default=None,
    )
