"""Whether the loop wrote something, which then is no evidence in its favour."""

import re
from collections.abc import Callable
from itertools import islice

from eeebot.git import messages
from eeebot.git.path_log import Step, path_log
from eeebot.git.repository import Entry, Repository
from eeebot.state.cycles import REVIEWED
from eeebot.state.instance import Instance

# What has stood through this many commits is the project's own, whoever wrote it.
MAX_COMMITS = 500


def loop_wrote_file(instance: Instance, commit: str, path: str) -> bool:
    """Whether the file's latest change was a cycle's."""
    latest = instance.repository.entry(commit, path)
    return _loop_brought(instance, commit, path, lambda entry: entry == latest)


def loop_wrote_test(instance: Instance, commit: str, test: str) -> bool:
    """`test` is a test function, or a file of them."""
    path, _, inner = test.partition("::")
    if not inner:
        return _loop_brought(instance, commit, path, lambda entry: True)
    name = re.compile(rb"\b%s\b" % re.escape(re.split(r"::|\.", inner)[-1].encode()))
    read = instance.repository.read
    return _loop_brought(instance, commit, path, lambda entry: bool(name.search(read(entry.id))))


def _loop_brought(
    instance: Instance, commit: str, path: str, has_it: Callable[[Entry], bool]
) -> bool:
    """True too for what is of unknown origin, such as a test that the file only inherits."""
    repository = instance.repository

    def is_in(commit: str) -> bool:
        entry = repository.entry(commit, path)
        return entry is not None and has_it(entry)

    if not is_in(commit):
        return True
    for step in islice(path_log(repository, instance.cache, commit), MAX_COMMITS):
        if path in step.paths and not is_in(step.parent):
            # After a person's `git pull`, the loop's merges are behind a second parent.
            merged = filter(repository.has, repository.commit_info(step.id).parents[1:])
            return _lands_a_cycle(repository, step) or any(
                is_in(each) and _loop_brought(instance, each, path, has_it) for each in merged
            )
    return False


def _lands_a_cycle(repository: Repository, step: Step) -> bool:
    """A person's merge or squash of a review may name no cycle, but brings its record."""
    before, after = (repository.entry(each, REVIEWED) for each in (step.parent, step.id))
    names_one = messages.trailer(repository.commit_info(step.id).message, "cycle")
    return bool(names_one) or after not in (None, before)
