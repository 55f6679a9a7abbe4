"""Turns whatever ends a command into one message and an exit status."""

import io
import os
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import TextIO, cast

from eeebot.base.errors import EeebotError
from eeebot.base.locks import LockBusyError
from eeebot.base.redaction import redact
from eeebot.base.text import printable

PERSON_MUST_ACT = 2


@contextmanager
def reported() -> Iterator[None]:
    if isinstance(sys.stdout, io.TextIOWrapper):  # The locale may lack a record's characters.
        sys.stdout.reconfigure(errors="replace")
    try:
        try:
            with redirect_stdout(_redacting(sys.stdout)), redirect_stderr(_redacting(sys.stderr)):
                yield
        finally:
            sys.stdout.flush()
    except LockBusyError:
        print("busy: another cycle is running on this instance.")
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # As in `eeebot status | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (EeebotError, OSError, sqlite3.Error) as error:
        print(f"eeebot: {printable(redact(str(explained(error))))}", file=sys.stderr)
        sys.exit(PERSON_MUST_ACT)


def _redacting(stream: TextIO) -> TextIO:
    """The boundary for all that a command shows."""

    class Redacting:
        def write(self, text: str) -> int:
            return stream.write(redact(text))

        def __getattr__(self, name: str) -> object:
            return getattr(stream, name)

    return cast(TextIO, Redacting())


def explained(error: EeebotError | OSError | sqlite3.Error) -> EeebotError:
    if isinstance(error, EeebotError):
        return error
    if isinstance(error, OSError):
        return EeebotError(
            f"{error.filename or 'a read or write failed'}: {error.strerror or error}",
            "Check the free space and the permissions. The next run carries on.",
        )
    return EeebotError(
        f"the cache cannot be used: {error}",
        "Check the free space, or delete .git/eeebot/cache.sqlite, which loses nothing.",
    )


def instance_folder() -> Path:
    """The folder that Make was given."""
    if folder := os.environ.get("INSTANCE"):
        return Path(folder).expanduser()
    raise EeebotError("no instance is named", "Add INSTANCE=DIR, as in `make cycle INSTANCE=DIR`.")
