"""Keeps `git gc` from a tree that no commit holds yet, such as one between gate and landing."""

from eeebot.base import locks
from eeebot.git.repository import Repository

_FOLDER = "refs/eeebot/kept/"


def keep(repository: Repository, name: str, tree: str | None) -> None:
    """None lets go of what is kept under this name."""
    if (kept := repository.ref(_FOLDER + name)) != tree:
        with locks.hold(repository.private, "state"):
            repository.swap_ref(_FOLDER + name, kept, tree)
