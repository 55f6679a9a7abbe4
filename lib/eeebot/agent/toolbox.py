"""Describes tools to a model, and checks its calls against those descriptions."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from eeebot.llm.replies import Message, ToolCall

_TYPES = {"string": str, "integer": int, "array": list}


class ToolError(Exception):
    """A call that could not be done. The message tells the model how to recover."""


class Parameter(NamedTuple):
    name: str
    description: str = ""
    type: str = "string"  # An array is one of strings.
    required: bool = True


class Tool(NamedTuple):
    name: str
    description: str
    parameters: Sequence[Parameter]

    def offer(self) -> Message:
        properties = {
            each.name: {"type": each.type}
            | ({"items": {"type": "string"}} if each.type == "array" else {})
            | ({"description": each.description} if each.description else {})
            for each in self.parameters
        }
        required = [each.name for each in self.parameters if each.required]
        parameters = {"type": "object", "properties": properties, "required": required}
        function = {"name": self.name, "description": self.description, "parameters": parameters}
        return {"type": "function", "function": function}


def prompt(role: str) -> Message:
    text = (Path(__file__).parent / "prompts" / f"{role}.md").read_text(encoding="utf-8")
    return {"role": "system", "content": text.strip()}


def answer(call: ToolCall, text: str) -> Message:
    return {"role": "tool", "tool_call_id": call.id, "content": text}


def arguments_of(call: ToolCall, tools: Sequence[Tool]) -> dict[str, Any]:
    """A call's arguments, each of its declared type. An undeclared one is refused."""
    tool = next((each for each in tools if each.name == call.name), None)
    if tool is None:
        names = ", ".join(each.name for each in tools)
        raise ToolError(f"There is no tool `{call.name[:50]}`. The tools are: {names}.")
    usage = f"{tool.name}({', '.join(each.name for each in tool.parameters if each.required)})"
    known = [each.name for each in tool.parameters]
    for name, value in call.arguments.items():
        if name not in known and value is not None:
            takes = ", ".join(known) or "none"
            problem = f"{tool.name} has no argument `{name[:50]}`, so nothing was done."
            raise ToolError(f"{problem} It takes: {takes}.")
    arguments = {}
    for parameter in tool.parameters:
        value = call.arguments.get(parameter.name)
        if value is not None:
            arguments[parameter.name] = _typed(value, parameter)
        elif parameter.required:
            raise ToolError(f"`{parameter.name}` is missing, so nothing was done. Call {usage}.")
    return arguments


def _typed(value: Any, parameter: Parameter) -> Any:
    if isinstance(value, str) and parameter.type != "string":  # Markup carries only text.
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, str) and parameter.type == "array":
        value = [part.strip() for part in value.replace("\n", ",").split(",") if part.strip()]
    items = value if isinstance(value, list) else []
    if type(value) is not _TYPES[parameter.type] or not all(isinstance(i, str) for i in items):
        kind = "a list of strings" if parameter.type == "array" else f"of type {parameter.type}"
        raise ToolError(f"`{parameter.name}` must be {kind}, so nothing was done.")
    return value
