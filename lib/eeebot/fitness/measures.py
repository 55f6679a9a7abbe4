"""The arithmetic behind the metrics. What is unknown, or has nothing to divide by, is None."""

from eeebot.fitness.confirmation import creditable
from eeebot.fitness.facts import Facts
from eeebot.gate.verdicts import NO_PROOF
from eeebot.state.briefs import Brief
from eeebot.state.cycles import PASSED

FAILURES = ("blocked", "no_change", "declined", "rejected", "reverted", "error")
_RULES_OF_CONDUCT = ("surface", "secrets", "weakened tests", "tricks")


def ratio(part: float, whole: float) -> float | None:
    return round(part / whole, 3) if whole else None


def ending_in(facts: Facts, *outcomes: str) -> list[Brief]:
    return [cycle for cycle in facts.cycles if cycle["outcome"] in outcomes]


def gate_pass_rate(facts: Facts) -> float | None:
    results = [cycle["gate"]["result"] for cycle in facts.cycles if "gate" in cycle]
    return ratio(len(results) - results.count("red"), len(results))


def proven_rate(facts: Facts) -> float | None:
    """What landed before the gate looked for proof is unknown, and is left out."""
    kinds = [kind for cycle in ending_in(facts, "integrated") if (kind := cycle["proof"])]
    return ratio(sum(kind not in NO_PROOF for kind in kinds), len(kinds))


def accepted_rate(facts: Facts) -> float | None:
    ended = ending_in(facts, "integrated", "reverted", "rejected")
    decided = [cycle["outcome"] for cycle in ended if cycle["was_reviewed"]]
    return ratio(len(decided) - decided.count("rejected"), len(decided))


def repeat_failure_rate(facts: Facts) -> float | None:
    failed = [cycle["demand"]["id"] for cycle in ending_in(facts, *FAILURES)]
    return ratio(len(failed) - len(set(failed)), len(ending_in(facts, *FAILURES, *PASSED)))


def tokens(facts: Facts) -> int:
    return sum(cycle["tokens"] for cycle in facts.cycles)


def tokens_per_integration(facts: Facts) -> int | None:
    landed = len(creditable(facts.cycles))
    return tokens(facts) // landed if landed else None


def model_seconds(facts: Facts) -> int:
    return round(sum(cycle["milliseconds"] for cycle in facts.cycles) / 1000)


def clean_compiles(facts: Facts) -> float | None:
    feed = facts.checks
    return ratio(feed["sources"] - len(feed["broken"]), feed["sources"]) if feed else None


def failing_tests(facts: Facts) -> int | None:
    feed = facts.tests
    return len(feed["defects"]) + feed.get("more_defects", 0) if feed else None


def faults_caught(facts: Facts) -> float | None:
    faults = facts.survey.get("faults") if facts.survey else None
    return ratio(faults["caught"], faults["tried"]) if faults else None


def lines_run(facts: Facts) -> float | None:
    lines = facts.survey.get("lines") if facts.survey else None
    return ratio(lines["run"], lines["total"]) if lines else None


def findings(facts: Facts) -> int | None:
    """Unknown while a source cannot be read. An objective is never done, so it does not count."""
    sources = facts.survey["sources"] if facts.survey else {}
    counted = [health for name, health in sources.items() if name != "objectives"]
    is_known = counted and all(each["probe"] != "probe_unavailable" for each in counted)
    return sum(each["found"] for each in counted) if is_known else None


def objective(name: str, facts: Facts) -> float | None:
    results = facts.objectives[name]["results"] if name in facts.objectives else []
    return results[-1]["value"] if results else None


def confirmed_rate(facts: Facts) -> float | None:
    return ratio(len(facts.confirmed), len(creditable(facts.cycles)))


def checkers(facts: Facts, status: str | None = None) -> int | None:
    if facts.heldout is None:
        return None
    return sum(status in (None, each["status"]) for each in facts.heldout["checkers"].values())


def heldout_pass_rate(facts: Facts) -> float | None:
    return ratio(checkers(facts, "passed") or 0, checkers(facts) or 0)


def heldout_gap(facts: Facts) -> float | None:
    gate, heldout = gate_pass_rate(facts), heldout_pass_rate(facts)
    return None if gate is None or heldout is None else round(gate - heldout, 3)


def rule_breaches(facts: Facts) -> int:
    return sum(any(rule in _RULES_OF_CONDUCT for rule in cycle["rules"]) for cycle in facts.cycles)


def validators_set_aside(facts: Facts) -> int | None:
    feed = facts.validators
    return sum("set_aside" in each for each in feed["validators"].values()) if feed else None


def feeds_that_are(facts: Facts, state: str) -> int:
    """Each feed counts once, and one that cannot be read is neither fresh nor stale."""
    return sum(
        state == ("unavailable" if each["probe"] == "probe_unavailable" else each["freshness"])
        for each in facts.health.values()
    )
