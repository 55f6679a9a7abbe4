"""Keeps main in step with the remote's. A person's commits are merged, and never rewritten."""

from contextlib import suppress
from typing import TYPE_CHECKING

from eeebot.base import locks
from eeebot.base.errors import EeebotError
from eeebot.base.files import read_json, write_json
from eeebot.git import branches, messages
from eeebot.git.ancestry import apart, merge_base
from eeebot.git.repository import CommitInfo, Entry, Repository
from eeebot.landing import reviews
from eeebot.settings.instance import PRIORITIES_FILE, parse
from eeebot.state.instance import Instance

if TYPE_CHECKING:
    from eeebot.git.remote import Remote


def follow(instance: Instance, remote: "Remote") -> str | None:
    """Bring main up to the remote's, or say what of a person's is in the way."""
    repository, main = instance.repository, instance.main
    theirs, note = remote.heads.get(main), instance.private / "followed.json"
    followed = (read_json(note, dict) or {}).get(remote.name)
    if theirs is None and followed:
        raise EeebotError(
            f"{remote.name} no longer has the branch {main}",
            "Push it again or, if it was renamed, change `main` in eeebot-state/instance.yaml.",
        )
    if theirs is None:
        return None
    with locks.hold(instance.private, "state"):
        branches.finish_move(repository)
        while (ours := instance.tip()) != theirs:
            if followed not in (None, theirs):
                _require_not_rewritten(instance, remote.name, followed, theirs)
            if (target := _target(instance, remote.name, ours, theirs)) == ours:
                break
            _require_readable_settings(instance, remote.name, target)
            if obstacle := branches.obstacle(repository, main, repository.changes(ours, target)):
                return f"{main} cannot follow {remote.name}, as {obstacle}"
            branches.advance(repository, main, ours, target)
        if followed != theirs:
            write_json(note, {remote.name: theirs})
    return None


def push_asks(instance: Instance, remote: "Remote") -> None:
    """Push what `ask` committed. A person's own commits wait for them, or for the next landing."""
    tip, theirs = instance.tip(), remote.heads.get(instance.main)
    may_push = tip != theirs and instance.settings()["integrate"]["mode"] == "merge"
    if theirs is None or (may_push and _are_all_asks(instance.repository, tip, theirs)):
        remote.push(instance.main, tip)


def _target(instance: Instance, remote: str, ours: str, theirs: str) -> str:
    repository, main = instance.repository, instance.main
    base = merge_base(repository, ours, theirs)
    if base in (ours, theirs):
        return theirs if base == ours else ours
    if base is None:
        raise EeebotError(
            f"{main} and {remote}/{main} have no commit in common",
            f"Check with `git remote -v` that {remote} is this project.",
        )
    files: dict[str, Entry | None] = {}
    for path, (old, new) in repository.changes(base, ours).items():
        there = repository.entry(theirs, path)
        if there == old:
            files[path] = new
        elif there != new:
            asked = path == PRIORITIES_FILE and _asked_again(repository, base, ours, theirs)
            if not asked:
                raise _clash(path, remote, main)
            files[path] = asked
    tree = repository.edit_tree(theirs, files)
    for path in repository.changes(theirs, tree).keys() - files.keys():
        raise _clash(path, remote, main)  # One side has a file where the other has a folder.
    # Squashed into a pull request, ours have arrived. A merge would keep main ahead for ever.
    if not repository.changes(theirs, tree) and (
        _are_all_asks(repository, ours, theirs) or _came_with_a_review(instance, ours, theirs)
    ):
        return theirs
    message = messages.compose(f"Merge the local {main} and {remote}'s", {}, follows=remote)
    return repository.add_commit(tree, [theirs, ours], message)


def _came_with_a_review(instance: Instance, ours: str, theirs: str) -> bool:
    repository = instance.repository
    return any(
        repository.entry(theirs, reviews.record_path(cycle["id"]))
        and repository.is_ancestor(ours, cycle["gate"]["base"])
        for cycle in reviews.waiting(instance)
    )


def _asked_again(repository: Repository, *versions: str) -> Entry | None:
    """Their priorities with ours added, if adding is all that we did. Git would see a conflict."""
    from eeebot.demand.ask import appended  # Slow to import.

    base, ours, theirs = (repository.read_path(each, PRIORITIES_FILE) or b"" for each in versions)
    with suppress(EeebotError):
        before, here, there = (
            parse(PRIORITIES_FILE, c)["priorities"] for c in (base, ours, theirs)
        )
        for priority in here[len(before) :]:
            base = appended(base, priority)
            theirs = theirs if priority in there else appended(theirs, priority)
        return repository.add_file(theirs) if base == ours else None
    return None


def _are_all_asks(repository: Repository, ours: str, theirs: str) -> bool:
    def is_ask(commit: CommitInfo) -> bool:
        if len(commit.parents) != 1:
            return bool(messages.trailer(commit.message, "follows"))
        changed = repository.changes(commit.parents[0], commit.id).keys()
        return bool(messages.trailer(commit.message, "demand")) and changed == {PRIORITIES_FILE}

    return all(map(is_ask, apart(repository, ours, [theirs]).ours))


def _require_not_rewritten(instance: Instance, remote: str, followed: str, theirs: str) -> None:
    """The next push would bring back what someone took pains to remove, such as a secret."""
    repository, main = instance.repository, instance.main
    if repository.is_ancestor(followed, theirs):
        return
    kept = merge_base(repository, followed, instance.tip())
    if kept and not repository.is_ancestor(kept, theirs):
        raise EeebotError(
            f"{remote}/{main} was rewritten, and {main} still has commits that it dropped",
            f"Run `git rebase --onto {remote}/{main} {kept[:12]} {main}`, or push them back.",
        )


def _require_readable_settings(instance: Instance, remote: str, commit: str) -> None:
    """They name the remote, so with broken ones the commit that mends them would never come."""
    try:
        instance.settings(commit)
    except EeebotError as error:
        raise EeebotError(f"on {remote}, {error.cause}", error.remedy) from None


def _clash(path: str, remote: str, main: str) -> EeebotError:
    return EeebotError(
        f"{main} and {remote}/{main} have diverged, and both changed {path}",
        f"Run `git merge {remote}/{main}` on {main}. The next run carries on.",
    )
