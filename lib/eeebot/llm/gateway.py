"""Asks a model, within the budgets, and records every call."""

from collections.abc import Sequence
from pathlib import Path
from time import monotonic, sleep

from eeebot.base.redaction import redact
from eeebot.base.text import REFUSAL_LIMIT, one_line
from eeebot.llm import calls, failures, prices, replies, streams, transport, usage
from eeebot.llm.calls import CallLog, ModelCall
from eeebot.llm.dialect import Dialect
from eeebot.llm.failures import BadToolCallError, BudgetSpentError, OutageError, RefusedError
from eeebot.llm.replies import Message, Reply
from eeebot.settings import host
from eeebot.settings.instance import Settings, model_for

RETRY_PAUSES = (1, 3)
_MAX_STREAM_BYTES = 32_000_000  # An event of some 250 bytes carries one token.


class Model:
    """The model of one role, spending from one cycle's budget and from the day's."""

    def __init__(self, role: str, settings: Settings, private: Path, log: CallLog) -> None:
        self._role = self.spender = role
        self._name = model_for(settings, role)
        self._settings, self._budget = settings, settings["budget"]
        self._private = private
        self._log = log
        self._url = host.gateway_route("chat/completions")
        self._headers = host.gateway_headers() | {"Content-Type": "application/json"}
        extra = settings.get("requests", {}).get(self._name, {})
        self._dialect = Dialect(self._name, self._budget["tokens_per_reply"], extra)
        self._truncation = usage.TruncationWatch()
        self.has_streamed = False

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
            except (OutageError, RefusedError, failures.ContextFullError) as error:
                if self._may_adapt(error):
                    continue
                if not isinstance(error, OutageError) or not pauses:
                    raise
                pause = max(pauses.pop(0), error.wait_seconds)
                if monotonic() + pause >= deadline:
                    raise
                sleep(pause)

    def _may_adapt(self, error: Exception) -> bool:
        if isinstance(error, failures.OutOfCreditError):
            return False  # Without its limit, a request would cost more still.
        if isinstance(error, OutageError):  # llama.cpp has refused a stream with a 500.
            return self._dialect.adapt_streaming(str(error))
        said = getattr(error, "cause", str(error))
        return self._dialect.adapt_streaming(said) or self._dialect.adapt(said)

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
            return self._exchange(messages, tools, seconds, call)
        except Exception as error:
            call["error"] = one_line(getattr(error, "cause", str(error)), REFUSAL_LIMIT)
            raise
        finally:
            call["seconds"] = round(monotonic() - started, 2)
            self._log.add(call)
            calls.charge(self._private, call, self.spender)
            prices.charge(self._private, call, self.spender, self._settings["prices"])

    def _exchange(
        self, messages: Sequence[Message], tools: Sequence[Message], seconds: float, call: ModelCall
    ) -> Reply:
        request, receiver = self._dialect.request(messages, tools), streams.Receiver()
        silence = self._budget["seconds_of_silence"]
        try:
            with transport.stream(
                "POST", self._url, self._headers, request, seconds, _MAX_STREAM_BYTES, silence
            ) as answer:
                body = receiver.read(answer.pieces)
        except OSError as error:
            if receiver.is_stream or isinstance(error, TimeoutError):  # The model was at work.
                usage.note(call, None, len(request), receiver.characters)
            raise OutageError(_no_answer(error)) from None
        self.has_streamed = receiver.is_stream
        if answer.status == 200:
            usage.note(call, body, len(request), receiver.characters)
            if reply := replies.read(body, [tool["function"]["name"] for tool in tools]):
                if self._truncation.is_cut(_size(messages, tools), call["prompt_tokens"]):
                    call["truncated"] = True
                return reply._replace(may_be_truncated="truncated" in call and not reply.calls)
        raise failures.classify(answer.status, answer.headers, body, self._role, self._name)


def _size(messages: Sequence[Message], tools: Sequence[Message]) -> int:
    """Without the reasoning, which a server may rightly leave out of the prompt."""
    said = (f"{each.get('content')}{each.get('tool_calls', '')}" for each in messages)
    return sum(map(len, said)) + len(str(tools))


def _no_answer(error: OSError) -> str:
    said = f"{host.gateway_url()} does not answer ({error})"
    if isinstance(error, transport.SilenceError):
        return f"{said}; budget.seconds_of_silence sets that limit"
    if isinstance(error, TimeoutError):
        return f"{said}; budget.seconds_per_call sets the longest wait"
    if isinstance(error, transport.UntrustedError):
        return f"{said}; name the server's authority in SSL_CERT_FILE"
    return said
