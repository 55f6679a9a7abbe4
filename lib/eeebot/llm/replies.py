"""Reads a chat completion in any of the shapes that servers really send."""

import json
import re
import secrets
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

Message = dict[str, Any]

# Some providers refuse a history in which a turn lacks the reasoning that came with it. Each has
# its own name for that, and takes it back under the same one.
REASONING = ("reasoning_content", "reasoning", "reasoning_details", "thinking_blocks")
_ECHOED = (*REASONING, "extra_content")
_MARKUP_CALL = re.compile(r"<tool_call>(.*?)</tool_call>", re.DOTALL)
_MARKUP_FUNCTION = re.compile(r"\s*<function=(\w+)>(.*)</function>\s*", re.DOTALL)
_MARKUP_PARAMETER = re.compile(r"<parameter=(\w+)>\n?(.*?)\n?</parameter>", re.DOTALL)
_FENCE = re.compile(r"\A```(?:json)?\s*|\s*```\Z")

CUT_OFF = (
    "Your reply hit the output limit, so nothing was run. Think less, and take a smaller step."
)
BROKEN = (
    "Your tool call's arguments were not a valid JSON object, so nothing was run. "
    'Send the call again, with quotes inside strings escaped as \\".'
)
EMPTY = "Your reply was empty. Call one of the tools."


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: dict[str, Any]


class Reply(NamedTuple):
    message: Message  # As it goes back in the history.
    text: str = ""
    finish_reason: str | None = None
    problem: str | None = None  # If set, nothing may be run, and this is what to tell the model.
    may_be_truncated: bool = False  # The server seems to have read only part of the request.

    @property
    def calls(self) -> list[ToolCall]:
        return calls_in(self.message)


def calls_in(message: Message) -> list[ToolCall]:
    return [
        ToolCall(call["id"], call["function"]["name"], json.loads(call["function"]["arguments"]))
        for call in message.get("tool_calls", [])
    ]


def unusable(problem: str) -> Reply:
    return Reply(_message("", [], {}), problem=problem)


def read(body: Any, offered: Collection[str]) -> Reply | None:
    """The reply in a body, or None if there is none."""
    try:
        choice = body["choices"][0]
        sent, finish_reason = dict(choice["message"]), choice.get("finish_reason")
    except (KeyError, IndexError, TypeError, ValueError):
        return None
    if finish_reason == "error":
        return None
    text = _visible(sent.get("content"))
    raw_calls = sent.get("tool_calls")
    if not raw_calls:
        text, raw_calls = _calls_in_text(text, offered)
    problem = None
    try:
        calls = _normalised(raw_calls)
    except (KeyError, TypeError, ValueError, AttributeError, RecursionError):
        calls, problem = [], BROKEN
    if finish_reason == "length":  # A server may have closed the brackets of a cut-off call.
        calls, problem = [], CUT_OFF
    if not (text or calls or problem):
        problem = EMPTY
    return Reply(_message(text, calls, sent), text, finish_reason, problem)


def _message(text: str, calls: list[Message], sent: Mapping[str, Any]) -> Message:
    echoed = {key: sent[key] for key in _ECHOED if sent.get(key)}
    if sent.get("reasoning_content") == "":  # DeepSeek wants even that back.
        echoed["reasoning_content"] = ""
    if not calls:
        return {"role": "assistant", "content": text or "(no usable reply)", **echoed}
    return {"role": "assistant", "content": text, "tool_calls": calls, **echoed}


def _visible(content: Any) -> str:
    if isinstance(content, list):
        parts = (part for part in content if isinstance(part, dict) and part.get("type") == "text")
        content = "".join(str(part.get("text", "")) for part in parts)
    if not isinstance(content, str):
        return ""
    # Some templates open the thinking themselves, so only its end shows.
    return content.split("</think>", 1)[-1].split("<think>", 1)[0].strip()


def _normalised(raw_calls: Any) -> list[Message]:
    calls: list[Message] = []
    for raw in raw_calls:
        name, arguments = raw["function"]["name"], raw["function"].get("arguments") or {}
        if isinstance(arguments, str):
            arguments = json.loads(arguments, strict=False)
        if not isinstance(arguments, dict) or not isinstance(name, str):
            raise TypeError
        given = raw.get("id")
        is_usable = given and isinstance(given, str) and all(given != c["id"] for c in calls)
        calls.append(
            {
                # Nine letters and digits is the one form that every provider accepts.
                "id": given if is_usable else secrets.token_hex(5)[:9],
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)},
                **{key: raw[key] for key in _ECHOED if raw.get(key)},
            }
        )
    return calls


def _calls_in_text(text: str, offered: Collection[str]) -> tuple[str, list[Message]]:
    """Recover the calls that a server failed to lift out of the model's text."""
    if whole := _written_call(_FENCE.sub("", text), offered):
        return "", [whole]
    found = [_written_call(block, offered) for block in _MARKUP_CALL.findall(text)]
    calls = [call for call in found if call]
    return (_MARKUP_CALL.sub("", text).strip(), calls) if calls else (text, [])


def _written_call(text: str, offered: Collection[str]) -> Message | None:
    if markup := _MARKUP_FUNCTION.fullmatch(text):
        name, arguments = markup[1], dict(_MARKUP_PARAMETER.findall(markup[2]))
    else:
        try:
            written = json.loads(text, strict=False)
            name, arguments = written["name"], written.get("arguments", written.get("parameters"))
        except (KeyError, TypeError, ValueError, RecursionError):
            return None
    is_call = isinstance(name, str) and name in offered and arguments is not None
    return {"function": {"name": name, "arguments": arguments}} if is_call else None
