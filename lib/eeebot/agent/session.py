"""All that the executor has said and done, saved after every step so that a kill repeats none."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from eeebot.base.files import write_atomic
from eeebot.base.redaction import redact
from eeebot.base.text import one_line
from eeebot.llm.replies import Message, ToolCall, calls_in
from eeebot.state.records import Ending, Guidance

# Old output is folded in rare, large steps, since each one ends a server's prompt cache.
FOLD_AT_CHARACTERS, UNFOLDED_CHARACTERS = 42_000, 13_000
_SHORT_OUTPUT = 300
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
    red_tree: str | None = None  # The last that was handed in and sent back.
    summary: str = ""
    remaining: str = ""
    question: str = ""
    # How often each call was made on each tree, and each reminder was given.
    tally: dict[str, int] = field(default_factory=dict)
    ending: Ending | None = None
    slips: int = 0  # Calls that failed, and replies that made none.
    folded: int = 0  # In the messages before this one, long output is no longer sent.
    continues: str | None = None
    revised_tree: str | None = None  # What a revision began with. To end with it is no change.
    objections: dict[str, str] = field(default_factory=dict)  # The reviewer's, by tree.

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

    def request(self) -> list[Message]:
        """The history as it is sent."""
        return [*map(_folded, self.messages[: self.folded]), *self.messages[self.folded :]]

    def fold(self) -> None:
        """Once there is much output, keep only the latest. What the model has yet to see stays."""
        sizes = [len(m["content"]) if _is_long_output(m) else 0 for m in self.messages]
        if sum(sizes[self.folded :]) <= FOLD_AT_CHARACTERS:
            return
        places = range(self.folded, self._latest_reply() + 1)
        self.folded = next((n for n in places if sum(sizes[n:]) <= UNFOLDED_CHARACTERS), places[-1])

    def in_view(self) -> str:
        """All that the model had before it for its latest reply, and all that it has written."""
        messages = self.request()[: self._latest_reply() + 1]
        written = (
            value for m in messages for call in calls_in(m) for value in call.arguments.values()
        )
        return "\n".join([*(m.get("content") or "" for m in messages), *map(str, written)])

    def _latest_reply(self) -> int:
        places = (n for n, message in enumerate(self.messages) if message["role"] == "assistant")
        return max(places, default=len(self.messages) - 1)

    def make_room(self) -> bool:
        """Drop what the model needs least, since its context is full."""
        outputs = list(filter(_is_long_output, self.messages[self.folded :]))
        request = self.messages[1]
        if len(outputs) <= 1 and request["content"] != self.task:
            request["content"] = self.task
            return True
        for message in outputs[:-2] or outputs[:1]:
            message["content"] = _DROPPED
        return bool(outputs)


def _is_long_output(message: Message) -> bool:
    return message["role"] == "tool" and len(message["content"]) > _SHORT_OUTPUT


def _folded(message: Message) -> Message:
    if not _is_long_output(message):
        return message
    first = one_line(message["content"].partition("\n")[0], 100)
    return message | {"content": f"{first}\n[The rest is folded away. Ask again if you need it.]"}
