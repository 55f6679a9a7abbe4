"""The ways in which a model call fails, and how to tell them from a gateway's answer."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from eeebot.base.errors import EeebotError
from eeebot.base.redaction import redact
from eeebot.base.text import REFUSAL_LIMIT, one_line
from eeebot.llm import refusals

_QUOTED_PARAMETER = re.compile(
    r"(?:parameter|argument|field|property)s?(?: supplied)?:? \[?['\"`](\w+)['\"`]"
    r"|argument supplied: (\w+)|'loc': \['body', '(\w+)'\]"
)


class OutageError(Exception):
    """The gateway gave no answer, but may later."""

    def __init__(self, message: str, wait_seconds: float = 0) -> None:
        super().__init__(message)
        self.wait_seconds = wait_seconds


class ContextFullError(Exception):
    """The request is more than the model can take in."""


class BadToolCallError(Exception):
    """The gateway could not make sense of the model's own tool call."""


class BudgetSpentError(Exception):
    """No call was made, because its tokens or its time have run out."""


class RefusedError(EeebotError):
    """The same request would be refused again."""


class WrongSettingError(RefusedError):
    """Any request would be refused, until a person changes a setting."""


class OutOfCreditError(WrongSettingError):
    """The account is empty. Unlike a rate limit, that does not pass."""


def classify(
    status: int, headers: Mapping[str, str], body: Any, role: str, model: str
) -> Exception:
    """The failure that an answer stands for. The message is read before the status."""
    error = _error_object(body)
    if status == 200:
        code = str(error.get("code"))
        status = int(code) if re.fullmatch(r"[45]\d\d", code) else 502
    words = _words(error)
    said = f"HTTP {status}: {words}" if words else f"HTTP {status}"
    meaning = refusals.meaning_of(f"{words} code={error.get('code')} type={error.get('type')}")
    if meaning == "no_credit" or status == 402:
        return OutOfCreditError(
            f"the gateway's account is out of credit ({said})",
            "Add credit, or set EEEBOT_API_KEY to another account's key.",
        )
    model_setting = f"models.{role} in eeebot.yaml, or else EEEBOT_MODEL"
    if meaning == "filtered":
        return RefusedError(
            f"the gateway's content filter refuses the {role}'s request ({said})",
            f"Relax the filter, or choose another model in {model_setting}.",
        )
    if status not in (401, 403):
        if meaning == "too_large" or status == 413:
            return ContextFullError(said)
        if meaning == "bad_tool_call":
            return BadToolCallError(said)
    if meaning == "too_fast" or status in (408, 409, 425, 429) or status >= 500:
        return OutageError(said, _delay(headers, error))
    if status != 401 and meaning == "bad_model":
        return WrongSettingError(
            f"the gateway refuses the {role}'s model ({said})", f"Check {model_setting}."
        )
    if status in (401, 403) or meaning == "bad_key":
        return WrongSettingError(f"the gateway refuses the key ({said})", "Check EEEBOT_API_KEY.")
    if status in (404, 405) or status < 400:
        return WrongSettingError(
            f"no chat API answers at the gateway's address ({said})",
            f"Check that EEEBOT_GATEWAY_URL ends in /v1, and check {model_setting}.",
        )
    if parameter := _parameter(error, words):
        return WrongSettingError(
            f"the gateway refuses the {role}'s `{parameter}` ({said})",
            _how_to_set(model, parameter, words),
        )
    return RefusedError(
        f"the gateway refuses the {role}'s request ({said})",
        f"Choose a model that can call tools in {model_setting}.",
    )


def _error_object(body: Any) -> dict[str, Any]:
    if isinstance(body, list) and body:
        body = body[0]
    if isinstance(body, dict):
        body = body.get("error") or body.get("detail") or body
    if isinstance(body, dict):
        return {"message": "the answer holds no reply"} | body
    return {"message": body}


def _words(error: Mapping[str, Any]) -> str:
    """OpenRouter's own message says nothing. The provider's is in `metadata.raw`."""
    metadata = error.get("metadata")
    raw = metadata.get("raw") if isinstance(metadata, dict) else None
    words = f"{error['message']}: {raw}" if raw else str(error["message"])
    without_markup = re.sub(r"</?[a-z!][^<>]{0,200}>", " ", redact(words[:100_000]))
    return one_line(without_markup, REFUSAL_LIMIT)


def _parameter(error: Mapping[str, Any], words: str) -> str | None:
    """The field that a refusal is about, if it is one that `requests` can set."""
    quoted = _QUOTED_PARAMETER.search(words)
    named = error.get("param") or (quoted and "".join(quoted.groups("")))
    named = "reasoning_effort" if "reasoning_effort" in words else named
    is_field = isinstance(named, str) and re.fullmatch(r"[a-z_]{1,40}", named)
    return str(named) if is_field and named not in ("model", "messages", "tools") else None


def _how_to_set(model: str, parameter: str, words: str) -> str:
    if parameter == "reasoning_effort" and "tools" in words:
        return f'Add `requests: {{"{model}": {{reasoning_effort: none}}}}` to eeebot.yaml.'
    return (
        f'Set `requests: {{"{model}": {{{parameter}: VALUE}}}}` in eeebot.yaml to a value that '
        "the server takes, or to null to leave the field out."
    )


def _delay(headers: Mapping[str, str], error: Mapping[str, Any]) -> float:
    """The seconds that the server asks for, in a header or, as Google does, in the body."""
    in_body = re.search(r"'retryDelay': '([\d.]+)s'", str(error.get("details")))
    asked = headers.get("retry-after") or (in_body[1] if in_body else "0")
    if re.fullmatch(r"\d+(\.\d+)?", asked):
        return float(asked)
    try:
        return (parsedate_to_datetime(asked) - datetime.now(UTC)).total_seconds()
    except (TypeError, ValueError):
        return 0
