"""The record of each model call, and the ledgers that budgets are counted from."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NotRequired, TypedDict

from eeebot.base import clock
from eeebot.base.files import read_json, write_json
from eeebot.base.text import count

# What gateways add to a model's name without meaning another model.
_DECORATION = r"^.*/|([-:@](latest|free|\d{4}-\d\d-\d\d|\d{8}|\d{4})|\.gguf)$"
LARGER_CONTEXT = "Give it a larger context (Ollama: OLLAMA_CONTEXT_LENGTH; llama.cpp: --ctx-size)."


class ModelCall(TypedDict):
    role: str
    requested: str
    served: str | None
    fallback: NotRequired[bool]
    prompt_tokens: int | None
    completion_tokens: int | None
    cached_tokens: NotRequired[int]  # Of `prompt_tokens`. Absent where the server does not say.
    thinking_tokens: NotRequired[int]  # Billed as output, and left out of `completion_tokens`.
    truncated: NotRequired[bool]
    estimated_tokens: NotRequired[int]
    seconds: float
    error: NotRequired[str]


def tokens(calls: Iterable[ModelCall]) -> int:
    """What these calls count for against a budget."""
    return sum(
        (call["prompt_tokens"] or 0)
        + (call["completion_tokens"] or 0)
        + call.get("thinking_tokens", 0)
        + call.get("estimated_tokens", 0)
        for call in calls
    )


def in_words(calls: Collection[ModelCall]) -> str:
    """Such as `2 calls, 9,000 tokens (4,000 cached)`."""
    cached = sum(call.get("cached_tokens", 0) for call in calls)
    words = f"{count(len(calls), 'call')}, {count(tokens(calls), 'token')}"
    return f"{words} ({cached:,} cached)" if cached else words


def is_fallback(requested: str, served: str) -> bool:
    return re.sub(_DECORATION, "", requested.casefold()) != re.sub(
        _DECORATION, "", served.casefold()
    )


def fallbacks(calls: Iterable[ModelCall]) -> list[str]:
    swapped = (call for call in calls if call.get("fallback"))
    return sorted({f"{call['served']} served in place of {call['requested']}" for call in swapped})


def truncation(calls: Iterable[ModelCall]) -> str | None:
    """What to tell the operator, if a server seems to have dropped part of a request."""
    read = [call["prompt_tokens"] or 0 for call in calls if call.get("truncated")]
    if not read:
        return None
    return (
        f"the server seems to have cut the request to {max(read):,} tokens, which loses the task. "
        f"{LARGER_CONTEXT}"
    )


class CallLog:
    """The calls of one cycle or one run of a job."""

    def __init__(self, file: Path) -> None:
        self._file = file

    def read(self) -> list[ModelCall]:
        return read_json(self._file, list) or []

    def add(self, call: ModelCall) -> None:
        write_json(self._file, [*self.read(), call])


def spent_today(private: Path) -> int:
    return sum(read_json(file, int) for file in (private / "spent" / _today()).glob("*.json"))


def charge(private: Path, call: ModelCall, spender: str) -> None:
    # A file per spender, since other jobs and collectors may be spending at the same moment.
    file = private / "spent" / _today() / f"{spender}.json"
    write_json(file, (read_json(file, int) or 0) + tokens([call]))


def _today() -> str:
    return clock.stamp()[:10]
