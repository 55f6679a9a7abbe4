"""Queries on the whole history of the state, past the 14 days that its tip keeps."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import islice, tee

from eeebot.base import clock
from eeebot.base.errors import EeebotError
from eeebot.base.text import one_line
from eeebot.state.cycles import undoes
from eeebot.state.history_index import HistoryIndex
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle, Reverted
from eeebot.state.store import Snapshot

_MAX_MISTIMED = 500  # Commits in a row. Looking no further keeps a query's cost from growing.


class History:
    """Of a record that has changed, the latest version counts."""

    def __init__(self, instance: Instance) -> None:
        self._instance = instance
        self._tip = instance.store.snapshot()
        self._index = HistoryIndex(instance.repository, instance.cache)

    def get(self, cycle_id: str) -> Cycle | None:
        """The cycle with exactly this id."""
        for version in self._index.versions(cycle_id):
            try:
                cycle = self._snapshot(version.commit).read(version.path)
            except EeebotError:
                # A bad edit that a person has since removed must not spoil history for good.
                self._tip.read(version.path)
            else:
                return cycle
        return None

    def find(self, name: str, unrecorded: Sequence[Cycle] = ()) -> Cycle:
        """The cycle that a person means by an id or its start, with or without `cycle-`."""
        digits = name.strip().lower().removeprefix("cycle-")
        prefix, shown = f"cycle-{one_line(digits)}", repr(one_line(name, 40))
        others = {each["id"]: each for each in unrecorded if each["id"].startswith(prefix)}
        ids = sorted({*self._index.ids(prefix), *others}) if digits else []
        if len(ids) > 1 and prefix not in ids:
            listed = ", ".join(ids[:4]) + (", …" if len(ids) > 4 else "")
            raise EeebotError(f"{shown} fits {len(ids)} cycles: {listed}", "Give more of the id.")
        if ids and (cycle := self.get(ids[0]) or others.get(ids[0])):
            return cycle
        raise EeebotError(f"no cycle is called {shown}", "`eeebot log` lists them.")

    def file_beside(self, cycle_id: str, path: str) -> bytes | None:
        """A file of the state, as it was when this record was last written."""
        commits = (version.commit for version in self._index.versions(cycle_id))
        return self._instance.repository.read_path(next(commits, None), path)

    def landed_as(self, commit: str) -> Cycle | None:
        """The cycle that this commit brought to main, even by a squash that does not name it."""
        return next((c for c in self._naming(commit) if c.get("merge") == commit), None)

    def is_named(self, commit: str) -> bool:
        """Whether any record names it as a merge. No record is read for this."""
        return bool(self._index.ids_naming(commit))

    def reverts_by_people(self) -> list[Reverted]:
        """All that people have taken off main, with `eeebot revert` or otherwise."""
        found = filter(None, map(self.get, self._index.ids_that_revert()))
        reverts = (each["demand"].get("reverts") for each in found if each["outcome"] == "reverted")
        return [each for each in reverts if each and "by" in each]

    def revert_of(self, cycle: Cycle) -> Cycle | None:
        """The cycle that took this one off main again."""
        for other in self._naming(cycle.get("merge", "")):
            if other["outcome"] == "reverted" and undoes(other) == cycle["id"]:
                return other
        return None

    def newest_first(self, since: datetime | None = None) -> Iterator[Cycle]:
        """The cycles that finished after `since`. Each day is read only when it is reached."""
        first = clock.stamp(since) if since else ""
        for day in self._index.days():
            if day < first[:10]:
                return
            found = filter(None, map(self.get, self._index.ids_on(day)))
            # A record whose time has changed is listed under two days, and belongs to one.
            wanted = (c for c in found if c["finished"][:10] == day and c["finished"] > first)
            yield from sorted(wanted, key=lambda cycle: cycle["finished"])[::-1]

    def since(self, start: datetime) -> list[Cycle]:
        """The cycles that finished after `start`, oldest first."""
        return list(self.newest_first(start))[::-1]

    def at(self, moment: datetime) -> Snapshot:
        """The state as it was then. Before its first commit it is empty."""
        return next(self.states_since(moment))[1]

    def states_since(self, start: datetime) -> Iterator[tuple[datetime, Snapshot]]:
        """The state as it was at `start`, and then as each later commit left it."""
        seen, line = tee(self._index.main_line())
        later = commits_after((time for _, time in seen), start.timestamp())
        newer = list(islice(line, later))
        yield start, self._snapshot(next(line, (None, 0))[0])
        for commit, time in reversed(newer):
            yield datetime.fromtimestamp(time, UTC), self._snapshot(commit)

    def _naming(self, merge: str) -> Iterator[Cycle]:
        return filter(None, map(self.get, self._index.ids_naming(merge)))

    def _snapshot(self, commit: str | None) -> Snapshot:
        return Snapshot(self._instance.repository, self._instance.cache, commit)


def commits_after(times: Iterable[int], moment: float) -> int:
    """How many of a line of commits, newest first, were made after `moment`.

    A clock that jumped leaves times out of order, so this is the cut that fewest contradict.
    """
    best = cut = agreement = 0
    for count, time in enumerate(times, 1):
        agreement += 1 if time > moment else -1
        if agreement > best:
            best, cut = agreement, count
        elif agreement < best - _MAX_MISTIMED:
            break
    return cut
