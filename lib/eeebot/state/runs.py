"""The record of each run in which a job asked a model."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NotRequired, TypedDict

from eeebot.base import clock
from eeebot.base.errors import EeebotError
from eeebot.llm.calls import ModelCall, tokens
from eeebot.state.cycles import KEPT
from eeebot.state.history import History
from eeebot.state.records import Typed
from eeebot.state.store import Edit, Snapshot


class Run(TypedDict):
    job: str
    finished: str
    summary: str
    read: NotRequired[list[str]]
    dropped: NotRequired[list[str]]
    model_calls: list[ModelCall]


def of_job(state: Snapshot, job: str) -> list[Run]:
    """Its last run and those of the 14 days before that, oldest first."""
    return sorted(state.read_folder(Typed[Run](f"runs/{job}")), key=lambda run: run["finished"])


def since(history: History, state: Snapshot, start: datetime) -> list[Run]:
    """The runs of all jobs that finished after `start`, oldest first, past the tip too."""
    found: dict[Typed[Run], Run] = {}
    moment = clock.now()
    while True:
        found = {path: state.read_known(path) for path in _paths(state)} | found
        moment -= KEPT
        if moment <= start or not (state := history.at(moment)).commit:
            break
    wanted = (run for run in found.values() if run["finished"] > clock.stamp(start))
    return sorted(wanted, key=lambda run: run["finished"])


def tokens_between(state: Snapshot, start: datetime, end: datetime) -> int | None:
    """Of the runs that one commit holds. None if one of them cannot be read."""
    first, last = clock.stamp(start), clock.stamp(end)
    try:
        found = [state.read_known(path) for path in _paths(state, first_day=first[:10])]
    except EeebotError:
        return None
    return sum(tokens(run["model_calls"]) for run in found if first < run["finished"] <= last)


def tokens_by_job(runs: Iterable[Run]) -> dict[str, int]:
    spent = Counter[str]()
    for run in runs:
        spent[run["job"]] += tokens(run["model_calls"])
    return dict(spent.most_common())


def path_of(job: str, started: str, tag: str) -> str:
    return f"runs/{job}/{started[:10]}-{tag}.yaml"


def put(edit: Edit, path: str, run: Run) -> None:
    folder = f"runs/{run['job']}"
    oldest = clock.stamp(clock.parse(run["finished"]) - KEPT)[:10]
    for name in edit.names(folder):
        if name < oldest:
            edit.remove(f"{folder}/{name}")
    edit.put(path, run)


def _paths(state: Snapshot, first_day: str = "") -> Iterator[Typed[Run]]:
    for job in state.names("runs"):
        for name in state.names(f"runs/{job}"):
            if name >= first_day and name.endswith(".yaml"):
                yield Typed(f"runs/{job}/{name}")
