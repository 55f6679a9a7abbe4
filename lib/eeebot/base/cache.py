"""The one SQLite cache. It holds only what can be worked out again, so it may be deleted."""

import json
import os
import sqlite3
import zlib
from collections.abc import Callable
from functools import cache, cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any, TypeVar

from eeebot.base.disk import is_full
from eeebot.base.home import HOME, PACKAGE

T = TypeVar("T")
_DROP_OLDEST = """DELETE FROM memo WHERE rowid IN
    (SELECT rowid FROM memo WHERE kind = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)"""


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

    def get(self, kind: str, key: str) -> Any:
        """What was put there, or None."""
        try:
            query = "SELECT value FROM memo WHERE kind = ? AND key = ?"
            row = self.database.execute(query, _storable(kind, key)).fetchone()
            return json.loads(row[0]) if row else None
        except (sqlite3.DatabaseError, ValueError) as error:
            self._rebuild_after(error)
            return None

    def put(self, kind: str, key: str, value: object, keep: int | None = None) -> None:
        """`value` is JSON-like. With `keep`, only so many of this kind stay, the newest."""
        try:
            with self.database as database:
                row = (*_storable(kind, key), json.dumps(value))
                database.execute("REPLACE INTO memo VALUES (?, ?, ?)", row)
                if keep:
                    database.execute(_DROP_OLDEST, (row[0], keep))
        except sqlite3.DatabaseError as error:
            self._rebuild_after(error)

    def remember(self, kind: str, key: str, compute: Callable[[], T]) -> T:
        """The result of `compute`, which must depend on `kind` and `key` alone."""
        value: T = self.get(kind, key)
        if value is None:
            value = compute()
            self.put(kind, key, value)
        return value

    def _rebuild_after(self, error: Exception) -> None:
        if not isinstance(error, sqlite3.OperationalError):  # That is a busy or a full disk.
            self.close()
            self.discard()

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


def _storable(*texts: str) -> list[str]:
    """A key may hold a file's name, and that may not be UTF-8."""
    return [text.encode(errors="backslashreplace").decode() for text in texts]


def _connect(path: Path | str) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=60)
    database.execute("PRAGMA journal_mode = WAL")
    database.execute("PRAGMA synchronous = NORMAL")
    database.execute("PRAGMA cache_size = -256")  # KiB. The kernel has the pages too.
    # Reading all the code would be a tenth of a stage's work, so that waits until it is touched.
    if database.execute("PRAGMA application_id").fetchone()[0] != _code_as_touched():
        with database:
            database.execute("BEGIN IMMEDIATE")
            _start_afresh(database, _release())
            database.execute(f"PRAGMA application_id = {_code_as_touched()}")
    return database


def _start_afresh(database: sqlite3.Connection, release: int) -> None:
    if database.execute("PRAGMA user_version").fetchone()[0] == release:
        return
    # Oldest first, since a full-text table takes the tables made for it along.
    tables = "SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY rowid"
    for (name,) in database.execute(tables).fetchall():
        database.execute(f'DROP TABLE IF EXISTS "{name}"')
    database.execute("CREATE TABLE memo (kind, key, value, PRIMARY KEY (kind, key))")
    database.execute(f"PRAGMA user_version = {release}")


@cache
def _release() -> int:
    """A number that follows the harness's code, since other code may compute other values."""
    return _checksum(lambda file: Path(file).read_bytes())


@cache
def _code_as_touched() -> int:
    return _checksum(lambda file: b"%d %d" % attrgetter("st_size", "st_ctime_ns")(os.stat(file)))


def _checksum(of_file: Callable[[str], bytes]) -> int:
    checksum = 0
    for top in (HOME / "schemas", PACKAGE):
        for folder, below, names in os.walk(top):
            below[:] = sorted(set(below) - {"__pycache__"})
            for name in sorted(name for name in names if name.endswith((".py", ".json"))):
                checksum = zlib.crc32(of_file(f"{folder}/{name}"), checksum)
    return checksum >> 1  # SQLite's numbers are signed.
