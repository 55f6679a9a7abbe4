"""How two lines of history differ."""

from collections.abc import Iterable
from typing import NamedTuple

from dulwich.objects import ObjectID

from eeebot.git.repository import CommitInfo, Repository


class Apart(NamedTuple):
    ours: list[CommitInfo]  # Newest first. A clock that jumped may add some that they have too.


def apart(repository: Repository, ours: str, theirs: Iterable[str | None]) -> Apart:
    include, exclude = _known(repository, [ours]), _known(repository, theirs)
    walk = repository.raw.get_walker(include, exclude, order="topo") if include else ()
    return Apart([repository.commit_info(entry.commit.id.decode()) for entry in walk])


def merge_base(repository: Repository, ours: str, theirs: str) -> str | None:
    """The latest commit that both have, if they are related at all."""
    from dulwich.graph import find_merge_base  # Slow to import.

    both, latest = _known(repository, [ours, theirs]), None
    for base in find_merge_base(repository.raw, both) if len(both) == 2 else ():
        if latest is None or repository.is_ancestor(latest, base.decode()):
            latest = base.decode()
    return latest


def _known(repository: Repository, commits: Iterable[str | None]) -> list[ObjectID]:
    return [ObjectID(name.encode()) for name in commits if name and repository.has(name)]
