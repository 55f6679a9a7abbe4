"""Requests to revise work in review. Each is kept in the review's record, and gets one cycle."""

from collections.abc import Callable
from copy import deepcopy

from eeebot.base import clock
from eeebot.base.errors import EeebotError
from eeebot.base.text import clip, digest, fenced, one_line, printable
from eeebot.git import diff, messages
from eeebot.git.checkout import checkouts
from eeebot.git.repository import LOOP_IDENTITY
from eeebot.landing import reviews, revision_branch
from eeebot.landing.revision_branch import Combined
from eeebot.state import cycles, flight, standings
from eeebot.state.history import History
from eeebot.state.instance import Instance
from eeebot.state.records import ChangeRequest, Cycle, Demand, Revision
from eeebot.state.store import Edit

MAX_REVISIONS = 5
MAX_REQUEST = 12_000  # With a conflict and the first ask, it fits what the executor is shown.


def of(cycle: Cycle) -> dict[str, ChangeRequest]:
    """By key, oldest first."""
    found = cycle["review"].get("revisions", {})
    return dict(sorted(found.items(), key=lambda each: (each[1]["asked"], len(each[0]), each[0])))


def has_room(cycle: Cycle) -> bool:
    """For a request that no person made. One past the limit is taken, to be refused aloud."""
    found = of(cycle).values()
    return len(found) <= MAX_REVISIONS and all("outcome" in each for each in found)


def amend(
    instance: Instance,
    name: str,
    change: Callable[[Cycle], None],
    what: str,
    author: str = LOOP_IDENTITY,
) -> Cycle:
    """Commit a change to the latest version of a cycle's record, and return that."""

    def edit_it(edit: Edit) -> str:
        amended = _latest(instance, name)
        change(amended)
        edit.put(cycles.path_of(amended), amended)
        return messages.compose(f"{name}: {what}", {}, cycle=name)

    instance.store.update(edit_it, author)
    return _latest(instance, name)


def ask(
    instance: Instance, name: str, key: str, by: str | None, text: str, author: str = LOOP_IDENTITY
) -> Cycle:
    """`by` is None for a failed CI run or a conflict."""

    def change(cycle: Cycle) -> None:
        revision = ChangeRequest(asked=clock.stamp(), text=clip(text, MAX_REQUEST))
        if by:
            revision["by"] = by
        if refusal := _refusal(cycle):
            revision |= {"outcome": "declined", "reason": refusal}
        cycle["review"].setdefault("revisions", {}).setdefault(key, revision)

    return amend(instance, name, change, f"to be revised: {one_line(text, 80)}", author)


def ask_as_operator(instance: Instance, cycle: Cycle, text: str) -> str:
    """`eeebot review CYCLE --revise TEXT`. Returns what to say."""
    text, person = printable(text).strip(), instance.repository.person()
    if not 0 < len(text) <= MAX_REQUEST:
        remedy = f"Say what to change, in 1 to {MAX_REQUEST:,} characters."
        raise EeebotError("the text of --revise is empty or too long", remedy)
    if cycle["outcome"] != "in_review":
        raise EeebotError(
            f"{cycle['id']} is not in review: its outcome is {cycle['outcome']}",
            "`eeebot status` lists what waits.",
        )
    if not any(each["text"] == text and "outcome" not in each for each in of(cycle).values()):
        if refusal := _refusal(cycle):
            raise EeebotError(refusal, "Commit to its branch yourself, or reject it.")
        key = f"ask-{len(of(cycle))}-{digest(text)}"
        ask(instance, cycle["id"], key, one_line(person.partition(" <")[0]), text, person)
    once = ", once it is no longer checked out" if _is_checked_out(instance, cycle) else ""
    return f"The next cycle revises {cycle['review']['branch']}{once}."


def next_demand(instance: Instance) -> Demand | None:
    """The oldest request that can be worked on, as demand. One that cannot be is declined."""
    if instance.remote and instance.remote.down:
        return None
    repository, tip = instance.repository, instance.tip()
    parked = (each.cycle()["demand"] for each in flight.parked(instance.private))
    busy = {demand["revises"]["cycle"] for demand in parked if "revises" in demand}
    for cycle in filter(of, reviews.waiting(instance)):
        head = reviews.heads(instance).get(cycle["id"])
        if not head or cycle["id"] in busy or _is_checked_out(instance, cycle):
            continue
        for key, revision in of(cycle).items():
            # Another host may have pushed its work, and not yet its record.
            if "outcome" in revision or revision_branch.answering(repository, head, key, tip):
                continue
            combined = revision_branch.combine(instance, cycle, head, tip)
            theirs = revision_branch.changed_by_people(repository, head, tip)
            if clashes := sorted(theirs & combined.conflicts.keys()):
                _decline(instance, cycle, key, clashes[0])
            else:
                return _as_demand(instance, cycle, key, head, combined)
    return None


def revised(cycle: Cycle, work: Cycle) -> Cycle:
    """The record of a review, once a cycle on one of its requests has ended."""
    cycle, key = deepcopy(cycle), work["demand"]["revises"]["request"]
    revision = cycle["review"].get("revisions", {}).get(key)
    if revision and revision.get("outcome") != "revised":
        revision |= {"cycle": work["id"], "outcome": work["outcome"], "reason": work["reason"]}
    if work["outcome"] == "revised":
        cycle["gate"] = work["gate"]
        cycle["executor"]["files"] = work["executor"]["files"]
        if "remaining" in work["executor"]:
            cycle["executor"]["remaining"] = work["executor"]["remaining"]
        if "effect" in work:
            cycle["effect"] = work["effect"]
    return cycle


def record(instance: Instance, edit: Edit, work: Cycle) -> None:
    """With a neutral outcome the request stays, to be worked on again."""
    if "revises" in work["demand"] and work["outcome"] not in standings.NEUTRAL:
        cycle = revised(_latest(instance, work["demand"]["revises"]["cycle"]), work)
        edit.put(cycles.path_of(cycle), cycle)


def _latest(instance: Instance, name: str) -> Cycle:
    return History(instance).find(name)


def _is_checked_out(instance: Instance, cycle: Cycle) -> bool:
    """A local branch cannot move under the person who is reading it."""
    in_use = (each.branch for each in checkouts(instance.repository))
    return not instance.remote and cycle["review"]["branch"] in in_use


def _refusal(cycle: Cycle) -> str | None:
    if "reverts" in cycle["demand"]:
        return f"{cycle['id']} is a revert, which no model works on"
    if len(of(cycle)) >= MAX_REVISIONS:
        return f"{cycle['id']} has had the {MAX_REVISIONS} revisions that one review may have"
    return None


def _decline(instance: Instance, cycle: Cycle, key: str, path: str) -> None:
    reason = (
        f"{instance.main} and a reviewer's commit both changed {path}. "
        f"Merge {instance.main} into the branch, so that nothing of theirs is lost."
    )

    def change(latest: Cycle) -> None:
        latest["review"]["revisions"][key] |= {"outcome": "declined", "reason": reason}

    amend(instance, cycle["id"], change, f"not revised: {reason}")


def _as_demand(instance: Instance, cycle: Cycle, key: str, head: str, combined: Combined) -> Demand:
    repository, revision = instance.repository, of(cycle)[key]
    start = revision_branch.start(repository, combined, instance.tip())
    cause = "as the reviewer asks" if "by" in revision else "to mend this"
    # The gate reads in the first line whether the ask is for a gain that must be measured.
    parts = [f'Revise the work on "{cycle["demand"]["title"]}", {cause}:\n{revision["text"]}']
    if combined.conflicts:
        sides = zip(*combined.conflicts.values(), strict=True)
        paths = list(combined.conflicts)
        old, new = (repository.edit_tree(None, dict(zip(paths, s, strict=True))) for s in sides)
        lost = fenced(clip(diff.patch(repository, old, new), 3500))
        parts.append(f"This part of it conflicts with main, and is missing. Do it again:\n{lost}")
    parts.append(f"What the work is for:\n{clip(cycle['demand']['evidence'], 3500)}")
    # A person's request has the standing of a priority, such as to change what a test expects.
    kind = "priority" if "by" in revision else cycle["demand"]["kind"]
    demand = cycle["demand"].copy()
    demand.pop("failing_since", None)
    return demand | {
        "id": f"{kind}-{digest(cycle['id'], key)}",
        "kind": kind,
        "title": one_line(f"Revise {cycle['id']}: {revision['text']}", 100),
        "evidence": "\n\n".join(parts),
        "fingerprint": digest(head),
        "revises": Revision(
            cycle=cycle["id"], request=key, head=head, base=instance.tip(), commit=start
        ),
    }
