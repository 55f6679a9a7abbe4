"""The rules of the knowledge base: what earns a lesson its place, and what loses it."""

from collections.abc import Iterable, Mapping, Sequence

from eeebot.base.text import count
from eeebot.state import lessons
from eeebot.state.cycles import PASSED, undoes
from eeebot.state.lessons import Evidence, Lesson, Tally, Use
from eeebot.state.records import Cycle

MAX_ACTIVE = 40
MAX_RETIRED = 40
MAX_EVIDENCE = 6
TRIAL_CYCLES = 6
KEPT_USES = 20

_FAILED = ("blocked", "no_change", "rejected", "reverted")  # The rest say nothing of a lesson.


def is_enough(evidence: Iterable[Evidence]) -> bool:
    """A cycle has one day, so two days are two cycles as well."""
    return len({each["day"] for each in evidence}) >= 2


def with_evidence(lesson: Lesson, more: Sequence[Evidence]) -> Lesson:
    """One piece from each cycle: the first, and the latest few."""
    by_cycle = {each["cycle"]: each for each in [*more, *lesson.get("evidence", [])]}
    first, *rest = sorted(by_cycle.values(), key=lambda each: (each["day"], each["cycle"]))
    return lesson | {"evidence": [first, *rest[1 - MAX_EVIDENCE :]]}


def baseline(lesson: Lesson, earlier: Iterable[Cycle]) -> Tally:
    """How the cycles went that would have been given this lesson, had it been known."""
    alike = (c for c in earlier if lessons.about({"": lesson}, lessons.subject_of(c["demand"])))
    return tally(_use(cycle) for cycle in alike if "executor" in cycle)


def with_uses(name: str, lesson: Lesson, recent: Iterable[Cycle]) -> Lesson:
    """A cycle that is known already may have a new outcome, from its review."""
    uses = {each["cycle"]: each for each in lesson.get("given", [])}
    for cycle in recent:
        if "executor" in cycle and name in cycle["executor"].get("given", {}).get("lessons", []):
            uses[cycle["id"]] = _use(cycle)
        undone = undoes(cycle) or ""
        if cycle["outcome"] == "reverted" and undone in uses:
            uses[undone] = uses[undone] | {"outcome": "reverted"}
    latest = sorted(uses.values(), key=lambda each: (each["finished"], each["cycle"]))[-KEPT_USES:]
    return lesson | {"given": latest} if latest else lesson


def tally(uses: Iterable[Use]) -> Tally:
    decided = [each for each in uses if each["outcome"] in (*PASSED, *_FAILED)]
    return Tally(
        cycles=len(decided),
        passed=sum(each["outcome"] in PASSED for each in decided),
        steps=sum(each["steps"] for each in decided),
    )


def why_useless(lesson: Lesson) -> str | None:
    """It helps if cycles pass more often with it, or as often in fewer steps."""
    given, before = tally(lesson.get("given", [])), lesson.get("baseline")
    if given["cycles"] < TRIAL_CYCLES:
        return None
    if not before or not before["cycles"]:
        return None if given["passed"] else f"with it {_told(given)}"
    if given["passed"] and _merit(given) > _merit(before):
        return None
    return f"with it {_told(given)}; before it {_told(before)}"


def retired(lesson: Lesson, reason: str) -> Lesson:
    return lesson | {"status": "retired", "reason": reason}


def within_bounds(known: Mapping[str, Lesson]) -> dict[str, Lesson]:
    """What has gone longest without use makes way. A person's own lessons never do."""
    learnt = sorted((n for n in known if "learnt" in known[n]), key=lambda n: _last_seen(known[n]))
    active = lessons.active(known)
    surplus = [name for name in learnt if name in active][: max(len(active) - MAX_ACTIVE, 0)]
    forgotten = [name for name in learnt if name not in active][:-MAX_RETIRED]
    return {name: each for name, each in known.items() if name not in (*surplus, *forgotten)}


def _use(cycle: Cycle) -> Use:
    steps = cycle["executor"]["steps"]
    return Use(cycle=cycle["id"], finished=cycle["finished"], outcome=cycle["outcome"], steps=steps)


def _merit(each: Tally) -> tuple[float, float]:
    return each["passed"] / each["cycles"], -each["steps"] / each["cycles"]


def _told(each: Tally) -> str:
    steps = each["steps"] / each["cycles"]
    return f"{each['passed']} of {count(each['cycles'], 'cycle')} passed, in {steps:.1f} steps each"


def _last_seen(lesson: Lesson) -> str:
    return max([lesson["learnt"], *(each["finished"] for each in lesson.get("given", []))])
