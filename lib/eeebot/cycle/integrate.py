"""Stage 6: land exactly the gated tree as a two-parent merge, or put it up for review.

Main's own commits say whether the work has landed, so a run that was killed, or that lost its
link to the remote, can be repeated without merging twice.
"""

from eeebot.base import clock, locks
from eeebot.cycle.step import Step, ending, stage
from eeebot.forge import stages as forge
from eeebot.git import branches, messages
from eeebot.landing import landings, reviews, revision_branch, revisions, summary, sync
from eeebot.selfpatch import promoting
from eeebot.state import cycles
from eeebot.state import flight as flights
from eeebot.state.flight import Flight
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle, Review, Revised


@stage("integrate")
def run(instance: Instance, flight: Flight) -> Step:
    cycle = flight.cycle()
    if "harness_files" in cycle["demand"]:
        promoting.keep_patch(instance, flight)
        kept = ending("candidate", cycles.title(cycle))
        return kept._replace(line="kept as a patch, for `verify-promotions` and then a person")
    instance.store.repair()
    obstacle = sync.catch_up(instance)
    is_revision = "revises" in cycle["demand"]
    if step := (_revised_already if is_revision else _settled_already)(instance, flight):
        return step
    if (reason := flight.rejection()) and not (instance.remote and instance.remote.down):
        return ending("rejected", reason)
    if obstacle := obstacle or (None if is_revision else reviews.why_full(instance)):
        return _park(instance, flight, obstacle)
    if step := _withdrawn(instance, flight):
        return step
    if instance.tip() == cycle["gate"]["base"]:
        land = _revise if is_revision else _offer if _is_reviewed(instance, cycle) else _merge
        if step := land(instance, flight):
            return step
        if instance.remote and instance.remote.down:
            return _park(instance, flight, instance.remote.down)
        if instance.tip() == cycle["gate"]["base"]:
            return Step("another push got there first", None)
    flight.withdraw("gate")
    return Step(f"{instance.main} has moved, so the work goes back to the gate", None)


def _is_reviewed(instance: Instance, cycle: Cycle) -> bool:
    is_review_mode = instance.settings()["integrate"]["mode"] == "review"
    return (
        is_review_mode or cycle["gate"]["result"] == "needs_person" or "revises" in cycle["demand"]
    )


def _withdrawn(instance: Instance, flight: Flight) -> Step | None:
    """Nothing lands for an issue that was closed or lost its label during the work."""
    cycle = flight.cycle()
    try:
        if forge.is_wanted(instance, cycle["demand"]):
            return None
    except forge.UnconfirmedError as error:  # A review can still be withdrawn later.
        return None if _is_reviewed(instance, cycle) else _park(instance, flight, str(error))
    return ending("interrupted", f"issue {cycle['demand']['issue']} was closed or lost its label")


def _settled_already(instance: Instance, flight: Flight) -> Step | None:
    """By an earlier run of this stage, or by another host's cycle on the same demand."""
    repository, cycle = instance.repository, flight.cycle()
    tips = dict.fromkeys([instance.shared_tip(), instance.tip()])
    opened_on = flight.opened_on() or cycle["executor"]["base"]
    landed = [each for tip in tips for each in landings.between(repository, opened_on, tip)]
    if own := [each.commit for each in landed if each.cycle == cycle["id"]]:
        return _landed(instance, cycle, max(own, key=lambda commit: len(commit.parents)).id)
    demand = cycle["demand"]["id"]
    rivals = [each.cycle for each in landed if each.demand == demand]
    if rivals := rivals or reviews.merged_since(instance, demand, opened_on):
        return ending("interrupted", f"{rivals[0]} landed the same demand meanwhile")
    if tip := reviews.heads(instance).get(cycle["id"]):
        record = reviews.record_on(repository, tip, cycle["id"])
        return _offered(record or _for_review(instance, flight))
    return _outrun(instance, cycle)


def _outrun(instance: Instance, cycle: Cycle) -> Step | None:
    for rival in (*reviews.waiting(instance), *reviews.unrecorded(instance)):
        if rival["id"] != cycle["id"] and rival["demand"]["id"] == cycle["demand"]["id"]:
            return ending("interrupted", f"{rival['id']} put the same demand up for review")
    return None


def _merge(instance: Instance, flight: Flight) -> Step | None:
    repository, cycle, main = instance.repository, flight.cycle(), instance.main
    base, tree = cycle["gate"]["base"], cycle["gate"]["tree"]
    changes = repository.changes(base, tree)
    if obstacle := branches.obstacle(repository, main, changes):
        return _park(instance, flight, obstacle)
    parents = [base, cycle["executor"]["commit"]]
    merge = repository.add_commit(tree, parents, summary.merge_message(cycle))
    if instance.remote and not instance.remote.push(main, merge):
        return None
    with locks.hold(instance.private, "state"):
        is_free = not branches.obstacle(repository, main, changes)
        moved = is_free and branches.advance(repository, main, base, merge)
    # Once the remote has it, it has landed, and main here follows when it can.
    return _landed(instance, cycle, merge) if moved or instance.remote else None


def _offer(instance: Instance, flight: Flight) -> Step | None:
    record = _for_review(instance, flight)
    if not reviews.move(instance, record["id"], reviews.commit_for(instance.repository, record)):
        return None
    # Two hosts can push at one moment, but then at least one of them sees the other here.
    if instance.remote and instance.remote.fetch() and (step := _outrun(instance, record)):
        reviews.move(instance, record["id"], None)
        return step
    return _offered(record)


def _revised_already(instance: Instance, flight: Flight) -> Step | None:
    """By an earlier run of this stage. Or the review has moved on, and the request waits again."""
    cycle, repository = flight.cycle(), instance.repository
    revises = cycle["demand"]["revises"]
    if instance.remote and instance.remote.down:
        return None
    head = reviews.heads(instance).get(revises["cycle"])
    own = head and revision_branch.answering(repository, head, revises["request"], revises["base"])
    if own and messages.trailer(own.message, "revision") == cycle["id"]:
        return _revised(instance, cycle, own.id)
    if all(each["id"] != revises["cycle"] for each in reviews.waiting(instance)):
        return ending("interrupted", f"{revises['cycle']} was decided meanwhile")
    if head != revises["head"]:
        return ending("interrupted", f"the branch of {revises['cycle']} changed meanwhile")
    return None


def _revise(instance: Instance, flight: Flight) -> Step | None:
    cycle = flight.cycle()
    name = cycle["demand"]["revises"]["cycle"]
    (review,) = reviews.records(instance, [name])
    record = revisions.revised(review, cycle | Cycle(outcome="revised", reason=cycles.title(cycle)))
    commit = revision_branch.commit_for(instance, record, cycle)
    return _revised(instance, cycle, commit) if reviews.move(instance, name, commit) else None


def _revised(instance: Instance, cycle: Cycle, commit: str) -> Step:
    revises = cycle["demand"]["revises"]
    files = list(instance.repository.changes(revises["commit"], cycle["executor"]["commit"]))
    step = ending("revised", cycles.title(cycle), {"revised": Revised(commit=commit, files=files)})
    return step._replace(line=f"added {commit[:7]} to {reviews.PREFIX}{revises['cycle']}")


def _for_review(instance: Instance, flight: Flight) -> Cycle:
    cycle = flight.cycle()
    cycle.pop("presented", None)
    review = Review(branch=reviews.PREFIX + cycle["id"])
    if instance.remote:
        review["remote"] = instance.remote.name
    output = ending("in_review", cycles.title(cycle), {"review": review}).output or {}
    return cycle | output | Cycle(finished=clock.stamp(), model_calls=flight.calls.read())


def _offered(record: Cycle) -> Step:
    review = record["review"]
    where = f"pushed to {review['remote']} as" if "remote" in review else "on the branch"
    # With the time that the branch has, so that both records belong in the same file.
    step = ending("in_review", record["reason"], {"review": review, "finished": record["finished"]})
    lines = [f"{where} {review['branch']}. `eeebot review` describes it."]
    if record["gate"]["result"] == "needs_person":
        reasons = summary.reasons(record["gate"])
        lines += (*(f"- {each}" for each in reasons), summary.how_to_decide(record["id"]))
    return step._replace(line=f"\n{'':10}".join(lines))


def _landed(instance: Instance, cycle: Cycle, merge: str) -> Step:
    step = ending(reviews.landed_outcome(cycle), cycles.title(cycle), {"merge": merge})
    remote = instance.remote
    is_pushed = (
        remote and remote.heads and instance.repository.is_ancestor(merge, instance.shared_tip())
    )
    pushed = f", and pushed to {remote.name}" if remote and is_pushed else ""
    return step._replace(line=f"merged into {instance.main} as {merge[:7]}{pushed}")


def _park(instance: Instance, flight: Flight, obstacle: str) -> Step:
    then = "records it as rejected" if flight.rejection() else "lands it, with no model call"
    flights.park(instance.private, flight)
    return Step(f"parked, since {obstacle}. A later cycle {then}.", None)
