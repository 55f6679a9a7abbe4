"""Notices that a person took a cycle's work off main themselves, and puts that on record.

It goes by what main holds, so the route does not matter: `git revert`, a forge's button, a reset,
a checkout of the old file or an edit.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, takewhile

from eeebot.base import clock
from eeebot.base.text import clip, digest, one_line
from eeebot.gate.rules.reverted import changes_of, lines_of, without_tests
from eeebot.git import messages
from eeebot.git.path_log import Step, path_log
from eeebot.git.repository import LOOP_IDENTITY, Change, CommitInfo, Repository
from eeebot.landing import decisions
from eeebot.landing.undoing import EntangledError, undo_file
from eeebot.state import briefs, cycles, flight
from eeebot.state.history import History
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle, Proposal, Reverted

MAX_SEARCHED = 1000  # Commits of main.


def notice(instance: Instance) -> Iterator[str]:
    """Fetch first. It costs little unless a person has moved main since the last time."""
    repository, tip, remote = instance.repository, instance.tip(), instance.remote
    if remote and (remote.down or not repository.is_ancestor(instance.shared_tip(), tip)):
        return  # Main here may lack what other hosts have landed.
    recent = briefs.since(instance.store.snapshot(), clock.now() - cycles.KEPT)
    merges = [
        each["merge"] for each in recent if each["outcome"] == "integrated" and "merge" in each
    ]
    seen = instance.cache.get("looked for reverts", "") or {"tip": None, "merges": []}
    suspects = [merge for merge in merges if merge not in seen["merges"]]
    was_moved = _was_moved_by_a_person(repository, seen["tip"], tip)
    if not (was_moved or suspects):
        return
    history = History(instance)
    if was_moved:
        suspects += _within_reach(instance, seen["tip"], merges)
    for merge in dict.fromkeys(suspects):
        if history.is_named(merge) and (revert := _revert_of(instance, history, merge)):
            yield decisions.record(instance, revert)
    instance.cache.put("looked for reverts", "", {"tip": tip, "merges": merges})


def _was_moved_by_a_person(repository: Repository, since: str | None, tip: str) -> bool:
    for commit in islice(repository.first_parents(tip), MAX_SEARCHED):
        if commit.id == since:
            return False
        if not _is_the_loops(commit):
            break
    return True


def _within_reach(instance: Instance, since: str | None, merges: list[str]) -> Iterator[str]:
    """The commits that main's move may have undone. After a reset or a rewrite, that is any."""
    line = islice(instance.repository.first_parents(instance.tip()), MAX_SEARCHED)
    new = list(takewhile(lambda each: each.id != since, line))
    yield from (each.id for each in new)
    if not new or new[-1].parents[:1] != [since]:
        yield from merges
        return
    log = {step.id: step.paths for step in _log(instance, instance.tip())}
    yield from (merge for merge in merges if merge not in log)
    # Commit by commit, since a merge and its revert add up to no change.
    touched = {path for each in new for path in log.get(each.id, ())}
    yield from (commit for commit, paths in log.items() if not touched.isdisjoint(paths))


def _log(instance: Instance, commit: str) -> Iterator[Step]:
    return islice(path_log(instance.repository, instance.cache, commit), MAX_SEARCHED)


def _is_the_loops(commit: CommitInfo) -> bool:
    return commit.author == LOOP_IDENTITY and bool(messages.trailer(commit.message, "cycle"))


def _revert_of(instance: Instance, history: History, merge: str) -> Cycle | None:
    repository, tip = instance.repository, instance.tip()
    landed = history.landed_as(merge)
    if not landed or landed["outcome"] != "integrated" or "executor" not in landed:
        return None
    changes = without_tests(changes_of(repository, landed))
    if not changes or not _lacks(instance, tip, changes, merge) or history.revert_of(landed):
        return None
    if not repository.has(merge) or not repository.is_ancestor(merge, tip):
        if _is_yet_to_arrive(instance, merge):
            return None
        why = f"{instance.main} was reset, or rewritten, to be without it."
        return _record(landed, repository.person(), why)
    later = takewhile(lambda commit: commit.id != merge, repository.first_parents(tip))
    *_, commit = takewhile(lambda each: _lacks(instance, each.id, changes, merge), later)
    if _is_the_loops(commit) or history.landed_as(commit.id):
        return None  # Later work of the loop's own.
    if not commit.parents or _moves(repository, commit, changes):
        return None
    return _record(landed, commit.author, f"{commit.id[:12]}: {commit.message.strip()}")


def _lacks(instance: Instance, commit: str, changes: dict[str, Change], merge: str) -> bool:
    """Whether undoing `changes` would leave that commit as it is."""
    repository = instance.repository
    now = {path: repository.entry(commit, path) for path in changes}
    if any(now[path] == change.new for path, change in changes.items()):
        return False
    with suppress(EntangledError):
        return all(undo_file(repository, p, c, now[p]) == now[p] for p, c in changes.items())
    later = takewhile(lambda step: step.id != merge, _log(instance, commit))
    touching = (step.id for step in later if not changes.keys().isdisjoint(step.paths))
    return repository.has(merge) and any(_says_it_reverts(repository, c, merge) for c in touching)


def _says_it_reverts(repository: Repository, commit: str, merge: str) -> bool:
    """For a revert whose conflicts were settled by hand, which only its message gives away."""
    names = (merge, *repository.commit_info(merge).parents[1:])
    message = repository.commit_info(commit).message
    return any(f"This reverts commit {name}" in message for name in names)


def _moves(repository: Repository, commit: CommitInfo, changes: dict[str, Change]) -> bool:
    """Whether the commit puts most of the work's lines somewhere else, as a rename does."""
    added = Counter(line for line in lines_of(repository, changes) if line.startswith(b"+"))
    elsewhere = {
        path: change
        for path, change in repository.changes(commit.parents[0], commit.id).items()
        if path not in changes
    }
    return 2 * (added & Counter(lines_of(repository, elsewhere))).total() > added.total()


def _is_yet_to_arrive(instance: Instance, merge: str) -> bool:
    """In a clone that no setting keeps in step, the state can be ahead of main."""
    repository = instance.repository
    tips = repository.refs("refs/remotes/").items()
    return not repository.has(merge) or any(
        repository.is_ancestor(merge, tip)
        for name, tip in tips
        if name.partition("/")[2] == instance.main
    )


def _record(landed: Cycle, person: str, why: str) -> Cycle:
    """Its id follows from the cycle that it undoes, so that every host writes the same file."""
    person, opening = one_line(person), flight.opening()
    title = one_line(f'{person.partition(" <")[0]} reverted "{cycles.title(landed)}"', 250)
    reverts = Reverted(cycle=landed["id"], merge=landed["merge"], by=person)
    return opening | Cycle(
        id=f"cycle-{digest('reverts', landed['id'])[:10]}",
        outcome="reverted",
        reason=title,
        finished=opening["started"],
        demand=landed["demand"] | {"reverts": reverts},
        proposal=Proposal(title=title, plan=clip(why, 1500), paths=landed["executor"]["files"]),
        model_calls=[],
    )
