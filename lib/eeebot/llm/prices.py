"""What model calls cost in money, and the day's limit on it. With no price, a cost is unknown."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from eeebot.base import clock
from eeebot.base.files import read_json, write_json
from eeebot.llm.calls import ModelCall
from eeebot.settings.instance import Settings
from eeebot.settings.spending import Price

_PER = 1_000_000


def cost(calls: Iterable[ModelCall], prices: Mapping[str, Price]) -> float | None:
    """None if any tokens went to a model that has no price."""
    total = 0.0
    for call in calls:
        model = call["served"] if call.get("fallback") else call["requested"]
        if price := prices.get(model or ""):
            total += _at(price, call)
        elif call["prompt_tokens"] or call["completion_tokens"] or call.get("estimated_tokens"):
            return None
    return total


def in_words(amount: float | None) -> str:
    """In the currency of `prices`, whichever that is."""
    if amount is None:
        return "unknown"
    if 0 < amount < 0.0001:
        return "under 0.0001"
    return f"{amount:.4f}" if 0 < amount < 0.1 else f"{amount:,.2f}"


def charge(private: Path, call: ModelCall, spender: str, prices: Mapping[str, Price]) -> None:
    """A stand-in that has no price counts against the limit as the model that was asked for."""
    price = prices.get(call["served"] or "") or prices.get(call["requested"])
    if price:
        file = _ledger(private) / f"{spender}.cost"
        write_json(file, (read_json(file, float) or 0.0) + _at(price, call))


def spent_today(private: Path) -> float:
    return sum(read_json(file, float) or 0.0 for file in _ledger(private).glob("*.cost"))


def is_spent(private: Path, settings: Settings) -> bool:
    limit = settings["budget"].get("cost_per_day")
    return limit is not None and spent_today(private) >= limit


def _at(price: Price, call: ModelCall) -> float:
    prompt = call["prompt_tokens"] or 0
    cached = min(call.get("cached_tokens", 0), prompt)
    fresh = prompt - cached + call.get("estimated_tokens", 0)
    paid = fresh * price["input"] + cached * price.get("cached", price["input"])
    written = (call["completion_tokens"] or 0) + call.get("thinking_tokens", 0)
    return (paid + written * price["output"]) / _PER


def _ledger(private: Path) -> Path:
    return private / "spent" / clock.stamp()[:10]
