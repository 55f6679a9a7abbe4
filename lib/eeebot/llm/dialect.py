"""What goes into a request, and how that changes when a server says that it wants it otherwise."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from eeebot.llm.replies import REASONING, Message

_UNWANTED = re.compile(
    r"unsupported|(not|n't|only) support|not (allowed|permitted|implemented|available)|cannot use"
    r"|unknown (field|param|name)|unrecogni|extra_forbidden|must be (verified|false)|disabled",
    re.IGNORECASE,
)
_REPLY_LIMIT = re.compile(r"max_tokens|max_completion|in the completion")
_WANTS_REASONING = re.compile(r"reasoning_content.{0,60}(passed back|missing)|issing .?reasoning_c")
# Not the setting `reasoning_effort`, and not the word in a sentence.
_REASONING_FIELD = re.compile(r"reasoning_(content|details)|thinking_blocks|[.'\"`]reasoning\b")


class Dialect:
    def __init__(self, model: str, reply_limit: int, extra: Mapping[str, Any]) -> None:
        """`extra` is the operator's and has the last word. Its None leaves a field out."""
        self._model = model
        self._extra = extra
        self._options: dict[str, Any] = {"stream": True, "stream_options": {"include_usage": True}}
        if "max_completion_tokens" not in extra:
            self._options["max_tokens"] = reply_limit
        self._on_each_turn: dict[str, str | None] = {}

    def request(self, messages: Sequence[Message], tools: Sequence[Message]) -> bytes:
        options = self._options | dict(self._extra)
        if not options.get("stream"):
            options["stream_options"] = None
        payload = {"model": self._model, "messages": list(map(self._turn, messages))}
        payload |= {"tools": list(tools)} if tools else {}
        payload |= {key: value for key, value in options.items() if value is not None}
        # Half a surrogate pair, which a model can write, makes strict servers refuse the history.
        return json.dumps(payload, ensure_ascii=False).encode(errors="replace")

    def adapt_streaming(self, refusal: str) -> bool:
        """Whether the next request will differ in what the server objected to."""
        if not (_UNWANTED.search(refusal) and re.search(r"\bstream", refusal, re.IGNORECASE)):
            return False
        return ("stream_options" in refusal and self._drop("stream_options")) or self._drop(
            "stream"
        )

    def adapt(self, refusal: str) -> bool:
        """The same, for the reply's limit and for the reasoning in earlier turns."""
        options, is_unwanted = self._options, _UNWANTED.search(refusal)
        if is_unwanted and "max_tokens" in refusal and "max_tokens" in options:
            options["max_completion_tokens"] = options["max_tokens"]
            return self._drop("max_tokens")
        if _REPLY_LIMIT.search(refusal):  # The model takes no limit, or none as large.
            return self._drop("max_tokens") or self._drop("max_completion_tokens")
        if self._on_each_turn:
            return False
        if _WANTS_REASONING.search(refusal):
            self._on_each_turn = {"reasoning_content": ""}
        elif is_unwanted and _REASONING_FIELD.search(refusal) and "reasoning" not in self._extra:
            self._on_each_turn = dict.fromkeys(REASONING)
        return bool(self._on_each_turn)

    def _drop(self, field: str) -> bool:
        return self._options.pop(field, None) is not None and field not in self._extra

    def _turn(self, message: Message) -> Message:
        if message["role"] != "assistant":
            return message
        unwanted = [key for key, value in self._on_each_turn.items() if value is None]
        whole = self._on_each_turn | message
        return {key: value for key, value in whole.items() if key not in unwanted}
