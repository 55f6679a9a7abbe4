"""`why`: from a file on main back to the demands behind it, and to the people who changed it."""

import os
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import Literal, TypedDict

from eeebot.audit import logbook
from eeebot.base import clock
from eeebot.base.errors import EeebotError
from eeebot.base.paths import is_within
from eeebot.base.text import one_line, printable
from eeebot.git import messages
from eeebot.git.repository import CommitInfo, Repository
from eeebot.state.cycles import REVIEWED
from eeebot.state.history import History
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle, Demand

What = Literal["added", "changed", "removed", "renamed", "first seen"]


class Reason(TypedDict):
    """One commit that changed the path. Without a cycle, the commit is all that is known."""

    commit: str
    time: str
    author: str
    subject: str
    path: str
    what: What
    cycle: str | None
    demand: Demand | None  # None beside a cycle whose record is not here.
    as_gated: bool | None  # Whether the path is just as the gate saw it.
    reverted_by: str | None


def path_in(instance: Instance, folder: Path, typed: str) -> str:
    """A path as typed in `folder`, from the top of the repository."""
    full = Path(os.path.normpath(folder.resolve() / typed))
    full = full.parent.resolve() / full.name
    if not typed or full == instance.root or not full.is_relative_to(instance.root):
        raise EeebotError(
            f"{one_line(typed)!r} is no file or folder in {instance.root}",
            "Name one, or use `eeebot log` for every cycle.",
        )
    return str(full.relative_to(instance.root))


def why(instance: Instance, path: str) -> Iterator[Reason]:
    """Newest first, back to where the path was added."""
    repository, history = instance.repository, History(instance)
    still_open = {each["id"]: each for each in logbook.unrecorded(instance, history)}

    def explain(commit: CommitInfo) -> Cycle | None:
        claimed = (history.get(n) or still_open.get(n) for n in _claims(repository, commit))
        for cycle in filter(None, (history.landed_as(commit.id), *claimed)):
            files = cycle["executor"].get("files", []) if "executor" in cycle else []
            if any(is_within(file, [printable(path)]) for file in files):
                return cycle
        return None

    tip: str | None = instance.tip()
    while tip:
        commit, entry = repository.commit_info(tip), repository.entry(tip, path)
        parents = [parent for parent in commit.parents if repository.has(parent)]
        tip = parents[0] if parents else None
        if (before := repository.entry(tip, path)) == entry:
            continue
        cycle = explain(commit)
        brought_by = [p for p in parents[1:] if repository.entry(p, path) == entry]
        if brought_by and not cycle:  # A person's merge only passed the change on.
            tip = brought_by[0]
            continue
        earlier_name = None if before else _renamed_from(repository, tip, commit.id, path)
        what: What = "changed" if entry else "removed"
        if commit.parents and not parents:
            what, cycle = "first seen", None  # A shallow clone ends here.
        elif not before:
            what = "renamed" if earlier_name else "added"
        yield _reason(repository, history, commit, path, what, cycle)
        if what == "added":
            return
        path = earlier_name or path


def _claims(repository: Repository, commit: CommitInfo) -> Iterator[str]:
    """The cycles that a commit names, or whose records it adds, as a squashed review does."""
    if named := messages.trailer(commit.message, "cycle"):
        yield named.strip()
    parent = next(filter(repository.has, commit.parents[:1]), None)
    folders = (repository.entry(each, REVIEWED) for each in (parent, commit.id))
    old, new = (each.id if each and each.is_folder else None for each in folders)
    for name, change in repository.changes(old, new).items():
        if not change.old:
            yield PurePosixPath(name).stem


def _renamed_from(repository: Repository, parent: str | None, commit: str, path: str) -> str | None:
    entry = repository.entry(commit, path)
    changes = repository.changes(parent, commit).items() if parent else ()
    return next((name for name, (old, new) in changes if old == entry and not new), None)


def _reason(
    repository: Repository,
    history: History,
    commit: CommitInfo,
    path: str,
    what: What,
    cycle: Cycle | None,
) -> Reason:
    as_gated = None
    if cycle and (gate := cycle.get("gate")) and repository.has(gate["tree"]):
        is_same = repository.entry(gate["tree"], path) == repository.entry(commit.id, path)
        as_gated = is_same and gate["result"] != "red"
    named = (messages.trailer(commit.message, "cycle") or "").strip()
    unrecorded = named if named and not history.get(named) else None
    revert = history.revert_of(cycle) if cycle else None
    return Reason(
        commit=commit.id,
        time=clock.stamp(datetime.fromtimestamp(commit.time, UTC)),
        author=commit.author,
        subject=one_line(commit.message.strip().partition("\n")[0]),
        path=path,
        what=what,
        cycle=cycle["id"] if cycle else unrecorded,
        demand=cycle["demand"] if cycle else None,
        as_gated=as_gated,
        reverted_by=revert["id"] if revert else None,
    )
