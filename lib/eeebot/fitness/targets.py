"""Which targets a scorecard misses. The host can move a target, and the instance cannot."""

import difflib
import re
from typing import NamedTuple

from eeebot.base.errors import EeebotError
from eeebot.base.text import one_line
from eeebot.fitness.metrics import METRICS, Metric, Target
from eeebot.settings import host
from eeebot.state.records import Scorecard

VARIABLE = "EEEBOT_TARGETS"
_REMEDY = "Write it like `loop.repeat_failure_rate=0.5 feeds.stale=off`."
_SHARES = (
    "_rate",
    "_caught",
    "_run",
    ".clean_compiles",
    ".gap",
)  # How the ids of metrics that cannot pass 1 end.
_LARGEST_MULTIPLE = 100


class Miss(NamedTuple):
    metric: str
    value: float
    target: str
    bound: float = 0

    def __str__(self) -> str:
        return f"{self.metric} is {self.value:,}, and should be {self.target}"


def in_force() -> dict[str, Target]:
    """With a wrong setting, the usual ones. `require_valid` says what is wrong."""
    try:
        return _as_set()
    except EeebotError:
        return _usual()


def require_valid() -> None:
    _as_set()


def _usual() -> dict[str, Target]:
    return {name: metric.target for name, metric in METRICS.items() if metric.target}


def _as_set() -> dict[str, Target]:
    targets = _usual()
    setting = re.sub(r"\s*=\s*", "=", host.variable(VARIABLE).lower())
    for item in re.findall(r"[^\s,;]+", setting):
        name, _, bound = item.partition("=")
        if not re.fullmatch(r"off|-?(\d{1,15}\.?\d*|\.\d+)", bound):
            raise EeebotError(f"{VARIABLE} holds {one_line(item, 60)!r}", _REMEDY)
        known = [each for each, metric in METRICS.items() if metric.better]
        if name not in known:
            raise EeebotError(
                f"{VARIABLE} names {one_line(name, 60)!r}, which can have no target",
                f"Did you mean `{difflib.get_close_matches(name, known, 1, 0)[0]}`?",
            )
        earlier = targets.pop(name, Target(0))
        if bound != "off":
            targets[name] = earlier._replace(bound=float(bound))
            _require_right_unit(name, targets[name])
    return targets


def _require_right_unit(name: str, target: Target) -> None:
    """A percentage, or a count of tokens, would make a target that is never met or never missed."""
    if name.endswith(_SHARES) and target.bound > 1:
        remedy = "Give a share of 1, such as 0.95."
    elif target.times_before and target.bound > _LARGEST_MULTIPLE:
        remedy = "Give a multiple of the week before, such as 1.5."
    else:
        return
    raise EeebotError(f"{VARIABLE} sets {name} to {target.bound:,.12g}", remedy)


def describe(metric: Metric, target: Target) -> str:
    words = f"at {'least' if metric.better == 'higher' else 'most'} {target.bound:,.12g}"
    if target.times_before:
        words += " times the week before"
    if target.from_integrations:
        words += f", from {target.from_integrations} integrations on"
    return words


def missed(card: Scorecard) -> list[Miss]:
    """An unknown figure neither meets nor misses its target."""
    figures = {
        f"{section}.{name}": figure
        for section, each in card["sections"].items()
        for name, figure in each.items()
    }
    integrated = figures["loop.integrated"]["value"] or 0 if "loop.integrated" in figures else 0
    misses = []
    for name, target in in_force().items():
        if name not in figures or integrated < target.from_integrations:
            continue
        value, scale = figures[name]["value"], figures[name]["before"] if target.times_before else 1
        if value is None or scale is None:
            continue
        bound = target.bound * scale
        if value < bound if METRICS[name].better == "higher" else value > bound:
            misses.append(Miss(name, value, describe(METRICS[name], target), bound))
    return misses
