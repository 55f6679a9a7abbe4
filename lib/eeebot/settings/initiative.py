"""The settings for work that the loop finds by itself."""

import posixpath
import re
from collections.abc import Sequence
from typing import Literal, TypedDict

from eeebot.base.errors import EeebotError
from eeebot.base.text import one_line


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


def require_sound(objectives: Sequence[Objective], file: str) -> None:
    """Also spells each path as Git does."""
    taken = set()
    for each in objectives:
        about = f"{file}: the objective `{one_line(each['name'], 50)}`"
        if not re.fullmatch(r"\w[\w .-]{0,39}", each["name"]):
            remedy = "Use up to 40 letters, digits, spaces, dots and dashes."
            raise EeebotError(f"{about} has an unusable name", remedy)
        if each["name"].casefold() in taken:
            raise EeebotError(f"{about} has the name of another", "Rename it.")
        taken.add(each["name"].casefold())
        each["paths"] = [posixpath.normpath(p.strip()).strip("/") for p in each.get("paths", [])]
