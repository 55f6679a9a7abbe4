"""The instance's settings, as a commit has them. Their defaults are in the schemas."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NotRequired, TypedDict

from eeebot.base import schemas
from eeebot.base.cache import Cache
from eeebot.base.errors import EeebotError
from eeebot.base.text import digest
from eeebot.git.repository import Repository
from eeebot.settings import approvals, checks, collectors, forge, host, initiative, spending
from eeebot.settings.initiative import Initiative, Objective
from eeebot.settings.runners import RUNNERS

SETTINGS_FILE = "eeebot.yaml"
PRIORITIES_FILE = "priorities.yaml"
SCHEMA_OF = {SETTINGS_FILE: "settings", PRIORITIES_FILE: "priorities"}


class GateSettings(TypedDict):
    proof: Literal["required", "preferred"]
    core_tests: list[str]
    timeout_seconds: int
    test_timeout_seconds: NotRequired[int]
    carry: list[str]
    prepare: NotRequired[str]
    without: NotRequired[list[str]]
    checks: list[checks.CheckSettings]


class Budget(TypedDict):
    steps_per_cycle: int
    minutes_per_cycle: float
    tokens_per_cycle: int
    tokens_per_day: int
    cost_per_day: NotRequired[float]
    tokens_per_reply: int
    seconds_per_call: int
    seconds_of_silence: int


class IntegrateSettings(TypedDict):
    mode: Literal["merge", "review"]
    remote: NotRequired[str]
    max_waiting: int
    timeout_seconds: int


class CollectorSettings(TypedDict):
    name: str
    run: NotRequired[str]
    tail: NotRequired[str]
    alert: NotRequired[str]
    sandbox: bool
    timeout_seconds: int
    prompt: NotRequired[str]
    model: NotRequired[str]
    steps: int


class HeartbeatSettings(TypedDict):
    without: list[str]
    collectors: list[CollectorSettings]


class DashboardSettings(TypedDict):
    title: NotRequired[str]
    transcripts: bool
    secrets: Literal["stop", "mask"]


class ChannelApp(TypedDict, total=False):
    name: str
    operator: str
    contact: str
    scopes: list[str]
    kept: str
    purpose: str
    uses: dict[str, str]
    shared: str
    site_verification: str


class ArchiveSettings(TypedDict):
    megabytes: float


class Settings(TypedDict):
    charter: NotRequired[str]
    vectors: list[str]
    surface: list[str]
    gate: GateSettings
    models: dict[str, str]
    requests: NotRequired[dict[str, dict[str, Any]]]
    budget: Budget
    prices: dict[str, spending.Price]
    initiative: NotRequired[Initiative]
    objectives: list[Objective]
    heartbeat: HeartbeatSettings
    integrate: IntegrateSettings
    forge: NotRequired[forge.ForgeSettings]
    archive: ArchiveSettings
    dashboard: DashboardSettings
    channel_app: NotRequired[ChannelApp]


class Priority(TypedDict):
    text: str
    check: NotRequired[str]
    may_change_tests: NotRequired[list[str]]
    harness_files: NotRequired[list[str]]


def parse(name: str, content: bytes) -> Any:
    """The value of one of the two settings files, with its defaults."""
    from copy import deepcopy

    from eeebot.base import yaml_nodes, yaml_read  # Slow to import, and the result is cached.

    schema = deepcopy(schemas.load(SCHEMA_OF[name]))
    if name == SETTINGS_FILE:
        schema["properties"]["gate"]["properties"]["without"]["items"]["enum"] = list(RUNNERS)
    value = yaml_read.read(yaml_nodes.parse(content, name), schema, name, _faults)
    for priority in value.get("priorities", []):
        approvals.require_approvable(priority.get("harness_files", []))
    spending.require_prices(value)
    collectors.require_sound(value.get("heartbeat", {}).get("collectors", []), name)
    forge.imply_a_remote(value)
    return schemas.with_defaults(value, schema)


def _faults(value: Any) -> Iterator[tuple[schemas.Location, str, str]]:
    yield from checks.faults(value.get("gate", {}).get("checks", []))
    yield from forge.faults(value.get("forge", {}))
    yield from initiative.faults(value.get("objectives", []))


def load_settings(repository: Repository, cache: Cache, commit: str) -> Settings:
    settings: Settings = _load(repository, cache, commit, SETTINGS_FILE)
    return settings


def load_priorities(repository: Repository, cache: Cache, commit: str) -> list[Priority]:
    priorities: list[Priority] = _load(repository, cache, commit, PRIORITIES_FILE)["priorities"]
    return priorities


def id_of(priority: Priority) -> str:
    # Saving the file on another system must not make done work new.
    words = unicodedata.normalize("NFC", priority["text"]).casefold().split()
    return f"priority-{digest(words)}"


def model_for(settings: Settings, role: str) -> str:
    if model := settings["models"].get(role, "").strip() or host.variable("EEEBOT_MODEL"):
        spending.require_price(settings, model)
        return model
    raise EeebotError(
        f"no model is set for the {role}",
        f"Set EEEBOT_MODEL, or models.{role} in {SETTINGS_FILE}.",
    )


def misnamed(name: str, present: Iterable[str]) -> EeebotError | None:
    """For a settings file that is absent: is there one that must have been meant as it?"""
    for other in sorted(present):
        if other.casefold().removesuffix(".txt").replace(".yml", ".yaml") == name:
            return EeebotError(
                f"there is {other}, but eeebot reads only {name}",
                f"Rename it or, if it is for something else, commit an empty {name}.",
            )
    return None


def _load(repository: Repository, cache: Cache, commit: str, name: str) -> Any:
    entry = repository.entry(commit, name)
    if entry and not entry.is_file:
        raise EeebotError(f"{name} is a link or a folder", "Commit it as a plain file.")
    if not entry and (error := misnamed(name, repository.children(commit))):
        raise error
    key = entry.id if entry else "absent"
    return cache.remember(
        name, key, lambda: _parse_for_the_loop(name, repository.read(key) if entry else b"")
    )


def _parse_for_the_loop(name: str, content: bytes) -> Any:
    """A fault under `channel_app` stops only that job, which reads the whole file for itself."""
    try:
        return parse(name, content)
    except EeebotError:
        from eeebot.base import yaml_nodes

        text = yaml_nodes.decode(content, name)
        block = r"(?im)^channel[ _-]?app *:.*\n?(?:(?:[ \t#].*)?\n|[ \t].*)*"
        blanked = re.sub(block, lambda found: "\n" * found[0].count("\n"), text)
        return parse(name, blanked.encode())
