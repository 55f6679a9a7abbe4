"""How the cycle and each job last ended on this host, whoever started them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NotRequired, TypedDict

from eeebot.base import clock
from eeebot.base.errors import EeebotError
from eeebot.base.files import read_note, write_json
from eeebot.base.locks import LockBusyError

CYCLE = "cycle"


class Failure(TypedDict):
    since: str
    cause: str
    remedy: str


class LastRun(TypedDict):
    at: str
    failure: NotRequired[Failure]


def of(private: Path, name: str) -> LastRun | None:
    run: LastRun | None = read_note(_file(private, name), "at")
    return run


@contextmanager
def noting_failure(private: Path, name: str) -> Iterator[None]:
    try:
        yield
    except (LockBusyError, BrokenPipeError):
        raise
    except Exception as error:
        cause, remedy = f"{type(error).__name__}: {error}", f"`eeebot {name}` shows more."
        if isinstance(error, EeebotError):
            cause, remedy = error.cause, error.remedy
        earlier = (of(private, name) or LastRun(at="")).get("failure")
        since = earlier["since"] if earlier else clock.stamp()
        failure = Failure(since=since, cause=cause, remedy=remedy)
        _write(private, name, LastRun(at=clock.stamp(), failure=failure))
        raise


def note_success(private: Path, name: str) -> None:
    _write(private, name, LastRun(at=clock.stamp()))


def has_failed(private: Path, name: str) -> bool:
    return "failure" in (of(private, name) or ())


def _write(private: Path, name: str, run: LastRun) -> None:
    with suppress(OSError):  # On a full disk the command's own error matters more.
        write_json(_file(private, name), run)


def _file(private: Path, name: str) -> Path:
    return private / "last-runs" / f"{name}.json"
