"""The settings for work that the loop finds by itself."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, TypedDict

from eeebot.base import schemas
from eeebot.base.schemas import Location


class Initiative(TypedDict):
    sources: list[str]
    per_day: int
    minutes: float


class Objective(TypedDict):
    name: str
    run: str
    better: Literal["lower", "higher"]
    min_gain: float
    paths: list[str]


def faults(objectives: Sequence[Objective]) -> Iterator[tuple[Location, str, str]]:
    """Where each is, what is wrong, and the remedy."""
    taken = set()
    for index, each in enumerate(objectives):
        at = ("objectives", index, "name")
        if not re.fullmatch(r"\w([\w .-]{0,38}\w)?", each["name"]):
            remedy = "Use up to 40 letters, digits, spaces, dots and hyphens."
            yield at, "this cannot be an objective's name", remedy
        if each["name"].casefold() in taken:
            yield at, f"two objectives are called `{each['name']}`", "Rename one."
        taken.add(each["name"].casefold())


def sources_of(initiative: Initiative | None) -> list[str]:
    """The survey reports one that is unknown, so that a slip stops no other work."""
    return [name.strip().casefold() for name in initiative["sources"]] if initiative else []


def as_init_writes_it() -> dict[str, object]:
    keys = schemas.load("settings")["properties"]["initiative"]["properties"]
    return {key: keys[key]["default"] for key in ("sources", "per_day")}
