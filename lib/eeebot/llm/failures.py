"""The ways in which a model call fails, and how to tell them from a gateway's answer."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from eeebot.base.errors import EeebotError
from eeebot.base.text import one_line

_OVERFLOW = re.compile(
    r"context.?(size|length|window|limit)|prompt is too long|too many (input )?tokens"
    r"|maximum (number of tokens|model length)|input (is )?too long",
    re.IGNORECASE,
)
# LiteLLM without a database answers a key that is not its master key with `no_db_connection`.
_BAD_KEY = re.compile(r"api.?key|authenticat|no_db_connection", re.IGNORECASE)
_BAD_MODEL = re.compile(
    r"model_not_found|(invalid|unknown|no such|not a valid) model|not support tools"
    r"|model\b.*\b(not found|does not exist)",
    re.IGNORECASE,
)
_BAD_TOOL_CALL = re.compile(
    r"tool_use_failed|(failed to parse|error parsing) tool call", re.IGNORECASE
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


def classify(status: int, headers: Mapping[str, str], body: Any, role: str) -> Exception:
    """The failure that an answer stands for. The message is read before the status."""
    error = _error_object(body)
    if status == 200:
        status = int(code) if re.fullmatch(r"[45]\d\d", code := str(error.get("code"))) else 502
    words = one_line(re.sub(r"</?[a-z][^<>]{0,200}>", " ", str(error["message"])), 300)
    said = f"HTTP {status}: {words}" if words else f"HTTP {status}"
    clues = f"{words} {error.get('code')} {error.get('type')}"
    if status not in (401, 403, 429):
        if status == 413 or _OVERFLOW.search(clues):
            return ContextFullError(said)
        if _BAD_TOOL_CALL.search(clues):
            return BadToolCallError(said)
    if status in (408, 409, 425, 429) or status >= 500:
        return OutageError(said, _delay(headers, error))
    model_setting = f"models.{role} in eeebot.yaml, or else EEEBOT_MODEL"
    if status != 401 and _BAD_MODEL.search(clues):
        return WrongSettingError(
            f"the gateway refuses the {role}'s model ({said})", f"Check {model_setting}."
        )
    if status in (401, 402, 403) or _BAD_KEY.search(clues):
        return WrongSettingError(f"the gateway refuses the key ({said})", "Check EEEBOT_API_KEY.")
    if status in (404, 405) or status < 400:
        return WrongSettingError(
            f"no chat API answers at the gateway's address ({said})",
            f"Check that EEEBOT_GATEWAY_URL ends in /v1, and check {model_setting}.",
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
    return {"message": str(body)[:5000]}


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
