"""What people decide about the cycles that wait: noticing it, and `reject`."""

from collections.abc import Iterator
from contextlib import suppress

from eeebot.base import clock
from eeebot.base.errors import EeebotError
from eeebot.base.text import one_line
from eeebot.demand import controls
from eeebot.fitness import scorecard
from eeebot.gate.verdicts import proof_line
from eeebot.git import messages
from eeebot.git.repository import LOOP_IDENTITY
from eeebot.landing import reviews
from eeebot.state import cycles, diffs, flight, standings
from eeebot.state.instance import Instance
from eeebot.state.merging import DELETED
from eeebot.state.records import Cycle
from eeebot.state.store import Edit


def notice(instance: Instance) -> Iterator[str]:
    """Bring the records up to what people did, and say what that was. Fetch first."""
    remote, repository = instance.remote, instance.repository
    if remote and (remote.down or not remote.heads):  # Unknown is not the same as deleted.
        return
    for cycle in list(reviews.unrecorded(instance)) if remote else ():
        yield record(instance, cycle)
    tip = instance.shared_tip()
    # A pull request that was closed may be opened again, and merged after all.
    rejected = reviews.ids_ending_in(instance, "rejected")
    revived = [name for name in rejected if repository.entry(tip, reviews.record_path(name))]
    for cycle in reviews.waiting(instance) + reviews.records(instance, revived):
        if merge := reviews.merged_as(repository, cycle, tip):
            yield decide(instance, reviews.as_merged(repository, cycle, merge))
        elif _is_deleted(instance, cycle):
            yield decide(instance, cycle | {"outcome": "rejected", "reason": DELETED})


def reject(instance: Instance, name: str, reason: str) -> str | None:
    """Returns what to say, or None if the cycle has yet to run its last stages."""
    from eeebot.state.history import History

    if not (reason := one_line(reason, 300)):
        raise EeebotError("--reason is empty", "Say what the next attempt should do differently.")
    list(notice(instance))
    unrecorded = [each.cycle() for each in flight.unrecorded(instance.private)]
    cycle = History(instance).find(name, unrecorded)
    if cycle in unrecorded:
        if _reject_unlanded(instance, cycle["id"], reason):
            return None
        cycle = History(instance).find(name)
    # One whose branch was deleted first can still be given its reason.
    if cycle["outcome"] not in ("in_review", "rejected") or not reviews.is_whole(cycle):
        is_on_main = cycle["outcome"] == "integrated"
        raise EeebotError(
            f"{cycle['id']} is not in review: its outcome is {cycle['outcome']}",
            f"`eeebot revert {cycle['id']}` takes it off main."
            if is_on_main
            else "`eeebot status` lists what waits.",
        )
    person = instance.repository.person()
    review = cycle["review"] | {"by": one_line(person)}
    decide(instance, cycle | Cycle(outcome="rejected", reason=reason, review=review), person)
    is_left = (instance.remote and instance.remote.down) or cycle["id"] in reviews.heads(instance)
    left = f" Its branch {cycle['review']['branch']} is yours to delete." if is_left else ""
    return f"Rejected {cycle['id']}. The next attempt is told why.{left}"


def _reject_unlanded(instance: Instance, name: str, reason: str) -> bool:
    """False if it has ended meanwhile."""
    private = instance.private
    with controls.between_cycles(instance, "reject"):
        for each in flight.unrecorded(private):
            if (cycle := each.cycle())["id"] != name:
                continue
            is_parked = each.folder in (other.folder for other in flight.parked(private))
            has_work = each.has("execute") and "harness_files" not in cycle["demand"]
            if is_parked or not has_work or "outcome" in cycle:
                controls.require_none_open(instance)
            each.reject(reason)
            if is_parked:
                flight.unpark(private, each)
            return True
    return False


def _is_deleted(instance: Instance, cycle: Cycle) -> bool:
    review = cycle["review"]
    if "remote" not in review:  # A clone that never had the branch cannot have deleted it.
        repository, branch = instance.repository, review["branch"]
        is_kept = any(name.endswith(f"/{branch}") for name in repository.refs("refs/"))
        return not is_kept and repository.has(cycle["executor"]["commit"])
    return bool(instance.remote) and cycle["id"] not in reviews.heads(instance)


def decide(
    instance: Instance, cycle: Cycle, author: str = LOOP_IDENTITY, offered: Cycle | None = None
) -> str:
    """Record a review's outcome. The cycle finishes now, so it counts however long it waited.

    `offered` is the record that its branch was made for, if it has been gated again since.
    """
    now, review = clock.stamp(), cycle["review"].copy()
    review.setdefault("offered", cycle["finished"])
    review["decided"] = now
    line = record(instance, cycle | Cycle(finished=now, review=review), author, replaces=cycle)
    # The decision goes out first, or another host would take the missing branch for a rejection.
    instance.share_state()
    tip = reviews.heads(instance).get(cycle["id"])
    if tip and reviews.is_untouched(instance.repository, offered or cycle, tip):
        with suppress(EeebotError):  # A remote may forbid deleting.
            reviews.move(instance, cycle["id"], None)
    return line


def record(
    instance: Instance, cycle: Cycle, author: str = LOOP_IDENTITY, replaces: Cycle | None = None
) -> str:
    """Commit a record that no stage of this host closes. Returns the commit's subject."""
    demand, now = cycle["demand"], clock.now()
    subject = f"{cycle['id']} {cycle['outcome']}: {cycle['reason']}"
    patch = diffs.of(instance, replaces or cycle) if cycle["outcome"] == "rejected" else None

    def change(edit: Edit) -> str:
        if replaces and cycles.path_of(replaces) != cycles.path_of(cycle):
            edit.remove(cycles.path_of(replaces))
            edit.remove(diffs.path_of(replaces))
        edit.put(cycles.path_of(cycle), cycle)
        diffs.keep(edit, cycle, patch)
        standings.record(edit, cycle | {"finished": clock.stamp(now)})  # A rest starts now.
        scorecard.update(instance, edit, now)
        facts = {
            f"{demand['kind'].capitalize()}:": demand["title"],
            "Review:": cycle["review"]["branch"] if "review" in cycle else None,
            "By:": cycle["review"].get("by") if "review" in cycle else None,
            "Proof:": proof_line(cycle["gate"]) if "gate" in cycle else None,
            "Merged:": cycle.get("merge"),
        }
        return messages.compose(
            subject, facts, cycle=cycle["id"], demand=demand["id"], outcome=cycle["outcome"]
        )

    instance.store.update(change, author)
    return subject
