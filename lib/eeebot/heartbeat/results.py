"""What the latest heartbeat found. It is private to the host, and never committed."""

from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, NotRequired, TypedDict

from eeebot.base.files import DamagedFileError, read_json, write_json
from eeebot.state.records import Probe


class Known(TypedDict):
    at: str
    summary: str


class Result(TypedDict):
    name: str
    probe: Probe
    at: str
    seconds: float
    summary: str  # One line. Under `probe_unavailable`, why.
    problems: dict[str, str]  # One line each, by a key that holds for as long as the problem does.
    last_known: NotRequired[Known]  # Only under `probe_unavailable`. Show it with its age.


class Report(NamedTuple):
    at: str
    results: list[Result]
    undelivered: dict[str, str]  # Why, by channel.


def latest(private: Path) -> Report | None:
    """None if no heartbeat has run on this host."""
    if not (run := read(private, "run")):
        return None
    results = [of(private, name) or _damaged(name, run["at"]) for name in run["collectors"]]
    return Report(run["at"], results, run["undelivered"])


def of(private: Path, name: str) -> Result | None:
    result: Result | None = read(private, f"results/{name}")
    return result if result and result.keys() >= {"name", "probe", "summary", "problems"} else None


def _damaged(name: str, at: str) -> Result:
    why = "its result is damaged"
    return Result(name=name, probe="probe_unavailable", at=at, seconds=0, summary=why, problems={})


def save(private: Path, result: Result) -> None:
    write(private, f"results/{result['name']}", result)


def close(private: Path, report: Report) -> None:
    names = [result["name"] for result in report.results]
    write(private, "run", {"at": report.at, "collectors": names, "undelivered": report.undelivered})


def read(private: Path, name: str) -> Any:
    try:
        return read_json(private / "heartbeat" / f"{name}.json", dict)
    except (OSError, DamagedFileError):
        return None


def write(private: Path, name: str, value: object) -> None:
    with suppress(OSError):  # A full disk is when the message matters most.
        write_json(private / "heartbeat" / f"{name}.json", value)
