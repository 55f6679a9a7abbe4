"""Commits that the operator asked for, made on main in their name."""

from collections.abc import Callable, Mapping

from eeebot.base import locks
from eeebot.base.errors import EeebotError
from eeebot.git import branches
from eeebot.git.repository import Entry, Repository


def commit_files(
    repository: Repository,
    branch: str,
    files: Callable[[str | None], Mapping[str, Entry]],
    message: str,
) -> None:
    """Commit what `files` makes of the branch's tip, and nothing of a person's unsaved work."""
    with locks.hold(repository.private, "state"):
        branches.finish_move(repository)
        while True:
            tip = repository.tip(branch)
            tree = repository.edit_tree(tip, files(tip))
            if not (changes := repository.changes(tip, tree)):
                return
            if obstacle := branches.obstacle(repository, branch, changes):
                raise EeebotError(obstacle, "Commit or undo that first, then run this again.")
            commit = repository.add_commit(tree, [tip] if tip else [], message, repository.person())
            if branches.advance(repository, branch, tip, commit):
                return
