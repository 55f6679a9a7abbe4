"""The rule that a skill must be readable, and that its cases, once written, are a person's."""

from collections.abc import Iterator

from eeebot.base.errors import EeebotError
from eeebot.base.paths import is_within
from eeebot.gate.candidate import Candidate
from eeebot.git.repository import Repository
from eeebot.settings import skills
from eeebot.state.records import Finding


def check(candidate: Candidate) -> Iterator[Finding]:
    repository, request = candidate.repository, candidate.request
    if "reverts" in request:
        return
    for path, (old, new) in candidate.written.items():
        is_free = is_within(path, request["may_change_tests"]) or not skills.is_cases(path)
        if not is_free and (old or _has_cases(repository, request["base"], path)):
            yield Finding(
                rule="weakened tests",
                problem=f"{path} changes the cases that judge a skill",
                remedy="Put it back and change the skill instead. An operator can allow it with "
                f'`eeebot ask "…" --may-change-tests {path}`.',
            )
        elif new and new.is_file and (skills.is_skill(path) or skills.is_cases(path)):
            try:
                skills.parse(path, repository.read(new.id))
            except EeebotError as error:
                yield Finding(rule="skills", problem=error.cause, remedy=error.remedy)


def _has_cases(repository: Repository, base: str, path: str) -> bool:
    """A second file, in another spelling, could stand in for the first."""
    folder = path.rpartition("/")[0]
    entry = repository.entry(base, folder)
    names = repository.children(entry.id) if entry and entry.is_folder else {}
    return any(skills.is_cases(f"{folder}/{name}") for name in names)
