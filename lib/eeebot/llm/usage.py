"""What a server says that it read and wrote, and whether that can be all that it was sent."""

from collections.abc import Mapping
from typing import Any

from eeebot.base.text import one_line
from eeebot.llm import calls
from eeebot.llm.calls import ModelCall

CHARACTERS_PER_TOKEN = 3  # On the low side, so that an estimate errs towards the budget.
_SMALLEST_CONTEXT = 1000
_CLEAR_GROWTH_BYTES = 3000


def note(call: ModelCall, body: Any, request_bytes: int, reply_characters: int) -> None:
    usage = _part(body, "usage")
    prompt = call["prompt_tokens"] = _count(usage.get("prompt_tokens"))
    completion = call["completion_tokens"] = _count(usage.get("completion_tokens"))
    cached = _cached(usage)
    if prompt and cached is not None:
        call["cached_tokens"] = min(cached, prompt)
    total = _count(usage.get("total_tokens")) or 0
    if prompt and completion is not None and total > prompt + completion:
        call["thinking_tokens"] = total - prompt - completion  # As Gemini and xAI count.
    # No request has zero tokens: that is a server's way of not saying.
    uncounted = request_bytes * (not prompt) + reply_characters * (completion is None)
    if uncounted:
        call["estimated_tokens"] = uncounted // CHARACTERS_PER_TOKEN
    served = body.get("model") if isinstance(body, dict) else None
    if isinstance(served, str) and served:
        call["served"] = one_line(served)
        if calls.is_fallback(call["requested"], served):
            call["fallback"] = True


class TruncationWatch:
    """Notices a server that cuts requests to fit its context without a word, as Ollama does."""

    def __init__(self) -> None:
        self._last: tuple[int, int] | None = None

    def is_cut(self, sent_bytes: int, prompt_tokens: int | None) -> bool:
        if not prompt_tokens or prompt_tokens < _SMALLEST_CONTEXT:
            return False
        bytes_before, tokens_before = self._last or (sent_bytes, 0)
        self._last = sent_bytes, prompt_tokens
        has_grown = sent_bytes > bytes_before + _CLEAR_GROWTH_BYTES
        is_power_of_two = prompt_tokens.bit_count() == 1
        most_bytes_per_token = 5 if is_power_of_two else 10
        is_too_few = prompt_tokens * most_bytes_per_token < sent_bytes
        return is_too_few or (has_grown and prompt_tokens <= tokens_before)


def _cached(usage: Mapping[str, Any]) -> int | None:
    """By OpenAI's name for it, DeepSeek's and Kimi's."""
    said = (
        _part(usage, "prompt_tokens_details").get("cached_tokens"),
        usage.get("prompt_cache_hit_tokens"),
        usage.get("cached_tokens"),
    )
    return next((each for each in map(_count, said) if each is not None), None)


def _part(whole: Any, key: str) -> dict[str, Any]:
    part = whole.get(key) if isinstance(whole, dict) else None
    return part if isinstance(part, dict) else {}


def _count(value: object) -> int | None:
    return value if type(value) is int and 0 <= value < 10**9 else None
