"""Keeps the state branch in step with the remote's. Neither side's commits are ever dropped."""

from functools import partial
from typing import TYPE_CHECKING

from eeebot.base import locks
from eeebot.base.errors import EeebotError
from eeebot.git import branches, messages
from eeebot.git.ancestry import merge_base
from eeebot.git.repository import Entry
from eeebot.state.instance import INSTANCE_FILE
from eeebot.state.merging import merge_record, three_way
from eeebot.state.store import BRANCH, FOLDER, Snapshot, Store

if TYPE_CHECKING:
    from eeebot.git.remote import Remote

MAX_TRIES = 4  # If others keep pushing first, the next cycle goes on.


def exchange(store: Store, remote: "Remote") -> None:
    """Take in what the last fetch brought, and push what is new here."""
    for _ in range(MAX_TRIES):
        tip = _take_in(store, remote.name, remote.heads.get(BRANCH))
        if tip == remote.heads.get(BRANCH) or remote.push(BRANCH, tip) or remote.down:
            return


def _take_in(store: Store, remote: str, theirs: str | None) -> str | None:
    ours = store.snapshot()
    repository = ours.repository
    if not ours.commit or theirs in (None, ours.commit):
        return ours.commit
    assert theirs
    store.repair()
    with locks.hold(repository.private, "state"):
        while True:
            ours = store.snapshot()
            assert ours.commit
            base = merge_base(repository, ours.commit, theirs)
            if base == theirs:
                return ours.commit
            _require_usable(store.snapshot(theirs), remote)
            tip = theirs
            if base != ours.commit:
                before = store.snapshot(base) if base else None
                tip = _merge(before, ours, store.snapshot(theirs), remote)
            if branches.advance(repository, BRANCH, ours.commit, tip):
                return tip


def _require_usable(theirs: Snapshot, remote: str) -> None:
    """Without a readable instance.yaml, not even the commit that mends it could be fetched."""
    try:
        record = theirs.read(INSTANCE_FILE)
    except EeebotError as error:
        raise EeebotError(f"on {remote}, {error.cause}", error.remedy) from None
    if not record:
        raise EeebotError(f"on {remote}, {BRANCH} has no instance.yaml", "Restore it there.")


def _merge(base: Snapshot | None, ours: Snapshot, theirs: Snapshot, remote: str) -> str:
    from eeebot.state import codec  # Slow to import.

    repository, on_both_sides = ours.repository, []
    assert ours.commit and theirs.commit

    def combine(path: str, *_: Entry | None) -> Entry:
        if path.startswith(".") or not path.endswith(".yaml"):
            raise EeebotError(
                f"{path} was changed both on {BRANCH} and on {remote}'s, and is not a record",
                f"Run `git -C {FOLDER} merge {remote}/{BRANCH}`, and settle it there.",
            )
        on_both_sides.append(path)
        try:
            before = base and base.read(path)
        except EeebotError:  # Both have mended it since.
            before = None
        record = merge_record(path, before, ours.read(path), theirs.read(path))
        return repository.add_file(codec.encode(path, record))

    files = {
        path: three_way(old, new, repository.entry(theirs.commit, path), partial(combine, path))
        for path, (old, new) in repository.changes(
            base.commit if base else None, ours.commit
        ).items()
    }
    message = messages.compose(
        f"merge: the records made here and on {remote}", {"Combined:": ", ".join(on_both_sides)}
    )
    tree = repository.edit_tree(theirs.commit, files)
    return repository.add_commit(tree, [theirs.commit, ours.commit], message)
