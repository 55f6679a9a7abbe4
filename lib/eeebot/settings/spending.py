"""The prices of models, and the rule that a limit on money needs them."""

from collections.abc import Mapping
from typing import Any, NotRequired, TypedDict

from eeebot.base.errors import EeebotError
from eeebot.base.text import one_line


class Price(TypedDict):
    input: float
    output: float
    cached: NotRequired[float]


def require_price(settings: Mapping[str, Any], model: str) -> None:
    if "cost_per_day" in settings.get("budget", {}) and model not in settings.get("prices", {}):
        name = one_line(model, 80)
        raise EeebotError(
            f"eeebot.yaml: budget.cost_per_day is set, but {name} has no price",
            f"Add `prices: {{{name}: {{input: 0.30, output: 1.20}}}}`, with what a million "
            "tokens cost. A free model's price is 0.",
        )


def require_prices(settings: Mapping[str, Any]) -> None:
    """For the models that the settings name. The host's own is checked when it is asked."""
    collectors = settings.get("heartbeat", {}).get("collectors", [])
    named = [*settings.get("models", {}).values(), *(each.get("model", "") for each in collectors)]
    for model in filter(None, map(str.strip, named)):
        require_price(settings, model)
