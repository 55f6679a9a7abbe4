"""Puts a streamed chat completion together again, into the body that a plain answer would have."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

_EVENT_FIELD = re.compile(r"(data|event|id|retry|error)?:")
_TEXTS = ("content", "reasoning_content", "reasoning")
_BLOCKS = ("reasoning_details", "thinking_blocks")
_DONE = object()


class BrokenStreamError(OSError):
    """The stream ended early, or held something that is no event. Nothing of it may be used."""


class Receiver:
    """Reads server-sent events or plain JSON, whichever the server chose, whatever it calls it."""

    def __init__(self) -> None:
        self.is_stream = False
        self.characters = 0  # Of what the model wrote, without the events around it.
        self._body: dict[str, Any] = {}
        self._message: dict[str, Any] = {}
        self._calls: list[dict[str, Any]] = []
        self._finish_reason: str | None = None

    def read(self, pieces: Iterable[bytes]) -> Any:
        """The parsed body, or its text if it is not JSON."""
        lines = _lines(pieces)
        first = next((line for line in lines if line.strip()), "")
        self.is_stream = bool(_EVENT_FIELD.match(first))
        if self.is_stream:
            return self._assembled(_events(chain([first], lines)))
        text = "\n".join([first, *lines])
        self.characters = len(text)
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            return text

    def _assembled(self, events: Iterable[Any]) -> Any:
        for event in events:
            if event is _DONE:
                break
            try:
                if error := _error_in(event):
                    return self._body | {"error": error}
                self._take(event)
            except (AttributeError, KeyError, TypeError):
                raise BrokenStreamError("the stream holds an event of no known shape") from None
        else:
            if not self._finish_reason:
                raise BrokenStreamError("the stream broke off")
        if not (self._message or self._calls or self._finish_reason):
            return self._body
        message = self._message | {"tool_calls": self._calls}
        return self._body | {
            "choices": [{"message": message, "finish_reason": self._finish_reason}]
        }

    def _take(self, chunk: dict[str, Any]) -> None:
        choice = (chunk.get("choices") or [{}])[0]
        groq = chunk.get("x_groq") or {}
        usage = chunk.get("usage") or choice.get("usage") or groq.get("usage")
        self._body |= _filled({"model": chunk.get("model"), "usage": usage})
        self._finish_reason = choice.get("finish_reason") or self._finish_reason
        delta = choice.get("delta") or choice.get("message") or {}
        for key in _TEXTS:
            if delta.get(key) is not None:
                self._extend(self._message, key, _text_of(delta[key]))
        for key in _BLOCKS:
            for block in delta.get(key) or []:
                _add_block(self._message.setdefault(key, []), block)
        self._message |= _filled({"extra_content": delta.get("extra_content")})
        for piece in delta.get("tool_calls") or []:
            self._add_to_call(piece)

    def _add_to_call(self, piece: dict[str, Any]) -> None:
        function = piece.get("function") or {}
        call = self._call_for(piece, function.get("name"))
        call |= _filled(piece | {"function": None, "id": call.get("id") or piece.get("id")})
        call["function"] |= _filled({"name": function.get("name")})
        arguments = function.get("arguments") or ""
        written = arguments if isinstance(arguments, str) else json.dumps(arguments)
        self._extend(call["function"], "arguments", written)

    def _call_for(self, piece: dict[str, Any], name: str | None) -> dict[str, Any]:
        """Gemini sends no index, and Ollama has given every call the index 0."""
        index = piece.get("index")
        known = [call for call in self._calls if index in (None, call.get("index"))]
        if known and not (name and _is_another(known[-1], piece)):
            return known[-1]
        self._calls.append({"index": index, "function": {}})
        return self._calls[-1]

    def _extend(self, holder: dict[str, Any], key: str, text: str) -> None:
        self.characters += len(text)
        holder[key] = holder.get(key, "") + text


def _lines(pieces: Iterable[bytes]) -> Iterator[str]:
    decoder = codecs.getincrementaldecoder("utf-8-sig")(errors="replace")
    unended: list[str] = []
    for piece in pieces:
        # Not `splitlines`, which also splits at characters that JSON leaves as they are.
        *ended, rest = re.split(r"[\r\n]", decoder.decode(piece))
        for line in ended:
            yield "".join([*unended, line])
            unended = []
        unended.append(rest)
    yield "".join(unended)


def _events(lines: Iterable[str]) -> Iterator[Any]:
    """An event ends where its JSON does, since not every server leaves a blank line."""
    data = kind = ""
    for line in lines:
        field, _, value = line.partition(":")
        if field == "event":
            kind = value.strip()
        if field not in ("data", "error"):
            continue
        data = (data + value).strip()
        if data == "[DONE]":
            yield _DONE
        try:
            event = json.loads(data)
        except (ValueError, RecursionError):
            if kind == "ping":  # Its data need not be JSON: sse-starlette's is the time.
                data = kind = ""
            if kind != "error":
                continue
            event = data
        yield {"error": _error_in(event) or event} if "error" in (kind, field) else event
        data = kind = ""
    if data:
        raise BrokenStreamError("the stream broke off")


def _error_in(event: Any) -> Any:
    if not isinstance(event, dict):
        return None
    if event.get("object") == "error":
        return event
    return event.get("error") or (event.get("choices") or [{}])[0].get("error")


def _is_another(call: dict[str, Any], piece: dict[str, Any]) -> bool:
    """For a piece that names a tool. Some servers repeat the name, or the id, in every piece."""
    if "name" not in call["function"]:
        return False
    if piece.get("id") and call.get("id") and piece["id"] != call["id"]:
        return True
    try:
        json.loads(call["function"]["arguments"])
    except (ValueError, RecursionError):
        return False
    return bool(piece["function"].get("arguments"))


def _add_block(blocks: list[dict[str, Any]], block: dict[str, Any]) -> None:
    """A block of reasoning comes in pieces, and its signature holds only for the whole."""
    last = blocks[-1] if blocks else {}
    is_same = all(last.get(key) == block.get(key) for key in ("type", "index"))
    if not (last and is_same) or last.get("signature") or "data" in block:
        blocks.append(dict(block))
        return
    texts = (key for key in ("text", "summary", "thinking") if block.get(key))
    last |= _filled(block) | {key: (last.get(key) or "") + block[key] for key in texts}


def _text_of(content: Any) -> str:
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return str(content)


def _filled(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value}
