"""What every page is drawn from: an instance at one commit of its state."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from eeebot.base import clock
from eeebot.base.errors import EeebotError
from eeebot.host import exits, schedule
from eeebot.settings.instance import DashboardSettings
from eeebot.site import panels
from eeebot.site.chronicle import Chronicle, Trend, card_in
from eeebot.site.markup import Html, Node, h
from eeebot.site.panels import Reading
from eeebot.site.paths import cycle_path
from eeebot.state import feeds, last_runs
from eeebot.state.instance import Instance

_MAX_COMMITS = 500


class Folder(NamedTuple):
    records: dict[str, Any]  # By file name, without its ending.
    problems: list[str]


def settings_of(instance: Instance) -> DashboardSettings:
    """Broken settings are when the dashboard is needed most, so then it takes the safe ones."""
    try:
        return instance.settings()["dashboard"]
    except EeebotError:
        return DashboardSettings(transcripts=False, secrets="stop")


def last_change(instance: Instance, tip: str, path: str) -> str | None:
    """None if it is too far back. Only commits that are new since the last call are read."""
    repository, cache = instance.repository, instance.cache
    seen_up_to, found = cache.get("last change", path) or (None, None)
    entry = repository.entry(tip, path)
    for commit in islice(repository.first_parents(tip), _MAX_COMMITS if entry else 0):
        if commit.id == seen_up_to:
            break
        if repository.entry(next(iter(commit.parents), None), path) != entry:
            found = commit.id
            break
    else:
        found = None
    if seen_up_to != tip:
        cache.put("last change", path, (tip, found))
    return str(found) if found else None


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

    def dated(self, reading: Reading, path: str, on_main: bool = False) -> Reading:
        """With the time and the commit of the last change to a file or folder."""
        tip = self.instance.tip() if on_main else self.state.commit
        commit = tip and last_change(self.instance, tip, path)
        return reading._replace(at=self.time_of(commit), commit=commit) if commit else reading

    def panel_of(self, job: str, title: str, read: Callable[["View"], Reading]) -> Html:
        """A panel of what a job writes. It is stale while the job fails or is overdue."""

        def marked() -> Reading:
            timer = next(each for each in schedule.jobs() if each.name == job)
            is_late = any(exits.problems_of(self.private, timer))
            return read(self)._replace(is_stale=is_late or last_runs.has_failed(self.private, job))

        return panels.panel(title, marked)

    def none_from(self, job: str, *found_nothing: Node) -> Reading:
        """For a job that has left no record. To find nothing is not the same as never to run."""
        has_run = last_runs.of(self.private, job) or self.state.names(f"runs/{job}")
        return panels.nothing_yet(*found_nothing) if has_run else panels.never_ran(job)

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

    def feed(
        self, name: str, draw: Callable[[Any], Node], empty: str = "", record: Any = None
    ) -> Reading:
        """A feed in its own probe state. `empty` says what it means when it holds nothing."""
        feed = next(each for each in feeds.FEEDS if each.name == name)
        record = record or feeds.read(self.state, feed.name)
        if not record:
            return self.none_from(feed.renewed_by, empty)
        if record["probe"] == "present":
            reading = Reading(draw(record))
        elif record["probe"] == "probe_unavailable":
            reading = Reading(None, problems=[record.get("problem", "No reason is on record.")])
        else:
            reading = panels.nothing_yet(record.get("problem", empty))
        run = feeds.last_run(self.private, name)
        at = run["at"] if run else None
        reading = self.dated(reading, feeds.path_of(name))
        if not at:
            return reading
        return reading._replace(at=at, is_stale=clock.now() - clock.parse(at) > feed.fresh_for)
