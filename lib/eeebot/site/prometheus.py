"""The status in Prometheus's text format. An unknown figure has no sample, and is never zero."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import get_args

from eeebot.audit.health import Health, health_of
from eeebot.audit.status import Status, status_of
from eeebot.base import clock
from eeebot.base.errors import EeebotError
from eeebot.fitness.metrics import METRICS
from eeebot.state.instance import Instance
from eeebot.state.records import Kind, Probe

_STANDINGS = ("open", "resting", "waiting")


def of(instance: Instance) -> str:
    try:
        return exposition(status_of(instance))
    except EeebotError:
        # Broken settings leave no status, and that is just when an alert must fire.
        if (health := health_of(instance))["state"] != "stopped":
            raise
        return _text(_of_health(health))


def exposition(status: Status) -> str:
    return _text(_families(status))


def _text(families: Iterable[Iterable[str]]) -> str:
    return "".join(f"{line}\n" for family in families for line in family)


def _of_health(health: Health) -> Iterator[Iterator[str]]:
    yield _gauge("healthy", "1 while no problem is known.", {"": not health["problems"]})
    yield _gauge("stopped", "1 while a problem stops all work.", {"": health["state"] == "stopped"})


def _families(status: Status) -> Iterator[Iterator[str]]:
    """No label's value comes from a record, so none needs escaping."""
    last, feeds = status["last_cycle"], status["fitness"]["feeds"]
    problems = {each["key"] for each in status["health"]["problems"]}
    for metric in METRICS.values():
        value = status["scorecard"]["sections"][metric.section][metric.name]["value"]
        window = "" if metric.kind == "level" else " Over 7 days."
        yield _gauge(metric.id.replace(".", "_"), metric.meaning + window, {"": value})
    yield from _of_health(status["health"])
    for name, meaning, value in (
        ("paused", "1 while the loop is paused.", bool(status["paused"])),
        ("cycle_open", "1 while a cycle is in flight.", bool(status["in_flight"])),
        ("gateway_down", "1 during an outage of the gateway.", "outage" in problems),
        ("reviews_waiting", "Cycles that wait for a review.", len(status["reviews"])),
        ("targets_missed", "Targets that are missed.", len(status["fitness"]["missed_targets"])),
        ("tokens_today", "Tokens spent on this UTC day.", status["tokens_today"]),
        ("tokens_per_day", "The budget for a day.", status["tokens_per_day"]),
        ("cost_today", "Money spent on this UTC day.", status["cost_today"]),
        ("cost_per_day", "The budget for a day, in money.", status["cost_per_day"]),
        ("questions_waiting", "Questions that wait for an answer.", len(status["questions"])),
        (
            "last_cycle_timestamp_seconds",
            "When the last cycle with demand ended.",
            clock.parse(last["finished"]).timestamp() if last else None,
        ),
    ):
        yield _gauge(name, meaning, {"": value})
    queued = Counter((each["kind"], each["status"]) for each in status["demand"])
    yield _gauge(
        "demand",
        "Demand that is not done.",
        {f'{{kind="{k}",status="{s}"}}': queued[k, s] for k in get_args(Kind) for s in _STANDINGS},
    )
    yield _gauge(
        "feed_probe",
        "1 for the probe state that a feed is in.",
        {
            f'{{feed="{name}",probe="{probe}"}}': health["probe"] == probe
            for name, health in feeds.items()
            for probe in get_args(Probe)
        },
    )


def _gauge(name: str, meaning: str, samples: Mapping[str, float | None]) -> Iterator[str]:
    yield f"# HELP eeebot_{name} {meaning}"
    yield f"# TYPE eeebot_{name} gauge"
    for labels, value in samples.items():
        if value is not None:
            yield f"eeebot_{name}{labels} {value:.15g}"
