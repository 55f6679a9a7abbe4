"""What `git log --first-parent --name-only` prints, kept in the cache.

Comparing the trees of hundreds of commits is too slow to do in every cycle.
"""

from collections.abc import Iterator
from typing import NamedTuple

from eeebot.base.cache import Cache
from eeebot.git.repository import Repository

_KIND = "paths changed by"


class Step(NamedTuple):
    id: str
    parent: str
    paths: list[str]


def path_log(repository: Repository, cache: Cache, commit: str) -> Iterator[Step]:
    """Newest first. It leaves out the oldest commit here, which has nothing to be compared with."""
    while True:
        parent, paths = cache.get(_KIND, commit) or (_first_parent(repository, commit), None)
        if not parent or not repository.has(parent):  # The clone may have become shallow since.
            return
        if paths is None:
            paths = list(repository.changes(parent, commit))
            cache.put(_KIND, commit, (parent, paths))
        yield Step(commit, parent, paths)
        commit = parent


def _first_parent(repository: Repository, commit: str) -> str | None:
    return next(iter(repository.commit_info(commit).parents), None)
