"""Whether the loop wrote something, which then is no evidence in its favour."""

import re
from collections.abc import Callable
from itertools import islice

from eeebot.git import messages
from eeebot.git.repository import CommitInfo, Entry, Repository
from eeebot.state.cycles import REVIEWED

# What has stood through this many commits is the project's own, whoever wrote it.
MAX_COMMITS = 500


def loop_wrote_file(repository: Repository, commit: str, path: str) -> bool:
    """Whether the file's latest change was a cycle's."""
    latest = repository.entry(commit, path)
    return _loop_brought(repository, commit, path, lambda entry: entry == latest)


def loop_wrote_test(repository: Repository, commit: str, test: str) -> bool:
    """`test` is a test function, or a file of them."""
    path, _, inner = test.partition("::")
    if not inner:
        return _loop_brought(repository, commit, path, lambda entry: True)
    name = re.compile(rb"\b%s\b" % re.escape(re.split(r"::|\.", inner)[-1].encode()))
    return _loop_brought(
        repository, commit, path, lambda e: bool(name.search(repository.read(e.id)))
    )


def _loop_brought(
    repository: Repository, commit: str, path: str, has_it: Callable[[Entry], bool]
) -> bool:
    """True too for what is of unknown origin, such as a test that the file only inherits."""
    brought_by, known = None, None
    for each in islice(repository.first_parents(commit), MAX_COMMITS):
        entry = repository.entry(each.id, path)
        if not entry or (entry != known and not has_it(entry)):
            return brought_by is None or _lands_a_cycle(repository, brought_by, each)
        brought_by, known = each, entry
    return False


def _lands_a_cycle(repository: Repository, commit: CommitInfo, parent: CommitInfo) -> bool:
    """A person's merge or squash of a review may name no cycle, but brings its record."""
    before, after = (repository.entry(each.id, REVIEWED) for each in (parent, commit))
    return bool(messages.trailer(commit.message, "cycle")) or after not in (None, before)
