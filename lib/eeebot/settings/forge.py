"""`forge`: its shape, its rules, and what it implies for `integrate`."""

import re
from collections.abc import Iterator
from typing import Any, Literal, NotRequired, TypedDict

from eeebot.base.schemas import Location

ForgeKind = Literal["github", "gitea"]
_API = re.compile(r"https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:\d{1,5})?(/[\w.~%-]*)*", re.ASCII)


class ForgeSettings(TypedDict):
    kind: ForgeKind
    label: str
    api: NotRequired[str]


def faults(forge: dict[str, str]) -> Iterator[tuple[Location, str, str]]:
    """Where each is, what is wrong, and the remedy."""
    label = forge.get("label", "eeebot")
    if not re.fullmatch(r"[^,\x00-\x1f]{1,50}", label) or label != label.strip():
        remedy = "Use up to 50 characters, with no comma and no space at either end."
        yield ("forge", "label"), "this cannot be a label", remedy
    if "api" in forge and not _API.fullmatch(forge["api"]):
        remedy = "Write it like https://example.com/api/v1, with no login and no query."
        yield ("forge", "api"), "this is not the address of an API", remedy


def imply_a_remote(settings: dict[str, Any]) -> None:
    """A forge is of no use without a remote. If none is named, work goes to origin for review."""
    if "forge" in settings and "remote" not in settings.get("integrate", {}):
        settings["integrate"] = {"mode": "review", "remote": "origin"} | settings.get(
            "integrate", {}
        )
