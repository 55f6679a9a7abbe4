"""One request that shows whether a model can do a cycle's work through this gateway.

Some servers drop `tools` without a word, and others the start of a long request. So the request
is long, and only a call that comes back with its first words is proof.
"""

import tempfile
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

from eeebot.agent.toolbox import Parameter, Tool
from eeebot.base.errors import EeebotError
from eeebot.host.notes import Note
from eeebot.llm import calls, failures
from eeebot.llm.gateway import Model
from eeebot.llm.replies import Reply
from eeebot.settings.instance import Settings

WORD = "marmalade"
_TOOL = Tool("ping", "Answer a ping.", [Parameter("word")])
_FILLER = ("this", "line", "only", "takes", "some", "room")
_WORDS = 5000  # Each is at least one token, so a context of 4,096 cannot hold them.


def try_model(name: str, role: str, settings: Settings) -> Iterator[Note]:
    """The server's part is reported apart from the model's, since their remedies differ."""
    seconds = settings["budget"]["seconds_per_call"]
    filler = " ".join(islice(cycle(_FILLER), _WORDS))
    text = f"The word is `{WORD}`.\n\n{filler}\n\nCall the tool `ping` with the word from the top."
    with tempfile.TemporaryDirectory() as folder:  # It must work when the day's budget is spent.
        log = calls.CallLog(Path(folder, "calls.json"))
        try:
            model = Model(role, settings, Path(folder), log)
            reply = model.ask([{"role": "user", "content": text}], [_TOOL.offer()], seconds)
        except EeebotError as error:
            yield Note("failure", error.cause, error.remedy)
        except failures.OutageError as error:
            yield Note("failure", str(error), "Start the gateway, or check EEEBOT_GATEWAY_URL.")
        except failures.ContextFullError as error:
            remedy = f"{calls.LARGER_CONTEXT} Or lower budget.tokens_per_reply in eeebot.yaml."
            yield Note("failure", f"{name} cannot take {_WORDS:,} words ({error})", remedy)
        except failures.BudgetSpentError as error:
            remedy = "Check `budget` in eeebot.yaml."
            yield Note("failure", f"{name} was not tried: {error}", remedy)
        else:
            call = log.read()[-1]
            protocol = _protocol(name, reply, call, model.has_streamed)
            yield protocol
            if protocol.level != "failure":
                yield _tool_use(name, reply, call)


def _protocol(name: str, reply: Reply, call: calls.ModelCall, has_streamed: bool) -> Note:
    read, has_the_word = call["prompt_tokens"], WORD in str(reply.message).casefold()
    if read and read < _WORDS and not has_the_word:
        text = f"the server gave {name} only {read:,} tokens of a request of {_WORDS:,} words"
        return Note("failure", text, calls.LARGER_CONTEXT)
    if not read and not has_the_word:
        text = f"{name} did not repeat the start of a long request, which may have been dropped"
        return Note("warning", text, calls.LARGER_CONTEXT)
    how = "streamed" if has_streamed else "not streamed"
    return Note(
        "ok", f"the server gives {name} all {_WORDS:,} words ({how}, {call['seconds']:.1f} s)"
    )


def _tool_use(name: str, reply: Reply, call: calls.ModelCall) -> Note:
    if reply.finish_reason == "length":
        text = f"{name} reached the limit on its reply before it called the tool"
        return Note("failure", text, "Raise budget.tokens_per_reply, or choose another model.")
    if [each.name for each in reply.calls][:1] != [_TOOL.name]:
        return Note(
            "failure",
            f"{name} answers, but did not call the tool that it was asked to call",
            "Choose a model that can, and let the server pass tools on (llama.cpp: --jinja).",
        )
    if swapped := calls.fallbacks([call]):
        remedy = "Ask for it by that name, or check the gateway's routes."
        return Note("warning", swapped[0], remedy)
    return Note("ok", f"{name} calls tools")
