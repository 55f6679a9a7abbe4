"""The rule that work which brings back what a person reverted needs a person."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from eeebot.base.text import printable
from eeebot.git.repository import Change, Entry, Repository
from eeebot.runners.table import belongs_to_tests
from eeebot.state.history import History
from eeebot.state.records import Cycle, Finding

if TYPE_CHECKING:
    from eeebot.gate.candidate import Candidate


def check(candidate: "Candidate") -> Iterator[Finding]:
    if candidate.before_reverted:
        return
    repository, history = candidate.repository, History(candidate.instance)
    reverts = history.reverts_by_people()
    own = Counter(lines_of(repository, candidate.changes)) if reverts else Counter()
    for reverted in reverts:
        landed = history.get(reverted["cycle"])
        changes = without_tests(changes_of(repository, landed)) if landed else {}
        if changes and _brings_back(candidate, own, changes):
            who = reverted["by"].partition(" <")[0]
            yield Finding(
                rule="reverted",
                problem=f"this brings back the change of {reverted['cycle']}, which {who} reverted",
                remedy="Find another way, or leave the decision to a person.",
                where=next((p for p in changes if p in candidate.changes), min(candidate.changes)),
                needs_person=True,
            )


def changes_of(repository: Repository, landed: Cycle) -> dict[str, Change]:
    """Of its own files, since the merge of a review can bring a person's commits along."""
    merge, work = landed.get("merge", ""), landed["executor"]
    parents = repository.commit_info(merge).parents if merge and repository.has(merge) else []
    for old, new in ((next(iter(parents), None), merge), (work["base"], work.get("commit"))):
        if old and new and repository.has(old) and repository.has(new):
            changes = repository.changes(old, new).items()
            own = work.get("files", [])  # As a record spells them.
            return {path: change for path, change in changes if printable(path) in own}
    return {}


def without_tests(changes: Mapping[str, Change]) -> dict[str, Change]:
    """Unless they are all that there is. A person may well keep the tests of what they revert."""
    return {p: c for p, c in changes.items() if not belongs_to_tests(p)} or dict(changes)


def lines_of(repository: Repository, changes: Mapping[str, Change]) -> Iterator[bytes]:
    """The lines that they add and remove, each with its sign and without white space."""
    for change in changes.values():
        old, new = (_lines(repository, side) for side in change)
        yield from (b"+" + line for line in (new - old).elements())
        yield from (b"-" + line for line in (old - new).elements())


def _brings_back(candidate: "Candidate", own: Counter[bytes], changes: dict[str, Change]) -> bool:
    """Whether it has most of the lines that they added or, if they added none, removed."""
    if all(candidate.changes.get(path) == change for path, change in changes.items()):
        return True
    lines = list(lines_of(candidate.repository, changes))
    telling = Counter([line for line in lines if line.startswith(b"+")] or lines)
    # One or two lines may be as common as `return None`, so those must be in the same files.
    if telling.total() < 3:
        same_files = {path: c for path, c in candidate.changes.items() if path in changes}
        own = Counter(lines_of(candidate.repository, same_files))
    return 2 * (telling & own).total() > telling.total()


def _lines(repository: Repository, entry: Entry | None) -> Counter[bytes]:
    content = repository.read(entry.id) if entry and entry.is_file else b""
    lines = (b"".join(line.split()) for line in content.split(b"\n"))
    return Counter(line for line in lines if re.search(rb"[\w\x80-\xff]", line))
