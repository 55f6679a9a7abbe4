"""Asks a role for answers through tools, in a bounded number of model calls."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from eeebot.agent import toolbox
from eeebot.agent.toolbox import Tool, ToolError
from eeebot.llm.gateway import Model

T = TypeVar("T")
DONE = Tool("done", "Stop: there is nothing, or nothing more, to report.", [])
FREE_LOOKS = 4  # Look-ups for which the model gets a further call.
NO_CALL = "It called no tool."


class Shown(NamedTuple):
    """From a `Take`: the call only looked something up, and this is what it is told."""

    text: str


# From a tool's name and arguments to an answer. It refuses one by raising `ToolError`.
Take = Callable[[str, dict[str, Any]], T | Shown]


class Dialogue:
    def __init__(self, model: Model, role: str, briefing: str, tools: Sequence[Tool]) -> None:
        self._model = model
        self._tools = tools
        self._messages = [toolbox.prompt(role), {"role": "user", "content": briefing}]
        self.refusals: list[str] = []  # Why each unusable reply or call was dropped.

    def answers(self, take: Take[T], most_calls: int, seconds: float) -> Iterator[T]:
        """Until the model is done. It is asked again only when the caller wants another."""
        deadline, has_answered = time.monotonic() + seconds, False
        offers = [tool.offer() for tool in self._tools]
        looks = 0
        while most_calls > 0:
            most_calls -= 1
            reply = self._model.ask(self._messages, offers, deadline - time.monotonic())
            self._messages.append(reply.message)
            for call in reply.calls:
                try:
                    arguments = toolbox.arguments_of(call, self._tools)
                    if call.name == DONE.name:
                        return
                    answer = take(call.name, arguments)
                except ToolError as error:
                    self.refusals.append(str(error))
                    self._messages.append(toolbox.answer(call, str(error)))
                else:
                    if isinstance(answer, Shown):
                        self._messages.append(toolbox.answer(call, answer.text))
                        looks += 1
                        most_calls += looks <= FREE_LOOKS
                        continue
                    has_answered = True
                    self._messages.append(toolbox.answer(call, "Noted. Go on, or call `done`."))
                    yield answer
            if not reply.calls:
                if has_answered and not reply.problem:
                    return  # It is only summing up.
                self._remind(reply.problem)

    def _remind(self, problem: str | None) -> None:
        names = " or ".join(f"`{tool.name}`" for tool in self._tools)
        self.refusals.append(problem or NO_CALL)
        self._messages.append(
            {"role": "user", "content": problem or f"Words do nothing here. Call {names}."}
        )
