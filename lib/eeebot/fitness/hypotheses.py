"""Hypotheses: each names a lever, is tried by one integration, and is judged by measurement."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Literal, NamedTuple, NotRequired, TypedDict

from eeebot.base import clock
from eeebot.base.errors import EeebotError
from eeebot.base.text import clip, digest, keywords, one_line
from eeebot.fitness import facts, metrics
from eeebot.fitness.metrics import METRICS, gain, value_of
from eeebot.state import briefs
from eeebot.state.cycles import reverted_by
from eeebot.state.history import History
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle, Typed
from eeebot.state.store import Edit, Snapshot

STALE_AFTER = timedelta(days=14)
TRIAL = timedelta(days=3)
KEPT = timedelta(days=60)
MAX_OPEN = 20
MAX_SOURCES = 10
# A rate moves by chance. It needs this many cycles, and this much gain, to support anything.
MIN_CYCLES = 3
LEAST_GAIN = 0.05

Status = Literal["open", "running", "supported", "refuted", "inconclusive", "stale"]


class Idea(NamedTuple):
    title: str
    evidence: str
    provenance: Sequence[str]  # Ids of commits or cycles, and paths on main or in the state.
    lever: str
    origin: str


class Hypothesis(TypedDict):
    id: str
    status: Status
    title: str
    lever: str
    evidence: str
    provenance: list[str]
    origin: str
    raised: str
    cycle: NotRequired[str]
    landed: NotRequired[str]
    baseline: NotRequired[float | None]
    result: NotRequired[float | None]
    ended: NotRequired[str]
    reason: NotRequired[str]


def read(state: Snapshot) -> dict[str, Hypothesis]:
    """By path, oldest first."""
    paths = (f"hypotheses/{name}" for name in state.names("hypotheses") if name.endswith(".yaml"))
    found = ((path, state.read_known(Typed[Hypothesis](path))) for path in paths)
    return dict(sorted(found, key=lambda each: each[1]["raised"]))


def add(instance: Instance, edit: Edit, idea: Idea) -> Hypothesis:
    """Raise a hypothesis in the caller's commit. One that is unfit or known is an error."""
    title = one_line(idea.title, 200)
    if not keywords(title) or not idea.evidence.strip():
        raise EeebotError("a hypothesis needs a title and evidence", "Say what to do, and why.")
    levers = metrics.levers(edit)
    if idea.lever not in levers:
        raise EeebotError(
            f"{one_line(idea.lever, 60)!r} is no lever", f"Use one of: {', '.join(levers)}."
        )
    if not 0 < len(idea.provenance) <= MAX_SOURCES:
        raise EeebotError(f"a hypothesis needs 1 to {MAX_SOURCES} sources", "Name the best.")
    sources = [_resolved(instance, edit, source) for source in idea.provenance]
    name = f"hypothesis-{digest(keywords(title), idea.lever)}"
    known, now = read(edit.result()).values(), clock.now()
    if twin := next((each for each in known if each["id"] == name), None):
        raise EeebotError(f"{name} says that already, and is {twin['status']}", "Try another.")
    if sum(is_open(each, now) for each in known) >= MAX_OPEN:
        raise EeebotError(f"{MAX_OPEN} hypotheses are open already", "Let some end first.")
    hypothesis = Hypothesis(
        id=name,
        status="open",
        title=title,
        lever=idea.lever,
        evidence=clip(idea.evidence.strip(), 1900),
        provenance=sources,
        origin=one_line(idea.origin, 40),
        raised=clock.stamp(now),
    )
    edit.put(f"hypotheses/{name}.yaml", hypothesis)
    return hypothesis


def is_open(hypothesis: Hypothesis, now: datetime) -> bool:
    return hypothesis["status"] == "open" and hypothesis["raised"] > clock.stamp(now - STALE_AFTER)


def trial_ends(hypothesis: Hypothesis) -> datetime:
    return clock.parse(hypothesis.get("landed", hypothesis["raised"])) + TRIAL


def verdict(
    lever: str,
    baseline: float | None,
    result: float | None,
    cycles: int,
    known: Mapping[str, metrics.Metric] = METRICS,
) -> tuple[Status, str]:
    if baseline is None or result is None:
        return "inconclusive", f"{lever} had no value {'before' if baseline is None else 'after'}"
    is_rate = known[lever].kind == "rate"
    gained = gain(baseline, result, known[lever].better)
    move = f"{lever} went from {baseline:,} to {result:,}"
    if is_rate and cycles < MIN_CYCLES:
        return "inconclusive", f"{move}, but in fewer than {MIN_CYCLES} cycles"
    if is_rate and 0 < gained < LEAST_GAIN:
        return "inconclusive", f"{move}, which may be chance"
    return "supported" if gained > 0 else "refuted", move


def advance(
    instance: Instance, edit: Edit, history: Sequence[Cycle], before: facts.Facts, now: datetime
) -> Iterator[str]:
    """Move each one on, and say so. `before` is how things stood without this commit's work."""
    landed = {c["demand"]["id"]: c for c in history if c["outcome"] == "integrated"}
    undone = reverted_by(history)
    for path, old in read(edit).items():
        if "cycle" not in old and old["id"] in landed:
            new = old | {"status": "running", "cycle": landed[old["id"]]["id"]}
            new |= {"landed": clock.stamp(now), "baseline": value_of(old["lever"], before)}
            new.pop("ended", None)
            new.pop("reason", None)
        elif old["status"] != "refuted" and old.get("cycle") in undone:
            new = _ended(old, "refuted", f"{undone[old['cycle']]} reverted it", now)
        elif old["status"] == "running" and now >= trial_ends(old):
            new = _judged(History(instance), old, now)
        elif old["status"] == "open" and not is_open(old, now):
            new = _ended(old, "stale", f"nothing landed in {STALE_AFTER.days} days", now)
        else:
            continue
        edit.put(path, new)
        yield f"{new['id']} is {new['status']} ({one_line(new['title'], 50)})"


def drop_old(edit: Edit, now: datetime) -> None:
    for path, hypothesis in read(edit).items():
        if path not in edit.files and hypothesis.get("ended", "~") < clock.stamp(now - KEPT):
            edit.remove(path)


def _judged(history: History, hypothesis: Hypothesis, now: datetime) -> Hypothesis:
    """On the trial's own days, however late the judging comes."""
    end, lever = trial_ends(hypothesis), hypothesis["lever"]
    during = map(briefs.of, history.since(end - TRIAL))
    trial = facts.gather(history.at(end), during, end - TRIAL, end)
    result = value_of(lever, trial)
    known = metrics.with_objectives(trial.objectives)
    status, reason = verdict(lever, hypothesis.get("baseline"), result, len(trial.cycles), known)
    return _ended(hypothesis, status, reason, now) | {"result": result}


def _ended(hypothesis: Hypothesis, status: Status, reason: str, now: datetime) -> Hypothesis:
    return hypothesis | {"status": status, "reason": reason, "ended": clock.stamp(now)}


def _resolved(instance: Instance, state: Snapshot, source: str) -> str:
    """A file is pinned to a commit, so that it can be found after it has changed."""
    repository, source = instance.repository, one_line(source, 300)
    if source.startswith("cycle-") and "." not in source:
        return History(instance).find(source)["id"]
    if re.fullmatch(r"[0-9a-f]{40}", source) and repository.has(source):
        return source
    path = source.removeprefix("./").removeprefix("eeebot-state/")
    for commit in (instance.tip(), state.commit):
        if path.strip("/") and (entry := repository.entry(commit, path)) and entry.is_file:
            return f"{commit}:{path}"
    raise EeebotError(
        f"the source {source!r} does not exist",
        "Name a committed file, a cycle, or a commit by its full id.",
    )
