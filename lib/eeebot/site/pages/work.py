"""The transcript of a cycle's executor."""

import json
from collections.abc import Iterator

from eeebot.agent import transcripts
from eeebot.base.text import one_line
from eeebot.llm.replies import ToolCall
from eeebot.site.markup import Html, Node, h
from eeebot.site.pages.diff import WITHHELD, holds_a_secret
from eeebot.site.panels import Reading, absent
from eeebot.site.view import View
from eeebot.site.widgets import fold, output, prose
from eeebot.state.records import Cycle

_LONGEST_PROMPT = 40_000


def transcript(view: View, cycle: Cycle) -> Reading:
    if "executor" not in cycle or "reverts" in cycle["demand"]:
        return absent("The executor did not run.")
    if not view.transcripts:
        return absent(
            "Transcripts stay on the host, where ", h.code("eeebot serve"), " shows them."
        )
    if holds_a_secret(cycle):
        return absent(WITHHELD)
    if not (session := transcripts.read(view.private, cycle["id"])):
        return absent("The transcript is on another host, or has been rotated out.")
    prompts = (
        fold(label, output(message["content"], _LONGEST_PROMPT))
        for label, message in zip(("System prompt", "Task"), session.messages, strict=False)
    )
    steps = (
        h.li(step.said and prose(step.said), [_action(*each) for each in step.actions])
        for step in transcripts.steps(session)
    )
    return Reading((list(prompts), h.ol(steps, cls="steps")), cycle["finished"])


def _action(call: ToolCall, answer: str) -> Html:
    texts = {
        name: value if isinstance(value, str) else json.dumps(value)
        for name, value in call.arguments.items()
    }

    def parts() -> Iterator[Node]:
        for name, text in (*texts.items(), ("→ answer", answer or "(none)")):
            yield h.div(name, cls="label"), output(text, 4000)

    subject = one_line(next(iter(texts.values()), ""), 100)
    return fold((h.b(call.name), " ", h.code(subject)), parts())
