"""A revision in Git: the tree that it starts from, and its commits on the review branch."""

from contextlib import suppress
from typing import NamedTuple

from eeebot.base.text import digest
from eeebot.git import messages
from eeebot.git.ancestry import apart, merge_base
from eeebot.git.repository import Change, CommitInfo, Entry, Repository
from eeebot.landing import reviews
from eeebot.landing.undoing import EntangledError, undo
from eeebot.state import cycles
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle


class Combined(NamedTuple):
    """Main and a review branch, merged."""

    tree: str  # Where they conflict, it has main's file. It has no record.
    conflicts: dict[str, Change]  # What the branch did to those files.
    # What a reviewer changed that the loop may not. The model and the gate never see it.
    withheld: dict[str, Entry | None]


def combine(instance: Instance, cycle: Cycle, head: str, tip: str) -> Combined:
    from eeebot.gate.rules.surface import objection  # Slow to import.

    repository, surface = instance.repository, instance.settings(tip)["surface"]
    changes = repository.changes(merge_base(repository, tip, head), head)
    changes.pop(reviews.record_path(cycle["id"]), None)
    conflicts, merged = dict(changes), dict[str, Entry | None]()
    for path, (old, new) in changes.items():
        with suppress(EntangledError):
            # To undo the reverse of a change is to merge it.
            merged[path] = repository.entry(undo(repository, {path: Change(new, old)}, tip), path)
            del conflicts[path]
    by_others = merged.keys() - set(cycle["executor"].get("files", []))
    withheld = {path: merged[path] for path in by_others if objection(path, surface)}
    return Combined(repository.edit_tree(tip, merged), conflicts, withheld)


def conflict(instance: Instance, cycle: Cycle, head: str) -> tuple[str, str] | None:
    """If the branch no longer merges, the key and the text of the revision that would mend it."""
    tip = instance.tip()
    if not (paths := list(combine(instance, cycle, head, tip).conflicts)):
        return None
    key = f"conflict-{digest([instance.repository.entry(tip, path) for path in paths])}"
    return key, f"{instance.main} has moved, and conflicts in {', '.join(paths)}"


def start(repository: Repository, combined: Combined, tip: str) -> str:
    """A commit on `tip` with the tree that the model is given."""
    on_main = {path: repository.entry(tip, path) for path in combined.withheld}
    tree = repository.edit_tree(combined.tree, on_main)
    return repository.add_commit(tree, [tip], "Start a revision\n")


def changed_by_people(repository: Repository, head: str, tip: str) -> set[str]:
    theirs = (c for c in apart(repository, head, [tip]).ours if not _is_the_loops(c))
    single = (commit for commit in theirs if len(commit.parents) == 1)
    return {path for commit in single for path in repository.changes(commit.parents[0], commit.id)}


def answering(repository: Repository, head: str, key: str, tip: str) -> CommitInfo | None:
    """The commit on the branch that was made for this request."""
    commits = apart(repository, head, [tip]).ours
    return next((c for c in commits if messages.trailer(c.message, "request") == key), None)


def commit_for(instance: Instance, record: Cycle, work: Cycle) -> str:
    """On top of the branch: a merge of main if that has moved, then the work with the record."""
    repository, revises, base = instance.repository, work["demand"]["revises"], work["gate"]["base"]
    head, path = revises["head"], reviews.record_path(record["id"])
    combined = combine(instance, record, head, base)
    ids = {"cycle": record["id"], "demand": record["demand"]["id"]}
    if not repository.is_ancestor(base, head):
        tree = repository.edit_tree(combined.tree, {path: repository.entry(head, path)})
        facts = {"Conflicts:": ", ".join(combined.conflicts)}
        message = messages.compose(f"Merge {instance.main} into the review", facts, **ids)
        head = repository.add_commit(tree, [head, base], message)
    files = combined.withheld | {path: reviews.record_file(repository, record)}
    ids |= {"revision": work["id"], "request": revises["request"]}
    message = messages.compose(
        cycles.title(work), {"Model:": work["executor"].get("summary")}, **ids
    )
    return repository.add_commit(repository.edit_tree(work["gate"]["tree"], files), [head], message)


def _is_the_loops(commit: CommitInfo) -> bool:
    return bool(messages.trailer(commit.message, "cycle"))
