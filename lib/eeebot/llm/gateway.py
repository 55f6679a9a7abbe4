"""Asks a model, within the budgets, and records every call."""

import json
from collections.abc import Sequence
from pathlib import Path
from time import monotonic, sleep
from typing import Any

from eeebot.base.redaction import redact
from eeebot.base.text import one_line
from eeebot.llm import calls, failures, prices, replies, transport
from eeebot.llm.calls import CallLog, ModelCall
from eeebot.llm.failures import BadToolCallError, BudgetSpentError, OutageError, RefusedError
from eeebot.llm.replies import Message, Reply
from eeebot.settings import host
from eeebot.settings.instance import Settings, model_for

RETRY_PAUSES = (1, 3)
_CHARACTERS_PER_TOKEN = 3  # On the low side, so that an estimate errs towards the budget.
_SMALLEST_CONTEXT = 1000


class Model:
    """The model of one role, spending from one cycle's budget and from the day's."""

    def __init__(self, role: str, settings: Settings, private: Path, log: CallLog) -> None:
        self._role = self.spender = role
        self._name = model_for(settings, role)
        self._settings, self._budget = settings, settings["budget"]
        self._private = private
        self._log = log
        self._url = host.gateway_url() + "/chat/completions"
        self._headers = {"Content-Type": "application/json", "User-Agent": "eeebot"}
        if key := host.api_key():
            self._headers["Authorization"] = f"Bearer {key}"
        self._options = {"max_tokens": self._budget["tokens_per_reply"]}

    def ask(self, messages: Sequence[Message], tools: Sequence[Message], seconds: float) -> Reply:
        """One reply within `seconds`, retries included. `failures` has what it raises."""
        deadline = monotonic() + min(seconds, self._budget["seconds_per_call"])
        pauses = list(RETRY_PAUSES)
        while True:
            self._require_tokens()
            try:
                return self._attempt(messages, tools, max(deadline - monotonic(), 0))
            except BadToolCallError as error:
                return replies.unusable(f"Your tool call was refused, and not run: {error}")
            except OutageError as outage:
                pause = max(pauses.pop(0), outage.wait_seconds) if pauses else None
                if pause is None or monotonic() + pause >= deadline:
                    raise
                sleep(pause)
            except (RefusedError, failures.ContextFullError) as error:
                # Some models take no `max_tokens`, and others none as large.
                if not self._options or not _is_about_reply_limit(str(error)):
                    raise
                self._options = {}

    def _require_tokens(self) -> None:
        if calls.spent_today(self._private) >= self._budget["tokens_per_day"]:
            raise BudgetSpentError("the day's tokens are spent")
        if prices.is_spent(self._private, self._settings):
            raise BudgetSpentError("the day's money is spent")
        if calls.tokens(self._log.read()) >= self._budget["tokens_per_cycle"]:
            raise BudgetSpentError("the cycle's tokens are spent")

    def _attempt(
        self, messages: Sequence[Message], tools: Sequence[Message], seconds: float
    ) -> Reply:
        # The model's own turns go back as they came, since some are signed.
        messages = [each if each["role"] == "assistant" else redact(each) for each in messages]
        payload = {"model": self._name, "messages": messages, "tools": tools, **self._options}
        # Half a surrogate pair, which a model can write, makes strict servers refuse the history.
        request = json.dumps(payload, ensure_ascii=False).encode(errors="replace")
        call = ModelCall(
            role=self._role,
            requested=self._name,
            served=None,
            prompt_tokens=None,
            completion_tokens=None,
            seconds=0,
        )
        started = monotonic()
        try:
            return self._exchange(request, [t["function"]["name"] for t in tools], seconds, call)
        except Exception as error:
            call["error"] = one_line(getattr(error, "cause", str(error)))
            raise
        finally:
            call["seconds"] = round(monotonic() - started, 2)
            self._log.add(call)
            calls.charge(self._private, call, self.spender)
            prices.charge(self._private, call, self.spender, self._settings["prices"])

    def _exchange(
        self, request: bytes, offered: list[str], seconds: float, call: ModelCall
    ) -> Reply:
        try:
            answer = transport.post(self._url, self._headers, request, seconds)
        except OSError as error:
            if isinstance(error, TimeoutError):  # The model may well have been working.
                call["estimated_tokens"] = len(request) // _CHARACTERS_PER_TOKEN
            raise OutageError(f"{host.gateway_url()} does not answer ({error})") from None
        body = _parsed(answer.body)
        if answer.status == 200:
            _note_usage(call, body, len(request), len(answer.body))
            if reply := replies.read(body, offered):
                read_part = _is_too_few(call["prompt_tokens"], len(request))
                return reply._replace(may_be_truncated=read_part and not reply.calls)
        raise failures.classify(answer.status, answer.headers, body, self._role)


def _parsed(body: bytes) -> Any:
    text = body.decode("utf-8-sig", errors="replace")
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _note_usage(call: ModelCall, body: Any, request_bytes: int, answer_bytes: int) -> None:
    fields = body if isinstance(body, dict) else {}
    usage = fields["usage"] if isinstance(fields.get("usage"), dict) else {}
    prompt = call["prompt_tokens"] = _count(usage.get("prompt_tokens"))
    completion = call["completion_tokens"] = _count(usage.get("completion_tokens"))
    details = usage.get("prompt_tokens_details")
    cached = details.get("cached_tokens") if isinstance(details, dict) else None
    if prompt and _count(cached) is not None:
        call["cached_tokens"] = min(_count(cached) or 0, prompt)
    # No request has zero tokens: that is a server's way of not saying.
    uncounted = request_bytes * (not prompt) + answer_bytes * (completion is None)
    if uncounted:
        call["estimated_tokens"] = uncounted // _CHARACTERS_PER_TOKEN
    if isinstance(served := fields.get("model"), str) and served:
        call["served"] = one_line(served)
        if calls.is_fallback(call["requested"], served):
            call["fallback"] = True


def _count(value: object) -> int | None:
    return value if type(value) is int and 0 <= value < 10**9 else None


def _is_too_few(prompt_tokens: int | None, request_bytes: int) -> bool:
    """Whether a server cut the request to fit its context, as Ollama does without saying."""
    return _SMALLEST_CONTEXT <= (prompt_tokens or 0) < request_bytes / 10


def _is_about_reply_limit(message: str) -> bool:
    return any(words in message for words in ("max_tokens", "max_completion", "in the completion"))
