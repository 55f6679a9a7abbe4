"""What a cycle wrote, and how: its diff and its executor's transcript."""

import json
import re
from collections.abc import Iterator

from eeebot.agent import transcripts
from eeebot.audit import logbook
from eeebot.base.text import count, one_line
from eeebot.llm.replies import ToolCall
from eeebot.site.markup import Html, Node, h
from eeebot.site.panels import Reading, absent, nothing_yet
from eeebot.site.view import View
from eeebot.site.widgets import fold, note, output, prose
from eeebot.state.records import Cycle

MAX_DIFF_LINES = 1500
_LONGEST_LINE = 500
_LONGEST_PROMPT = 40_000
_LINE_KINDS = {"+": "added", "-": "removed", "@": "hunk"}
_WITHHELD = "Withheld, since the gate found a secret in this cycle's work."


def diff(view: View, cycle: Cycle) -> Reading:
    if _holds_a_secret(cycle):
        return absent(_WITHHELD)
    patch = logbook.patch_of(view.instance, cycle)
    if patch is None:
        return absent("This clone no longer has the cycle's commits.")
    if not patch:
        return nothing_yet("This cycle changed no file.")
    lines = patch.removesuffix("\n").split("\n")
    files = re.split(r"(?m)^diff --git a/", "\n".join(lines[:MAX_DIFF_LINES]))[1:]
    rest = len(lines) - MAX_DIFF_LINES
    more = f"… and {count(rest, 'more line')}: ", h.code(f"eeebot show {cycle['id']}")
    return Reading((list(map(_file, files)), rest > 0 and note(more)), cycle["finished"])


def transcript(view: View, cycle: Cycle) -> Reading:
    if "executor" not in cycle or "reverts" in cycle["demand"]:
        return absent("The executor did not run.")
    if not view.transcripts:
        return absent(
            "Transcripts stay on the host, where ", h.code("eeebot serve"), " shows them."
        )
    if _holds_a_secret(cycle):
        return absent(_WITHHELD)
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


def _holds_a_secret(cycle: Cycle) -> bool:
    findings = cycle["gate"].get("findings", []) if "gate" in cycle else []
    return any(finding["rule"] == "secrets" for finding in findings)


def _file(text: str) -> Html:
    names, *lines = text.removesuffix("\n").split("\n")
    start = next((place for place, line in enumerate(lines) if line.startswith("@@")), 0)
    kinds = [_LINE_KINDS.get(line[:1]) for line in lines[start:]]
    title = (
        h.code(names[: (len(names) - len(" b/")) // 2]),
        h.span(f"+{kinds.count('added')}", cls="good"),
        h.span(f"-{kinds.count('removed')}", cls="bad"),
    )
    shown = (
        h.span(line[:_LONGEST_LINE], len(line) > _LONGEST_LINE and "…", "\n", cls=kind)
        for line, kind in zip(lines[start:], kinds, strict=True)
    )
    return h.details(h.summary(title), h.pre(shown), cls="diff", open=True)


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
