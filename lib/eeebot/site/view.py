"""What every page is drawn from: an instance at one commit of its state."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, NamedTuple

from eeebot.base import clock
from eeebot.base.errors import EeebotError
from eeebot.settings.instance import DashboardSettings
from eeebot.site import panels
from eeebot.site.chronicle import Chronicle, Trend, card_in
from eeebot.site.markup import Html, Node, h
from eeebot.site.panels import Reading
from eeebot.site.paths import cycle_path
from eeebot.state import feeds
from eeebot.state.instance import Instance


class Folder(NamedTuple):
    records: dict[str, Any]  # By file name, without its ending.
    problems: list[str]


def settings_of(instance: Instance) -> DashboardSettings:
    """Broken settings are when the dashboard is needed most, so then it takes the safe ones."""
    try:
        return instance.settings()["dashboard"]
    except EeebotError:
        return DashboardSettings(transcripts=False, secrets="stop")


class View:
    def __init__(self, instance: Instance, transcripts: bool, is_live: bool = False) -> None:
        self.instance = instance
        self.private = instance.private
        self.transcripts = transcripts
        self.is_live = is_live
        self.name = settings_of(instance).get("title") or instance.root.name
        self.state = instance.store.snapshot()
        self.chronicle = Chronicle(instance)

    @cached_property
    def at(self) -> str:
        """When the state was last committed to."""
        return self.time_of(self.state.commit or "")

    @cached_property
    def trend(self) -> Trend:
        return self.chronicle.trend(card_in(self.state))

    def time_of(self, commit: str) -> str:
        return clock.stamp(
            datetime.fromtimestamp(self.instance.repository.commit_info(commit).time, UTC)
        )

    def link(self, cycle: str, text: Node = None) -> Html:
        """Plain text where there is no page for it."""
        if day := self.chronicle.day_of(cycle):
            return h.a(text or h.code(cycle), href=cycle_path(day, cycle))
        return h.span(text or h.code(cycle))

    def folder(self, path: str) -> Folder:
        """The records under a folder of the state. An unreadable one spoils no other."""
        found = Folder({}, [])
        for name in self.state.names(path):
            if name.endswith(".yaml"):
                try:
                    found.records[name.removesuffix(".yaml")] = self.state.read(f"{path}/{name}")
                except EeebotError as error:
                    found.problems.append(panels.why(error))
            else:
                inner = self.folder(f"{path}/{name}")
                found.records.update(inner.records)
                found.problems.extend(inner.problems)
        return found

    def feed(self, name: str, draw: Callable[[Any], Node], empty: str = "") -> Reading:
        """A feed in its own probe state. `empty` says what it means when it holds nothing."""
        feed = next(each for each in feeds.FEEDS if each.name == name)
        if not (record := feeds.read(self.state, name)):
            return panels.never_ran(feed.renewed_by)
        if record["probe"] == "present":
            reading = Reading(draw(record))
        elif record["probe"] == "probe_unavailable":
            reading = Reading(None, problems=[record.get("problem", "No reason is on record.")])
        else:
            reading = panels.nothing_yet(record.get("problem", empty))
            reading = reading._replace(probe=record["probe"])
        run = feeds.last_run(self.private, name)
        at = run["at"] if run else None
        return reading._replace(
            at=at or self.at, is_stale=bool(at and clock.now() - clock.parse(at) > feed.fresh_for)
        )
