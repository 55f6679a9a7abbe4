"""What follows a cycle or a job: measure main, then bring what depends on that up to date."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any

from eeebot.base import clock
from eeebot.checks import failing_tests, heldout, validators
from eeebot.fitness import artifacts, checks, facts, hypotheses, scorecard, targets, tech_tree
from eeebot.fitness.confirmation import creditable
from eeebot.fitness.metrics import value_of, with_objectives
from eeebot.git import messages
from eeebot.state import briefs, cycles, feeds, findings
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle, Investment, Scorecard
from eeebot.state.store import Edit, Snapshot

# The window slides even when nothing happens, and that alone is worth a commit only so often.
LONGEST_DRIFT = timedelta(days=2)

Found = dict[str, Any]  # Feeds, by their field in `Facts`.
Details = dict[str, str | None]  # The lines of a commit's body, by label.


def as_found(instance: Instance) -> Found:
    """Main before a cycle's work. The state never hears of a defect that was mended at once."""
    known = {
        "tests": failing_tests.latest(instance),
        "heldout": feeds.latest(instance, heldout.NAME),
    }
    return {field: feed for field, feed in known.items() if feed and feed["probe"] == "present"}


def observe(instance: Instance, closing: Sequence[Cycle] = (), again: bool = False) -> None:
    """The slow half, which takes no state lock. `again` repeats runs on an unchanged main."""
    history = [*briefs.since(instance.store.snapshot(), clock.now() - cycles.KEPT), *closing]
    heldout.refresh(instance, again)
    validators.recheck(instance)
    artifacts.refresh(instance, history)
    checks.refresh(instance, history, rerun=not closing)


def settle(
    instance: Instance,
    edit: Edit,
    closing: Sequence[Cycle] = (),
    found: Found | None = None,
    on_request: bool = False,
) -> list[str]:
    """Add what was observed and the `closing` cycles to a commit, and return the news in it."""
    targets.require_valid()
    now = clock.now()
    failing_tests.publish(instance, edit)
    feeds.publish(instance.private, edit, now)
    state = edit.result()
    news = list(feeds.changes(feeds.health(edit), feeds.health(state)))
    news += _check_news(edit, state)

    history = [*briefs.since(state, now - cycles.KEPT), *map(briefs.of, closing)]
    whole = {cycle["id"]: cycle for cycle in closing}
    uncounted = creditable(c for c in history if "merge" in c and not c["has_direction"])
    landed = [whole.get(c["id"]) or state.read_known(cycles.path_of(c)) for c in uncounted]
    earlier = (cycle for cycle in history if cycle not in uncounted)
    before = facts.gather(edit, earlier, now - scorecard.WINDOW, now)._replace(**found or {})
    if landed:
        for cycle in landed:
            findings.credit(edit, cycle)
        state = edit.result()
        after = facts.gather(state, history, now - scorecard.WINDOW, now)
        news += _invest(edit, landed, before, after, now)
    for cycle in {each["id"]: each for each in (*closing, *landed)}.values():
        edit.put(cycles.path_of(cycle), cycle)
    news += hypotheses.advance(instance, edit, history, before, now)

    old, card = edit.read(scorecard.FILE), scorecard.compute(instance, state, now, history)
    news += _target_news(old, card)
    has_drifted = not old or old["at"] <= clock.stamp(now - LONGEST_DRIFT)
    if edit.files or news or has_drifted or on_request:
        edit.put(scorecard.FILE, card)
    if edit.files:
        hypotheses.drop_old(edit, now)
    return news


def commit(
    instance: Instance, job: str, summary: str, details: Callable[[Edit], Details] | None = None
) -> None:
    """End a job: one commit, if its feed or anything else has changed."""

    def change(edit: Edit) -> str:
        feeds.publish_record(instance.private, edit, job)
        news = settle(instance, edit)
        is_first_run = feeds.health(edit)[job]["freshness"] == "never_ran"
        if feeds.path_of(job) not in edit.files and not is_first_run:  # Its own result is no news.
            return messages.compose(subject(edit, news), {}, job=job)
        body = (details(edit) if details else {}) | {"Also:": "; ".join(news)}
        return messages.compose(f"{job}: {summary}", body, job=job)

    instance.store.update(change)


def subject(edit: Edit, news: Sequence[str]) -> str:
    """For a commit that holds only what `settle` did."""
    return f"scorecard: {'; '.join(news) or scorecard.headline_of(edit.result())}"


def _invest(
    edit: Edit, landed: Sequence[Cycle], before: facts.Facts, after: facts.Facts, now: datetime
) -> Iterator[str]:
    """Count each integration for the current direction, and note that in its record."""
    tree = tech_tree.read(edit)
    measurable = [
        lever for lever in with_objectives(after.objectives) if value_of(lever, after) is not None
    ]
    for cycle in landed:
        cycle["direction"] = None
        if direction := tech_tree.current(tree, now):
            name, lever = direction["name"], direction["lever"]
            old, new = value_of(lever, before), value_of(lever, after)
            cycle["direction"] = Investment(name=name, lever=lever, before=old, after=new)
            tree = tech_tree.credited(tree, direction, old, new, now)
            if any(d["name"] == name and "rest_until" in d for d in tree["directions"]):
                yield f"the direction {name} has reached a plateau"
            tree = tech_tree.with_next(tree, measurable, now)
        before = after  # Several that land at once share one move of the lever.
    edit.put(tech_tree.FILE, tree)


def _check_news(old: Snapshot, new: Snapshot) -> Iterator[str]:
    """Names the held-out checkers and validators that have turned red, and back."""

    def of_checkers(state: Snapshot) -> dict[str, str]:
        feed = feeds.present(state, heldout.NAME)
        return {name: each["status"] for name, each in feed["checkers"].items()} if feed else {}

    def of_validators(state: Snapshot) -> dict[str, str]:
        feed = feeds.present(state, validators.NAME)
        return {name: each["status"] for name, each in feed["validators"].items()} if feed else {}

    for statuses, red, green, noun in (
        (of_checkers, "failed", "passed", "the held-out check "),
        (of_validators, "findings", "clean", ""),
    ):
        before = statuses(old)
        for name, status in statuses(new).items():
            if status == red != before.get(name):
                yield f"{noun}{name} fails"
            elif (before.get(name), status) == (red, green):
                yield f"{noun}{name} passes again"


def _target_news(old: Scorecard | None, new: Scorecard) -> Iterator[str]:
    was = {miss.metric for miss in targets.missed(old)} if old else set()
    missed = {miss.metric for miss in targets.missed(new)}
    for metric in sorted((was ^ missed) - {"feeds.stale"}):  # The feed itself is named instead.
        yield f"{metric} {'misses' if metric in missed else 'no longer misses'} its target"
