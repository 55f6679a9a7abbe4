"""What `git log --first-parent --name-only` prints, kept in the cache.

Reading 450 commits and their trees anew took a stage half a second.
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
        if known := cache.get(_KIND, commit):
            step = Step(*known)
        elif parents := list(filter(repository.has, repository.commit_info(commit).parents[:1])):
            step = Step(commit, parents[0], list(repository.changes(parents[0], commit)))
            cache.put(_KIND, commit, step)
        else:
            return
        yield step
        commit = step.parent
