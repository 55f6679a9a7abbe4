"""The outcome table: what each outcome does to the standing of its demand."""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta

from eeebot.base import clock
from eeebot.state.cycles import KEPT, as_attempt
from eeebot.state.records import Answer, Cycle, Demand, Question, Standing, Typed
from eeebot.state.store import Edit, Snapshot

FILE: Typed[dict[str, dict[str, Standing]]] = Typed("demand.yaml")
FIRST_REST = timedelta(minutes=15)
LONGEST_REST = timedelta(days=14)
KEPT_ATTEMPTS = 3
KEPT_ANSWERS = 5
MAX_STEPS = 5  # Of one demand, before a person is asked whether to go on.
MAX_WAITING = 3  # The default of `integrate.max_waiting`.
MAX_GONE = 40  # Every cycle reads and writes the whole file.

# These say nothing about the demand or about the loop's work on it.
NEUTRAL = ("unavailable", "interrupted")
_SUCCESSES = ("integrated", "reverted", "in_review", "candidate")


def read(state: Snapshot) -> dict[str, Standing]:
    return (state.read(FILE) or {"standings": {}})["standings"]


def write(edit: Edit, standings: Mapping[str, Standing]) -> None:
    edit.put(FILE, {"standings": standings})


def record(edit: Edit, cycle: Cycle) -> None:
    recorded, demand = read(edit), cycle["demand"]["id"]
    if standing := after(cycle, recorded.get(demand)):
        write(edit, recorded | {demand: standing})


def how_many_wait(standings: Mapping[str, Standing]) -> int:
    return sum(map(has_waiting_work, standings.values()))


def has_waiting_work(standing: Standing) -> bool:
    """Finished work, and not merely a question."""
    return standing["status"] == "waiting" and "question" not in standing


def mark_done(edit: Edit, demand: str) -> None:
    if demand in (recorded := read(edit)):
        write(edit, recorded | {demand: _opened(recorded[demand]) | {"status": "done"}})


def current(demand: Demand, recorded: Standing | None, now: datetime) -> Standing:
    """How a demand that its source reports stands at this moment."""
    if recorded is None:
        return Standing(
            title=demand["title"],
            status="open",
            failures=0,
            fingerprint=demand["fingerprint"],
            attempts=[],
        )
    is_back = recorded["status"] == "done" and demand["kind"] == "defect"
    has_news = recorded["fingerprint"] != demand["fingerprint"]
    if is_back or (has_news and not has_waiting_work(recorded)):
        # Not by `woken`: evidence that differs on every run must still earn ever longer rests.
        return _opened(recorded) | {
            "fingerprint": demand["fingerprint"],
            "cleared": clock.stamp(now),
        }
    is_rested = recorded["status"] == "resting" and recorded.get("rest_until", "") <= clock.stamp(
        now
    )
    return _opened(recorded) if is_rested else recorded


def woken(standing: Standing, now: datetime) -> Standing:
    """Open, with its failures forgiven and the first two dedup checks cleared."""
    awake = _opened(standing) | {"failures": 0, "cleared": clock.stamp(now)}
    awake.pop("steps", None)
    return awake


def answered(standing: Standing, text: str, now: datetime) -> Standing:
    answer = Answer(question=standing["question"]["text"], text=text)
    answers = [*standing.get("answers", []), answer]
    return woken(standing, now) | {"answers": answers[-KEPT_ANSWERS:]}


def after(cycle: Cycle, recorded: Standing | None) -> Standing | None:
    outcome = cycle["outcome"]
    if "revises" in cycle["demand"]:  # The record of the review keeps how that went.
        return recorded
    if outcome in NEUTRAL or ("reverts" in cycle["demand"] and outcome == "blocked"):
        return recorded
    before = current(cycle["demand"], recorded, clock.parse(cycle["started"]))
    # A cycle is heard of twice when its review is decided.
    own = [each["outcome"] for each in before["attempts"] if each["cycle"] == cycle["id"]]
    others = [each for each in before["attempts"] if each["cycle"] != cycle["id"]]
    attempts = [*others, as_attempt(cycle)][-KEPT_ATTEMPTS:]
    # Another host's cycle got further meanwhile, and our failure does not undo that.
    is_outrun = before["status"] in ("done", "waiting") and not own and outcome not in _SUCCESSES
    if outcome in own or is_outrun:
        return before | {"attempts": attempts}
    standing = _opened(before)
    standing["title"] = cycle["demand"]["title"]
    standing["attempts"] = attempts
    work = cycle.get("executor")
    if work and outcome == "integrated" and "remaining" in work:
        return _after_a_step(standing, cycle)
    if work and outcome == "declined" and "question" in work:
        return _asking(standing, cycle, work["question"])
    if outcome in ("integrated", "reverted"):
        standing.pop("remaining", None)
        standing.pop("steps", None)
    if outcome == "integrated" or (outcome == "rejected" and "reverts" in cycle["demand"]):
        # Work that lands only to be reverted, again and again, must earn ever longer rests.
        was_reverted = any(each["outcome"] == "reverted" for each in attempts)
        return standing | {"status": "done", "failures": standing["failures"] * was_reverted}
    if outcome == "reverted":
        standing["cleared"] = cycle["finished"]
    if outcome == "reverted" and not work:  # A person did it with Git, and told the loop nothing.
        if has_waiting_work(before) or cycle["demand"]["kind"] == "defect":
            return before | {"attempts": attempts}
        if cycle["demand"]["kind"] == "priority":
            question = f"{cycle['reason']}. Should it be done again, and how?"
            return _asking(standing, cycle, question)
    if outcome in ("in_review", "candidate"):
        return standing | {"status": "waiting"}
    return _resting(standing, cycle)


def after_a_miss(cycle: Cycle, recorded: Standing | None, defect: Demand) -> Standing:
    """Work landed and its defect is still there: the gate cannot see a held-out checker."""
    standing = current(cycle["demand"], recorded, clock.parse(cycle["started"]))
    attempt = as_attempt(cycle) | {"reason": f"{cycle['reason']}, but the defect is still there"}
    attempts = [*standing["attempts"], attempt][-KEPT_ATTEMPTS:]
    # What the work itself did to the evidence is no news.
    return _resting(standing | {"attempts": attempts, "fingerprint": defect["fingerprint"]}, cycle)


def _after_a_step(standing: Standing, cycle: Cycle) -> Standing:
    steps, remaining = standing.get("steps", 0) + 1, cycle["executor"]["remaining"]
    standing = woken(standing, clock.parse(cycle["finished"]))
    standing |= {"steps": steps, "remaining": remaining}
    if steps < MAX_STEPS:
        return standing
    question = f"{steps} steps have landed. Should it go on? What remains: {remaining}"
    return _asking(standing, cycle, question)


def _asking(standing: Standing, cycle: Cycle, text: str) -> Standing:
    question = Question(text=text, cycle=cycle["id"], since=cycle["finished"])
    return standing | {"status": "waiting", "question": question}


def _resting(standing: Standing, cycle: Cycle) -> Standing:
    rest = min(FIRST_REST * 4 ** min(standing["failures"], 10), LONGEST_REST)
    return standing | {
        "status": "resting",
        "failures": standing["failures"] + 1,
        "rest_until": clock.stamp(clock.parse(cycle["finished"]) + rest),
    }


def that_matter(
    standings: Mapping[str, Standing], live: Collection[str], now: datetime
) -> dict[str, Standing]:
    """Those whose demand still exists or waits, and for a while those of the latest attempts."""
    oldest = clock.stamp(now - KEPT)
    needed = {name for name, s in standings.items() if name in live or has_waiting_work(s)}
    others = (name for name in standings.keys() - needed if standings[name]["attempts"])
    tried = sorted((standings[name]["attempts"][-1]["finished"], name) for name in others)
    needed.update(name for when, name in tried[-MAX_GONE:] if when >= oldest)
    return {name: standing for name, standing in standings.items() if name in needed}


def _opened(standing: Standing) -> Standing:
    opened = standing | {"status": "open"}
    opened.pop("rest_until", None)
    opened.pop("held", None)
    opened.pop("question", None)
    return opened
