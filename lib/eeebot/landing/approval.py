"""`approve`: lands work that waits for a person, once the gate has judged it on main's tip."""

from eeebot.base import locks
from eeebot.base.errors import EeebotError
from eeebot.base.progress import Progress
from eeebot.base.text import one_line
from eeebot.gate import verdicts
from eeebot.git import branches, messages
from eeebot.git.ancestry import merge_base
from eeebot.git.repository import Change
from eeebot.githooks import hooks
from eeebot.landing import decisions, reviews, summary, sync
from eeebot.landing.undoing import EntangledError, undo
from eeebot.state import flight
from eeebot.state.history import History
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle, Verdict

MAX_TRIES = 3  # Main may move while the gate runs.


def approve(instance: Instance, name: str) -> str:
    """Returns what to say. If it is killed once main has moved, the next cycle records it."""
    person = one_line(instance.repository.person())
    instance.store.repair()
    for _ in range(MAX_TRIES):
        if obstacle := sync.catch_up(instance):
            raise _not_now(obstacle)
        list(decisions.notice(instance))
        cycle = _waiting(instance, name)
        if landed := _land(instance, cycle, person):
            decisions.decide(instance, landed, person, offered=cycle)
            return _report(instance, cycle, landed)
    raise _not_now(f"{instance.main} keeps moving")


def _waiting(instance: Instance, name: str) -> Cycle:
    cycle = History(instance).find(name, [f.cycle() for f in flight.unrecorded(instance.private)])
    if cycle["id"] in flight.ids(instance.private):
        raise EeebotError(f"{cycle['id']} is still open", "Finish it first, with `eeebot cycle`.")
    if cycle["outcome"] == "in_review" and reviews.is_whole(cycle):
        return cycle
    remedies = {
        "candidate": f"`eeebot promote {cycle['id']}` accepts a change to eeebot itself.",
        "blocked": f"The gate was red. `eeebot show {cycle['id']}` says why.",
        "rejected": f"`eeebot retry {cycle['demand']['id']}` has the work done again.",
    }
    raise EeebotError(
        f"{cycle['id']} is not in review: its outcome is {cycle['outcome']}",
        remedies.get(cycle["outcome"], "`eeebot status` lists what waits."),
    )


def _land(instance: Instance, cycle: Cycle, person: str) -> Cycle | None:
    """The record once it has landed, or None if main moved meanwhile."""
    repository, main, tip = instance.repository, instance.main, instance.tip()
    head = _head_of(instance, cycle)
    tree, work = _on_the_tip(instance, cycle, head, tip)
    changes = repository.changes(tip, tree)
    if obstacle := branches.obstacle(repository, main, changes):
        raise _not_now(obstacle)
    landed = cycle | Cycle(gate=_judged(instance, cycle, head, tip, tree))
    merge = repository.add_commit(tree, [tip, work], summary.merge_message(landed, person), person)
    if instance.remote and not _pushed(instance, cycle, merge):
        return None
    with locks.hold(instance.private, "state"):
        is_free = not branches.obstacle(repository, main, changes)
        moved = is_free and branches.advance(repository, main, tip, merge)
    return reviews.as_merged(repository, landed, merge) if moved or instance.remote else None


def _head_of(instance: Instance, cycle: Cycle) -> str:
    repository = instance.repository
    head = reviews.heads(instance).get(cycle["id"]) or repository.tip(cycle["review"]["branch"])
    if not head or not repository.has(cycle["gate"]["base"]):
        raise EeebotError(
            f"this clone lacks the branch {cycle['review']['branch']}",
            "Approve it on the host that made it.",
        )
    return head


def _on_the_tip(instance: Instance, cycle: Cycle, head: str, tip: str) -> tuple[str, str]:
    """Main's tip with the branch's changes but not its record, and the merge's second parent."""
    repository, gated_on = instance.repository, cycle["gate"]["base"]
    # The branch may start from commits that only its host has. They are not approved with it.
    shares_its_base = repository.is_ancestor(gated_on, tip)
    base = merge_base(repository, tip, head) if shares_its_base else gated_on
    changes = repository.changes(base, head)
    changes.pop(reviews.record_path(cycle["id"]), None)
    try:
        tree = undo(repository, {path: Change(c.new, c.old) for path, c in changes.items()}, tip)
    except EntangledError as error:
        raise EeebotError(
            f"{cycle['id']} no longer fits {instance.main}: {error}", _two_ways_out(cycle)
        ) from None
    if not repository.changes(tip, tree):
        raise EeebotError(f"{instance.main} has its changes already", "Reject it.")
    if not shares_its_base:
        head = repository.add_commit(tree, [tip], messages.compose(cycle["reason"], {}))
    return tree, head


def _judged(instance: Instance, cycle: Cycle, head: str, tip: str, tree: str) -> Verdict:
    request = verdicts.request_for(cycle["demand"], tip, tree)
    with Progress("approve", f"running the gate on {instance.main}'s tip"):
        verdict = hooks.run(instance, request)
        if _only_binds_the_loop(verdict) and _is_amended(instance, cycle, head):
            verdict = hooks.run(instance, request | {"by_loop": False})  # As `git merge` would.
    if verdict["result"] == "red":
        problem = verdicts.reason_line(verdict["findings"][0])
        raise EeebotError(
            f"on {instance.main}'s tip the gate is red for {cycle['id']}: {problem}",
            _two_ways_out(cycle),
        )
    # The record keeps what the person was asked about, such as a reviewer's objection.
    both = (*cycle["gate"].get("findings", []), *verdict.get("findings", []))
    findings = list({finding["problem"]: finding for finding in both}.values())
    return verdict | {"result": "needs_person", "findings": findings} if findings else verdict


def _only_binds_the_loop(verdict: Verdict) -> bool:
    """A person may well add to a changelog or a `conftest.py`, or put a test right."""
    rules = {finding["rule"] for finding in verdict.get("findings", [])}
    return verdict["result"] == "red" and rules <= {"surface", "weakened tests"}


def _is_amended(instance: Instance, cycle: Cycle, head: str) -> bool:
    repository = instance.repository
    is_known = repository.has(cycle["gate"]["tree"])
    return is_known and not reviews.holds_the_gated_tree(repository, cycle, head)


def _pushed(instance: Instance, cycle: Cycle, merge: str) -> bool:
    assert instance.remote
    try:
        return instance.remote.push(instance.main, merge)
    except EeebotError as error:
        opened = f"for {cycle['review']['branch']}, which `eeebot review {cycle['id']}` describes"
        request = cycle["review"].get("url") or opened
        raise EeebotError(
            error.cause, f"Where {instance.main} is protected, merge the pull request {request}."
        ) from None


def _report(instance: Instance, before: Cycle, landed: Cycle) -> str:
    pushed = f", and pushed to {instance.remote.name}" if instance.remote else ""
    lines = [
        f"Approved {landed['id']}: merged into {instance.main} as {landed['merge'][:7]}{pushed}."
    ]
    seen = {finding["problem"] for finding in before["gate"].get("findings", [])}
    for finding in landed["gate"].get("findings", []):
        if finding["problem"] not in seen:
            lines.append(f"New since it was put up: {verdicts.reason_line(finding)}.")
    return "\n".join(lines)


def _two_ways_out(cycle: Cycle) -> str:
    return (
        f"Mend it on the branch {cycle['review']['branch']}, or have it done again: "
        f'`eeebot reject {cycle["id"]} --reason "…"`.'
    )


def _not_now(obstacle: str) -> EeebotError:
    return EeebotError(f"nothing can land just now: {obstacle}", "Settle that, and approve again.")
