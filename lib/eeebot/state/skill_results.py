"""What `skill-evals` last measured for each skill."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Literal, NotRequired, TypedDict

from eeebot.base.errors import EeebotError
from eeebot.settings import skills
from eeebot.state.instance import Instance
from eeebot.state.matching import is_same
from eeebot.state.records import Typed
from eeebot.state.store import Snapshot

FILE: "Typed[dict[str, dict[str, Result]]]" = Typed("skills.yaml")

Verdict = Literal["helps", "harms", "unclear", "untested", "invalid"]


class Arm(TypedDict):
    passed: int
    steps: int


class Comparison(TypedDict):
    cases: int
    trials: int  # On each side.
    with_skill: Arm
    without: Arm
    difference: float
    chance: float


class Result(TypedDict):
    folder: str
    verdict: Verdict
    reason: str
    withheld: NotRequired[bool]
    evaluated: str
    cases_by: NotRequired[Literal["person", "loop"]]
    comparison: NotRequired[Comparison]
    worse_at: NotRequired[list[str]]


def read(state: Snapshot) -> dict[str, Result]:
    return (state.read(FILE) or {"skills": {}})["skills"]


def is_withheld(instance: Instance, results: Mapping[str, Result], name: str, version: str) -> bool:
    """A name with no result is held to that of a withheld skill in nearly the same words."""
    if name in results:
        return results[name].get("withheld", False)
    harmful = [_words(instance, n, r["folder"]) for n, r in results.items() if r.get("withheld")]
    return any(words and is_same(words, _words(instance, name, version)) for words in harmful)


def _words(instance: Instance, name: str, version: str) -> str:
    with suppress(EeebotError):
        if instance.repository.has(version):  # History may have been rewritten since.
            skill = skills.load(instance.repository, instance.cache, name, version)
            return f"{skill['description']} {skill['body']}"
    return ""
