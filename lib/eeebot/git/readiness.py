"""What would stop a commit, found before a model's work is spent on it."""

from collections.abc import Iterator

from eeebot.base.errors import EeebotError
from eeebot.git import branches, commits, signing
from eeebot.git.checkout import checkouts
from eeebot.git.lockfile import require_unlocked
from eeebot.git.repository import Repository

_OWN_BRANCHES = ("cycle/new", "eeebot/review/new")


def require(repository: Repository) -> None:
    for branch in _OWN_BRANCHES:
        repository.require_room_for(f"refs/heads/{branch}")
    require_signable(repository)


def require_signable(repository: Repository) -> None:
    root, git_dir = repository.root, repository.git_dir
    for folder in signing.key_folders(repository.configuration(), root):
        if folder.is_relative_to(root) and not folder.is_relative_to(git_dir):
            raise EeebotError(
                f"the signing key is in {folder}, from where it could reach the sandbox",
                "Move it out of the working tree, and set Git's user.signingKey or GNUPGHOME.",
            )
    commits.draft(root, git_dir, "0" * 40, [], "A trial, not stored.\n", commits.LOOP_IDENTITY)


def stale_locks(repository: Repository, main: str) -> Iterator[EeebotError]:
    """Git's locks that stand in the loop's way, and do not go within a moment."""
    if branches.has_unfinished_move(repository):
        return  # The lock may be our own, which the next run clears.
    ours = (main, "eeebot/state")
    indexes = [each.control / "index" for each in checkouts(repository) if each.branch in ours]
    for path in (*indexes, *(repository.git_dir / "refs/heads" / branch for branch in ours)):
        try:
            require_unlocked(path)
        except EeebotError as error:
            yield error
