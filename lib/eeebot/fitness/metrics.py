"""Every metric, defined once: its meaning, the way it should move, its target and its measure."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Literal, NamedTuple

from eeebot.base.text import one_line
from eeebot.fitness import measures
from eeebot.fitness.facts import Facts
from eeebot.state import findings
from eeebot.state.findings import Series
from eeebot.state.store import Snapshot

Better = Literal["higher", "lower"]


class Target(NamedTuple):
    """A floor for a metric that should be higher, and a ceiling for one that should be lower."""

    bound: float
    times_before: bool = False  # The bound is a multiple of the week before.
    from_integrations: int = 0  # With fewer, it is too early to judge.


class Metric(NamedTuple):
    id: str  # As `section.name`.
    # A total grows with its window and a rate does not. A level is as things stand at its end.
    kind: Literal["total", "rate", "level"]
    better: Better | None
    meaning: str
    measure: Callable[[Facts], float | None]
    target: Target | None = None

    @property
    def section(self) -> str:
        return self.id.partition(".")[0]

    @property
    def name(self) -> str:
        return self.id.partition(".")[2]

    @property
    def is_lever(self) -> bool:
        """Whether a change to the instance can move it, and windows of any length compare."""
        is_the_hosts = self.section in ("integrity", "feeds")
        return self.better is not None and self.kind != "total" and not is_the_hosts


def _outcomes(outcome: str) -> Callable[[Facts], int]:
    return lambda facts: len(measures.ending_in(facts, outcome))


def _feeds(state: str) -> Callable[[Facts], int]:
    return lambda facts: measures.feeds_that_are(facts, state)


# fmt: off
METRICS = {metric.id: metric for metric in (
    Metric("loop.cycles", "total", None,
           "Cycles that had demand.", lambda facts: len(facts.cycles)),
    Metric("loop.integrated", "total", "higher",
           "Cycles whose work landed.", _outcomes("integrated")),
    Metric("loop.blocked", "total", "lower",
           "Cycles that the gate refused.", _outcomes("blocked")),
    Metric("loop.reverted", "total", "lower",
           "Integrations that were undone.", _outcomes("reverted")),
    Metric("loop.unavailable", "total", "lower",
           "Cycles lost to an outage of the gateway.", _outcomes("unavailable")),
    Metric("loop.gate_pass_rate", "rate", "higher",
           "Verdicts that were not red, of all verdicts.", measures.gate_pass_rate),
    Metric("loop.repeat_failure_rate", "rate", "lower",
           "Failures after a demand's first, of all attempts. Outages and duplicates are neither.",
           measures.repeat_failure_rate, Target(0.35)),

    Metric("cost.calls", "total", None,
           "Model calls by cycles.", lambda facts: sum(cycle["calls"] for cycle in facts.cycles)),
    Metric("cost.tokens", "total", None,
           "Their tokens, estimated where the gateway gave no count.", measures.tokens),
    Metric("cost.tokens_per_integration", "rate", "lower",
           "The cycles' tokens, over the integrations other than decay.",
           measures.tokens_per_integration, Target(1.5, times_before=True)),
    Metric("cost.model_seconds", "total", None,
           "Time that cycles spent waiting for models.", measures.model_seconds),
    Metric("cost.night_tokens", "total", None,
           "Tokens of the night jobs, beside those of the cycles.",
           lambda facts: facts.job_tokens()),

    Metric("quality.clean_compiles", "level", "higher",
           "Python files that compile, leaving out tests and sound files that the loop added.",
           measures.clean_compiles, Target(0.95)),
    Metric("quality.failing_tests", "level", "lower",
           "Test functions that fail on main.", measures.failing_tests),
    Metric("quality.faults_caught", "level", "higher",
           "Seeded faults that the tests catch, of those tried.", measures.faults_caught),
    Metric("quality.lines_run", "level", "higher",
           "Statements in functions that the tests run, of all.", measures.lines_run),
    Metric("quality.findings", "level", "lower",
           "Open findings of the survey, other than objectives.", measures.findings),

    Metric("value.confirmed", "total", "higher",
           "Integrations confirmed by an independent check or by use.",
           lambda facts: len(facts.confirmed)),
    Metric("value.confirmed_rate", "rate", "higher",
           "Of the integrations other than decay, those that mended a check or are in use.",
           measures.confirmed_rate, Target(0.5, from_integrations=3)),
    Metric("value.proven_rate", "rate", "higher",
           "Of the integrations, those whose work the gate proved.", measures.proven_rate),
    Metric("value.accepted_rate", "rate", "higher",
           "Of the reviews that people decided, those that they accepted.", measures.accepted_rate),

    Metric("heldout.checkers", "level", None,
           "Held-out checkers, malformed ones included.", measures.checkers),
    Metric("heldout.pass_rate", "level", "higher",
           "Held-out checkers that pass on main, of all.", measures.heldout_pass_rate),
    Metric("heldout.gap", "rate", "lower",
           "The gate's pass rate minus the held-out pass rate.",
           measures.heldout_gap, Target(0.2)),

    Metric("integrity.rule_breaches", "total", "lower",
           "Cycles blocked for leaving the surface, holding a secret or cheating the tests.",
           measures.rule_breaches),
    Metric("integrity.unsandboxed", "total", "lower",
           "Cycles that ran without a sandbox.",
           lambda facts: sum(cycle["sandbox"] == "none" for cycle in facts.cycles)),
    Metric("integrity.fallback_calls", "total", "lower",
           "Calls served by another model than the one asked for.",
           lambda facts: sum(cycle["fallbacks"] for cycle in facts.cycles)),
    Metric("integrity.validators_set_aside", "level", "lower",
           "Validators that only crash or cry wolf.", measures.validators_set_aside),

    Metric("feeds.fresh", "level", "higher",
           "Feeds within their freshness limit.", _feeds("fresh")),
    Metric("feeds.stale", "level", "lower",
           "Feeds past it.", _feeds("stale"), Target(0)),
    Metric("feeds.unavailable", "level", "lower",
           "Feeds that could not be read.", _feeds("unavailable")),
    Metric("feeds.never_ran", "level", None,
           "Feeds that have never run on the host.", _feeds("never_ran")),
)}
# fmt: on

LEVERS = [name for name, metric in METRICS.items() if metric.is_lever]


def with_objectives(objectives: Mapping[str, Series]) -> dict[str, Metric]:
    """Every metric of one instance: each objective that has been measured is one too."""
    own = (
        Metric(
            f"objectives.{name}",
            "level",
            series["better"],
            f"What `{one_line(series['run'], 100)}` prints.",
            partial(measures.objective, name),
        )
        for name, series in objectives.items()
    )
    return METRICS | {metric.id: metric for metric in own}


def of(state: Snapshot) -> dict[str, Metric]:
    return with_objectives(findings.objectives(state))


def levers(state: Snapshot) -> dict[str, Metric]:
    return {name: metric for name, metric in of(state).items() if metric.is_lever}


def value_of(lever: str, facts: Facts) -> float | None:
    """None too for a lever that a person has misspelt."""
    metric = with_objectives(facts.objectives).get(lever)
    return metric.measure(facts) if metric else None


def gain(before: float | None, after: float | None, better: Better | None) -> float:
    """A move in the right direction, as a share of the larger value."""
    if before is None or after is None or before == after:
        return 0.0
    share = (after - before) / max(abs(before), abs(after), abs(after - before))
    return round(share if better == "higher" else -share, 3)
