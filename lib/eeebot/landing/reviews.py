"""Review branches: making one, finding those that wait, and telling whether one was merged."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import takewhile

from eeebot.base import locks
from eeebot.base.errors import EeebotError
from eeebot.base.redaction import redact
from eeebot.base.text import one_line
from eeebot.git import messages
from eeebot.git.ancestry import apart
from eeebot.git.checkout import checkouts
from eeebot.git.repository import LOOP_IDENTITY, CommitInfo, Entry, Repository
from eeebot.landing import landings, summary
from eeebot.state import cycles, flight, standings
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle, Outcome

PREFIX = "eeebot/review/"


def record_path(cycle_id: str) -> str:
    return f"{cycles.REVIEWED}/{cycle_id}.yaml"


def landed_outcome(cycle: Cycle) -> Outcome:
    return "reverted" if "reverts" in cycle["demand"] else "integrated"


def as_merged(repository: Repository, cycle: Cycle, merge: str) -> Cycle:
    """Its record, with whoever made the merge as the one who approved it."""
    commit = repository.commit_info(merge)
    review = cycle["review"].copy()
    review.pop("by", None)  # It may have been rejected first.
    if commit.author != LOOP_IDENTITY:  # A fast-forward or a rebase names nobody.
        review["by"] = one_line(commit.author)
    title = cycles.title(cycle)
    return cycle | Cycle(outcome=landed_outcome(cycle), reason=title, merge=merge, review=review)


def commit_for(repository: Repository, record: Cycle) -> str:
    """The gated tree, and on top of it one commit that adds the record."""
    gate, work = record["gate"], repository.commit_info(record["executor"]["commit"])
    gated = work.id
    if (work.tree, work.parents) != (gate["tree"], [gate["base"]]):  # Main moved under the cycle.
        gated = repository.add_commit(gate["tree"], [gate["base"]], work.message)
    tree = repository.edit_tree(gated, {record_path(record["id"]): record_file(repository, record)})
    message = messages.compose(
        f"Add the record of {record['id']}", {}, cycle=record["id"], demand=record["demand"]["id"]
    )
    return repository.add_commit(tree, [gated], message)


def record_file(repository: Repository, record: Cycle) -> Entry:
    from eeebot.state import codec  # Slow to import.

    head = redact(summary.as_comment(record)).encode()
    return repository.add_file(head + codec.encode(cycles.path_of(record), record))


def is_untouched(repository: Repository, cycle: Cycle, tip: str) -> bool:
    """Whether a review branch holds nothing of a person's. A revision gates their commits too."""
    if not holds_the_gated_tree(repository, cycle, tip):
        return False
    was_revised = "revisions" in cycle["review"]
    commits = apart(repository, tip, [cycle["gate"]["base"]]).ours if was_revised else []
    return all(messages.trailer(commit.message, "cycle") for commit in commits)


def holds_the_gated_tree(repository: Repository, cycle: Cycle, tip: str) -> bool:
    tree = cycle["gate"]["tree"]
    return repository.has(tree) and [*repository.changes(tree, tip)] == [record_path(cycle["id"])]


def heads(instance: Instance) -> dict[str, str]:
    """The tips of the review branches by cycle, on the remote if there is one."""
    if not instance.remote:
        return instance.repository.refs(f"refs/heads/{PREFIX}")
    found = instance.remote.heads.items()
    return {name.removeprefix(PREFIX): tip for name, tip in found if name.startswith(PREFIX)}


def move(instance: Instance, cycle_id: str, new: str | None) -> bool:
    """Make a review branch, or remove it."""
    if instance.remote:
        return instance.remote.push(PREFIX + cycle_id, new)
    repository, branch = instance.repository, PREFIX + cycle_id
    with locks.hold(instance.private, "state"):
        if any(checkout.branch == branch for checkout in checkouts(repository)):
            return False
        return repository.swap(branch, repository.tip(branch), new)


def record_on(repository: Repository, commit: str, cycle_id: str) -> Cycle | None:
    """The record that a review branch carries, unless a reviewer has spoilt it."""
    from eeebot.state import codec  # Slow to import.

    path = record_path(cycle_id)
    with suppress(EeebotError):
        record: Cycle = codec.decode(
            f"cycles/{path}", repository.read_path(commit, path) or b"", path
        )
        if (record["id"], record["outcome"]) == (cycle_id, "in_review") and is_whole(record):
            return record
    return None


def is_whole(record: Cycle) -> bool:
    return all(part in record for part in ("proposal", "executor", "gate", "review"))


def ids_ending_in(instance: Instance, outcome: Outcome) -> list[str]:
    recorded = standings.read(instance.store.snapshot()).values()
    attempts = [a for each in recorded for a in each["attempts"] if a["outcome"] == outcome]
    return [each["cycle"] for each in sorted(attempts, key=lambda each: each["finished"])]


def records(instance: Instance, ids: Collection[str]) -> list[Cycle]:
    """Those of these cycles that were put up for review. They may be older than the tip's."""
    if not ids:
        return []
    from eeebot.state.history import History

    return [each for each in map(History(instance).get, ids) if each and is_whole(each)]


def waiting(instance: Instance) -> list[Cycle]:
    """The cycles in review, oldest first."""
    found = records(instance, ids_ending_in(instance, "in_review"))
    return [each for each in found if each["outcome"] == "in_review"]


def merged_since(instance: Instance, demand: str, commit: str) -> list[str]:
    """The demand's reviews that were merged after `commit`. A squash may name no cycle."""
    standing = standings.read(instance.store.snapshot()).get(demand)
    attempts = standing["attempts"] if standing else []
    merged = records(instance, [a["cycle"] for a in attempts if a["outcome"] == "integrated"])
    is_ancestor = instance.repository.is_ancestor
    return [
        each["id"]
        for each in merged
        if is_ancestor(merge := each.get("merge", commit), instance.shared_tip())
        and not is_ancestor(merge, commit)
    ]


def unrecorded(instance: Instance) -> Iterator[Cycle]:
    """Reviews that another host has pushed, and whose records it has not."""
    tips = heads(instance)
    ids = tips.keys() - ids_ending_in(instance, "in_review") - flight.ids(instance.private)
    for name in sorted(ids - {each["id"] for each in records(instance, ids)}):
        if record := record_on(instance.repository, tips[name], name):
            yield record


def why_full(instance: Instance, also: int = 0) -> str | None:
    """Why no more may be put up for review just now."""
    integrate = instance.settings()["integrate"]
    if integrate["mode"] != "review":
        return None  # The queue holds back all but priorities and defects.
    waits = also + standings.how_many_wait(standings.read(instance.store.snapshot()))
    return f"{waits} changes wait for review" if waits >= integrate["max_waiting"] else None


def merged_as(repository: Repository, cycle: Cycle, tip: str) -> str | None:
    """The commit that brought a review to main, however it was squashed, rebased or amended."""
    base, tree = cycle["gate"]["base"], cycle["gate"]["tree"]
    # Another host may never have had the objects of a branch that is gone.
    work = repository.changes(base, tree) if repository.has(base) and repository.has(tree) else {}

    def has_record(commit: CommitInfo) -> bool:
        return bool(repository.entry(commit.id, record_path(cycle["id"])))

    def has_work(commit: CommitInfo) -> bool:
        return bool(work) and all(repository.entry(commit.id, p) == c.new for p, c in work.items())

    def naming_the_cycle() -> list[CommitInfo]:
        since = landings.between(repository, base, tip) if repository.has(base) else []
        return [each.commit for each in since if each.cycle == cycle["id"]]

    named = naming_the_cycle()
    line = (
        [commit for commit in named if messages.trailer(commit.message, "approver")]
        or list(takewhile(has_record, repository.first_parents(tip)))
        or list(takewhile(has_work, repository.first_parents(tip)))
        or named
    )
    if not line:
        return None
    first = line[-1]
    # After a rebase or a fast-forward the work is the commit before the one that adds the record.
    for parent in first.parents[:1]:
        if [*repository.changes(parent, first.id)] == [record_path(cycle["id"])]:
            return parent
    return first.id
