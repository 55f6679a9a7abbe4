"""All that the executor has said and done, saved after every step so that a kill repeats none."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from eeebot.base.files import write_atomic
from eeebot.base.redaction import redact
from eeebot.llm.replies import Message, ToolCall, calls_in
from eeebot.state.records import Ending, Guidance

_DROPPED = "[Old output, dropped to make room.]"


@dataclass
class Session:
    base: str
    tree: str
    task: str  # The first request without its files.
    messages: list[Message]
    given: Guidance = field(default_factory=Guidance)
    steps: int = 0
    seconds: float = 0
    repairs: int = 0
    red_tree: str | None = None
    summary: str = ""
    remaining: str = ""
    question: str = ""
    # How often each call was made on each tree, and each reminder was given.
    tally: dict[str, int] = field(default_factory=dict)
    ending: Ending | None = None

    def save(self, file: Path) -> None:
        write_atomic(file, json.dumps(redact(asdict(self))).encode())

    def count(self, what: str) -> int:
        self.tally[what] = self.tally.get(what, 0) + 1
        return self.tally[what]

    def unanswered(self) -> list[ToolCall]:
        """The calls of the latest reply that have no answer yet."""
        for answers, message in enumerate(reversed(self.messages)):
            if message["role"] != "tool":
                return calls_in(message)[answers:]
        return []

    def make_room(self) -> bool:
        """Drop what the model needs least. This alone ever changes the history's start."""
        outputs = [m for m in self.messages if m["role"] == "tool" and len(m["content"]) > 200]
        request = self.messages[1]
        if len(outputs) <= 1 and request["content"] != self.task:
            request["content"] = self.task
            return True
        for message in outputs[:-2] or outputs[:1]:
            message["content"] = _DROPPED
        return bool(outputs)
