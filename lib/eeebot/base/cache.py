"""The one SQLite cache. It holds only what can be worked out again, so it may be deleted."""

import json
import os
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from eeebot.base.disk import is_full
from eeebot.base.home import HOME, PACKAGE
from eeebot.base.text import digest

T = TypeVar("T")


class Cache:
    def __init__(self, path: Path) -> None:
        self._path = path

    @cached_property
    def database(self) -> sqlite3.Connection:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            # A full disk is when an operator most needs answers.
            return _connect(":memory:" if is_full(self._path.parent) else self._path)
        except (OSError, sqlite3.OperationalError):
            return _connect(":memory:")
        except sqlite3.DatabaseError:
            self.discard()
            return _connect(self._path)

    def remember(self, kind: str, key: str, compute: Callable[[], T]) -> T:
        """The JSON-like result of `compute`, which must depend on `kind` and `key` alone."""
        query = "SELECT value FROM memo WHERE kind = ? AND key = ?"
        if row := self.database.execute(query, (kind, key)).fetchone():
            known: T = json.loads(row[0])
            return known
        value = compute()
        with suppress(sqlite3.OperationalError), self.database as database:
            database.execute("REPLACE INTO memo VALUES (?, ?, ?)", (kind, key, json.dumps(value)))
        return value

    def shrink(self, most_bytes: int) -> bool:
        """Forget what is remembered if that is too much. Other processes may go on using it."""
        size = self.database.execute("SELECT total(length(value) + length(key)) FROM memo")
        if size.fetchone()[0] <= most_bytes:
            return False
        self.database.executescript("DELETE FROM memo; VACUUM")
        return True

    def discard(self) -> None:
        for file in self._path.parent.glob(self._path.name + "*"):
            file.unlink(missing_ok=True)

    def close(self) -> None:
        if database := self.__dict__.pop("database", None):
            database.close()


def _connect(path: Path | str) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=60)
    database.execute("PRAGMA journal_mode = WAL")
    database.execute("PRAGMA synchronous = NORMAL")
    database.execute("PRAGMA cache_size = -256")  # KiB. The kernel has the pages too.
    release = _release()
    if database.execute("PRAGMA user_version").fetchone()[0] != release:
        with database:
            database.execute("BEGIN IMMEDIATE")
            _start_afresh(database, release)
    return database


def _start_afresh(database: sqlite3.Connection, release: int) -> None:
    if database.execute("PRAGMA user_version").fetchone()[0] == release:
        return  # Another process has just done so.
    # Oldest first, since a full-text table takes the tables made for it along.
    tables = "SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY rowid"
    for (name,) in database.execute(tables).fetchall():
        database.execute(f'DROP TABLE IF EXISTS "{name}"')
    database.execute("CREATE TABLE memo (kind, key, value, PRIMARY KEY (kind, key)) WITHOUT ROWID")
    database.execute(f"PRAGMA user_version = {release}")


def _release() -> int:
    """A number that changes with the harness, since another release may compute other values."""
    folders = [HOME / "schemas", *filter(Path.is_dir, PACKAGE.iterdir())]
    files = (file for folder in folders for file in os.scandir(folder))
    sources = (file for file in files if file.name.endswith((".py", ".json")))
    return int(digest(sorted(source.stat().st_mtime_ns for source in sources))[:7], 16)
