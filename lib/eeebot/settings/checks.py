"""`gate.checks`: their shape, and the rules for them that the schema has no plain words for."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Literal, NotRequired, TypedDict

from eeebot.base.schemas import Location

MAX_CHECKS = 24  # As in the schema.


class CheckSettings(TypedDict):
    name: str
    run: str
    format: Literal["exit", "lines", "tap", "junit"]
    report: NotRequired[str]
    tests: NotRequired[list[str]]


def runs_tests(check: CheckSettings) -> bool:
    """Whether it is judged as a test suite is. The others are judged as linters."""
    return check["format"] in ("tap", "junit") or bool(check.get("tests"))


def faults(checks: Sequence[CheckSettings]) -> Iterator[tuple[Location, str, str]]:
    """Where each is, what is wrong, and the remedy."""
    taken = set()
    for index, check in enumerate(checks):
        at = ("gate", "checks", index)
        if not re.fullmatch(r"\w([\w .-]{0,38}\w)?", unicodedata.normalize("NFC", check["name"])):
            remedy = "Use up to 40 letters, digits, spaces, dots and hyphens."
            yield (*at, "name"), "this cannot be a check's name", remedy
        if check["name"].casefold() in taken:
            yield (*at, "name"), f"two checks are called `{check['name']}`", "Rename one."
        taken.add(check["name"].casefold())
        if "report" in check and check["format"] == "exit":
            yield (*at, "report"), "the format `exit` reads no report", "Add its `format`."
        if "tests" in check and check["format"] == "lines":
            remedy = "Use the format tap, junit or exit for a command that runs tests."
            yield (*at, "tests"), "the format `lines` is for linters", remedy
        if "report" in check and not _is_inside(check["report"]):
            remedy = "Give a path from the top of the repository, such as build/report.xml."
            yield (*at, "report"), "this is not a file inside the repository", remedy


def _is_inside(pattern: str) -> bool:
    path = PurePosixPath(pattern)
    is_pattern = all(part == "**" or "**" not in part for part in path.parts)
    return is_pattern and not path.is_absolute() and ".." not in path.parts and bool(path.name)
