"""An index of the state branch in the cache: its commits, and the cycle records that each wrote.

Only commits that are new since the last query are read, so a query does not slow down with age.
"""

import re
import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from eeebot.base.cache import Cache
from eeebot.git.repository import Change, CommitInfo, Repository
from eeebot.state.records import Cycle, Typed
from eeebot.state.store import BRANCH

_RECORD = r"(\d{4}-\d\d-\d\d)/(cycle-[0-9a-f]+)\.yaml"
_MERGE = rb"(?m)^ *merge: +['\"]?([0-9a-f]{40})"
# Rows go in parents first, so a higher rowid is never an ancestor. No clock decides the order.
_TABLES = """
    CREATE TABLE IF NOT EXISTS state_commits (id PRIMARY KEY, time, depth, previous);
    CREATE TABLE IF NOT EXISTS state_parents (child, parent, PRIMARY KEY (child, parent));
    CREATE TABLE IF NOT EXISTS cycle_versions (cycle, day, written_in);
    CREATE TABLE IF NOT EXISTS cycle_merges (merge, cycle, PRIMARY KEY (merge, cycle));
    CREATE TABLE IF NOT EXISTS cycle_reverts (cycle PRIMARY KEY);
    CREATE INDEX IF NOT EXISTS versions_by_cycle ON cycle_versions (cycle);
    CREATE INDEX IF NOT EXISTS versions_by_day ON cycle_versions (day);
"""


class Version(NamedTuple):
    cycle: str
    day: str
    commit: str

    @property
    def path(self) -> Typed[Cycle]:
        return Typed(f"cycles/{self.day}/{self.cycle}.yaml")


class HistoryIndex:
    def __init__(self, repository: Repository, cache: Cache) -> None:
        self._repository = repository
        self._database = cache.database
        self._tip = repository.tip(BRANCH)
        self._database.executescript(_TABLES)
        if self._newest() != self._tip or self._was_deepened():
            with self._database:
                self._database.execute("BEGIN IMMEDIATE")
                self._tip = repository.tip(BRANCH)  # Another process may have indexed a later one.
                if self._was_deepened():
                    self._keep_only_the_history_of(None)
                self._catch_up()

    def versions(self, cycle: str) -> list[Version]:
        """Every version of a record, latest first."""
        rows = self._query(
            "SELECT * FROM cycle_versions WHERE cycle = ? ORDER BY rowid DESC", cycle
        )
        return [Version(*row) for row in rows]

    def ids(self, prefix: str) -> list[str]:
        return self._column(
            "SELECT DISTINCT cycle FROM cycle_versions WHERE cycle BETWEEN ? AND ? ORDER BY 1",
            prefix,
            prefix + "~",
        )

    def ids_naming(self, merge: str) -> list[str]:
        """The cycles of which some version's text names this merge. Nothing is parsed for it."""
        return self._column("SELECT cycle FROM cycle_merges WHERE merge = ? ORDER BY 1", merge)

    def ids_that_revert(self) -> list[str]:
        """Going by their text, so there may be others among them."""
        return self._column("SELECT cycle FROM cycle_reverts ORDER BY 1")

    def days(self) -> Iterator[str]:
        """The days on which a cycle finished, latest first."""
        day = "~"
        while day := self._column("SELECT max(day) FROM cycle_versions WHERE day < ?", day)[0]:
            yield day

    def ids_on(self, day: str) -> list[str]:
        """In the order in which they were first recorded."""
        return self._column(
            "SELECT cycle FROM cycle_versions WHERE day = ? GROUP BY cycle ORDER BY min(rowid)", day
        )

    def latest_on(self, day: str) -> dict[str, str]:
        """The cycles whose latest version is of that day, each with the commit that wrote it."""
        query = """
            SELECT cycle, written_in FROM cycle_versions own WHERE day = ? AND rowid =
                (SELECT max(rowid) FROM cycle_versions WHERE cycle = own.cycle) ORDER BY rowid
        """
        return dict(self._query(query, day))

    def main_line(self) -> Iterator[tuple[str, int]]:
        """Commits and their times, newest first. At a merge it follows the longer side."""
        query = """
            WITH RECURSIVE line AS (
                SELECT * FROM state_commits WHERE id = ?
                UNION ALL SELECT c.* FROM state_commits c JOIN line ON c.id = line.previous
            ) SELECT id, time FROM line
        """
        return self._query(query, self._tip)

    def _newest(self) -> str | None:
        query = "SELECT id FROM state_commits ORDER BY rowid DESC LIMIT 1"
        return next(iter(self._column(query)), None)

    def _was_deepened(self) -> bool:
        """Whether a shallow clone now has commits from before the oldest one indexed."""
        repository = self._repository
        oldest = filter(
            repository.has, self._column("SELECT id FROM state_commits ORDER BY rowid LIMIT 1")
        )
        return any(repository.has(p) for c in oldest for p in repository.commit_info(c).parents)

    def _catch_up(self) -> None:
        newest, met = self._newest(), set()
        pending = [self._tip] if self._tip else []
        while pending:
            if self._depth(pending[-1]):
                met.add(pending.pop())
                continue
            commit = self._repository.commit_info(pending[-1])
            parents = [each for each in commit.parents if self._repository.has(each)]
            met.update(parents)
            if unread := [parent for parent in parents if not self._depth(parent)]:
                pending += reversed(unread)
            else:
                self._add(commit, parents)
        if newest and newest not in met:
            self._keep_only_the_history_of(self._tip)  # The branch was rewritten.

    def _add(self, commit: CommitInfo, parents: list[str]) -> None:
        previous = max(parents, key=self._depth, default=None)
        depth = self._depth(previous) + 1
        self._query(
            "INSERT INTO state_commits VALUES (?, ?, ?, ?)", commit.id, commit.time, depth, previous
        )
        for parent in set(parents):
            self._query("INSERT INTO state_parents VALUES (?, ?)", commit.id, parent)
        # Against every parent, so that whichever version a merge chose is the latest.
        now = self._cycles_folder(commit.id)
        written: dict[str, Change] = {}
        for before in [self._cycles_folder(parent) for parent in parents] or [None]:
            written |= self._repository.changes(before, now)
        for path, (_, file) in sorted(written.items()):
            if file and file.is_file and (found := re.fullmatch(_RECORD, path)):
                day, cycle = found.groups()
                self._query("INSERT INTO cycle_versions VALUES (?, ?, ?)", cycle, day, commit.id)
                text = self._repository.read(file.id)
                if b"reverts:" in text:
                    self._query("REPLACE INTO cycle_reverts VALUES (?)", cycle)
                for merge in re.findall(_MERGE, text):
                    self._query("REPLACE INTO cycle_merges VALUES (?, ?)", merge.decode(), cycle)

    def _keep_only_the_history_of(self, commit: str | None) -> None:
        query = """
            WITH RECURSIVE kept(id) AS (
                VALUES (?) UNION SELECT parent FROM state_parents JOIN kept ON child = id
            ) DELETE FROM state_commits WHERE id NOT IN (SELECT id FROM kept WHERE id NOT NULL)
        """
        self._query(query, commit)
        for table, column in (("state_parents", "child"), ("cycle_versions", "written_in")):
            self._query(f"DELETE FROM {table} WHERE {column} NOT IN (SELECT id FROM state_commits)")

    def _cycles_folder(self, commit: str) -> str | None:
        entry = self._repository.entry(commit, "cycles")
        return entry.id if entry and entry.is_folder else None

    def _depth(self, commit: str | None) -> int:
        """From 1 for a first commit, and 0 for one that is not indexed."""
        row = self._query("SELECT depth FROM state_commits WHERE id = ?", commit).fetchone()
        return row[0] if row else 0

    def _column(self, query: str, *values: object) -> list[str]:
        return [value for (value,) in self._query(query, *values)]

    def _query(self, query: str, *values: object) -> sqlite3.Cursor:
        return self._database.execute(query, values)
