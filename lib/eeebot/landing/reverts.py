"""A revert: a cycle with no model that enters at the gate, for an operator or a regression."""

import re
from collections.abc import Iterator

from eeebot.base import clock, locks
from eeebot.base.errors import EeebotError
from eeebot.base.text import clip, one_line
from eeebot.checks import bisection
from eeebot.demand import controls
from eeebot.gate.rules.reverted import changes_of
from eeebot.git import messages
from eeebot.git.repository import LOOP_IDENTITY, CommitInfo
from eeebot.landing import decisions, manual_reverts, sync
from eeebot.landing.undoing import EntangledError, undo
from eeebot.runners import table
from eeebot.runners.sandbox import Sandbox
from eeebot.settings.instance import PRIORITIES_FILE
from eeebot.state import cycles, flight, standings
from eeebot.state.cycles import undoes
from eeebot.state.history import History
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle, Execution, Proposal, Reverted


def open_for_operator(instance: Instance, name: str, reason: str | None) -> str:
    """Open the revert of a cycle, once no other is running. Returns the revert's id."""
    with controls.between_cycles(instance, "revert"):
        controls.require_none_open(instance)
        return _open_by_name(instance, name, reason)


def open_for_regression(instance: Instance) -> str | None:
    """Open a revert if a merge by the loop broke something, and undoing it mends that."""
    tip = instance.tip()
    for regression in bisection.gather(instance):
        commit = bisection.culprit(instance, regression)
        landed = commit and _landed_by_the_loop(instance, commit)
        if not commit or not landed or any(_reverts_of(instance, landed)):
            continue
        try:
            tree = _without(instance, landed, tip)
        except EntangledError:
            continue
        evidence = ((False, commit.id), (True, commit.parents[0]), (True, tree), (False, tip))
        is_proven = (bisection.always(instance, regression, *each) for each in evidence)
        if _is_built_on(instance, landed, tip) or not all(is_proven):
            continue
        why = f"it broke {regression.name}"
        _open(instance, landed, tip, tree, why, regression.demand["evidence"])
        return f"reverting {landed['id']}, since {why}"
    return None


def advice_after(instance: Instance, name: str) -> str | None:
    """What an operator should know once a revert has run. One that failed is an error."""
    cycle = History(instance).get(name)
    if cycle is None or cycle["outcome"] == "in_review":
        return None
    if cycle["outcome"] != "reverted":
        merge = cycle["demand"]["reverts"]["merge"]
        raise EeebotError(f"the revert did not land: {cycle['reason']}", _by_hand(merge))
    if "issue" in cycle["demand"]:
        return "It is tried again only if its issue is open and has the label."
    if cycle["demand"]["kind"] == "priority":
        return f"It is tried again after a rest, unless you remove it from {PRIORITIES_FILE}."
    return None


def _by_hand(merge: str) -> str:
    return f"Revert the later work first, or settle it by hand: `git revert -m 1 {merge[:7]}`."


def _open_by_name(instance: Instance, name: str, reason: str | None) -> str:
    instance.store.repair()
    sync.catch_up(instance)
    list(decisions.notice(instance))  # Its review may have been merged a moment ago.
    list(manual_reverts.notice(instance))
    landed, tip = History(instance).find(name), instance.tip()
    if landed["outcome"] != "integrated":
        remedy = "`eeebot reject` turns it down." if landed["outcome"] == "in_review" else None
        raise EeebotError(
            f"{landed['id']} is {landed['outcome']}, and only an integrated cycle can be reverted",
            remedy or "`eeebot log` lists the cycles.",
        )
    for other in _reverts_of(instance, landed):
        if other.get("outcome") in (None, "in_review", "reverted"):
            raise EeebotError(f"{other['id']} reverts it already", "`eeebot show` has the details.")
    repository, merge = instance.repository, landed["merge"]
    if not repository.has(merge) or not repository.is_ancestor(merge, tip):
        raise EeebotError(
            f"its merge, {merge[:7]}, is not in {instance.main}", "Undo the change by hand."
        )
    try:
        tree = _without(instance, landed, tip)
    except EntangledError as error:
        raise EeebotError(str(error), _by_hand(merge)) from None
    if not repository.changes(tip, tree):
        raise EeebotError(f"{instance.main} no longer has its changes", "There is nothing to do.")
    why = (reason or "").strip() or "the operator asked for it"
    evidence = f"Reverted by the operator. {reason or ''}"
    return _open(instance, landed, tip, tree, why, evidence, one_line(repository.person()))


def _open(
    instance: Instance, landed: Cycle, tip: str, tree: str, why: str, evidence: str, by: str = ""
) -> str:
    repository = instance.repository
    Sandbox(repository).require()
    cycle = flight.opening()
    title = one_line(f'Revert "{cycles.title(landed)}": {why}', 250)
    files = list(repository.changes(tip, tree))
    ids = {"cycle": cycle["id"], "demand": landed["demand"]["id"], "reverts": landed["id"]}
    commit = repository.add_commit(tree, [tip], messages.compose(title, {}, **ids))
    with locks.hold(instance.private, "state"):
        repository.swap(f"cycle/{cycle['id']}", None, commit)
    demand = landed["demand"] | {"reverts": Reverted(cycle=landed["id"], merge=landed["merge"])}
    if by:
        demand["reverts"]["by"] = by
    cycle |= Cycle(
        presented=[demand],
        demand=demand,
        proposal=Proposal(title=title, plan=clip(evidence, 1500).strip(), paths=files),
        executor=Execution(
            ending="finished", steps=0, repairs=0, base=tip, commit=commit, files=files
        ),
    )
    flight.begin(instance.private, cycle, tip, skipping=("propose", "dedup", "execute"))
    return cycle["id"]


def _landed_by_the_loop(instance: Instance, commit: CommitInfo) -> Cycle | None:
    """A trailer proves nothing, since a person's cherry-pick or squash has it too."""
    name = messages.trailer(commit.message, "cycle")
    cycle = History(instance).get(name) if name and commit.author == LOOP_IDENTITY else None
    is_that_merge = cycle and cycle["outcome"] == "integrated" and cycle["merge"] == commit.id
    return cycle if is_that_merge and cycle and "review" not in cycle else None


def _reverts_of(instance: Instance, landed: Cycle) -> Iterator[Cycle]:
    """Those that wait, have landed or were turned down."""
    parked = [each.cycle() for each in flight.parked(instance.private)]
    since = clock.parse(landed["started"][:10])
    for cycle in (*parked, *History(instance).newest_first(since)):
        if undoes(cycle) == landed["id"] and cycle.get("outcome") not in standings.NEUTRAL:
            yield cycle


def _without(instance: Instance, landed: Cycle, tip: str) -> str:
    return undo(instance.repository, changes_of(instance.repository, landed), tip)


def _is_built_on(instance: Instance, landed: Cycle, tip: str) -> bool:
    """Whether later work names a file or a definition that the cycle added, tested or not."""
    read, added = instance.repository.read, set[bytes]()
    for path, (old, new) in changes_of(instance.repository, landed).items():
        if new and not old:
            added.add(path.rpartition("/")[2].partition(".")[0].encode(errors="replace"))
        if new and new.is_file:
            added |= _defined(path, read(new.id)) - _defined(path, read(old.id) if old else b"")
    for path, (old, new) in instance.repository.changes(landed["merge"], tip).items():
        if new and new.is_file:
            known = read(old.id).splitlines() if old and old.is_file else []
            fresh = b"\n".join(set(read(new.id).splitlines()) - set(known))
            if added & set(re.findall(rb"\w+", fresh)) - _defined(path, fresh):
                return True
    return False


def _defined(path: str, source: bytes) -> set[bytes]:
    return {name.encode() for name in table.definitions(path, source.decode(errors="replace"))}
