"""Reads YAML as its schema says it was meant, so `no` stays a word and `012` is twelve."""

import difflib
import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import Any

from eeebot.base import schemas
from eeebot.base.schemas import Location, Schema
from eeebot.base.text import one_line
from eeebot.base.yaml_nodes import Node, YamlError

_INTEGER = re.compile(r"[+-]?(\d{1,18}|\d{1,3}(_\d{3}){1,5}|[1-9]\d{0,2}(,\d{3}){2,5})(\.0)?")
_POWER_OF_TEN = re.compile(r"\d{1,3}(\.\d{1,3})?[eE]\+?\d")
_SEVERAL = re.compile(r"[,;]\s*\S|/\s+\S|\S\n\S")
_NUMBER = re.compile(r"[+-]?(\d{1,18}\.?\d*|\.\d+)([eE][+-]?\d{1,2})?")
_BOOLEANS = dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(
    ("false", "no", "off"), False
)
_EXPECTED = {
    "object": "`key: value` lines",
    "array": "a list",
    "string": "text, in quotes if it holds ': ' or starts with a bracket",
    "integer": "a whole number in plain digits",
    "number": "a number such as 1.5",
    "boolean": "true or false",
}


# Given a valid value with its defaults, yields where each further fault is, what, and the remedy.
Faults = Callable[[Any], Iterable[tuple[Location, str, str]]]


def read(document: Node, schema: Schema, name: str, faults: Faults | None = None) -> Any:
    """The document's value, valid under `schema`, or an error with the file's name and line."""
    reader = _Reader(name)
    value = reader.value(document, schema, ())
    if problem := schemas.first_problem(value, schema):
        location, message = problem
        raise reader.error(location, one_line(message), "Correct it.")
    for fault in faults(schemas.with_defaults(value, schema)) if faults else ():
        raise reader.error(*fault)
    return value


def _spelling(word: str) -> str:
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", word)).casefold()


def _as_listed(word: str, known: list[str]) -> str | None:
    return next((each for each in known if _spelling(each) == _spelling(word)), None)


def _suggestion(word: str, known: list[str]) -> str:
    close = difflib.get_close_matches(word.casefold(), known, n=1)
    return f"Did you mean `{close[0]}`?" if close else f"Use one of: {', '.join(known)}."


def _as_json(node: Node) -> Any:
    """Where the schema allows anything, only what looks like a number or a boolean is one."""
    if isinstance(node.value, dict):
        return {key: _as_json(part) for key, part in node.value.items()}
    if isinstance(node.value, list):
        return list(map(_as_json, node.value))
    if node.value is None or node.is_quoted:
        return node.value
    if _NUMBER.fullmatch(node.value):
        return int(node.value) if node.value.lstrip("+-").isdigit() else float(node.value)
    return {"true": True, "false": False}.get(node.value.casefold(), node.value)


class _Reader:
    def __init__(self, name: str) -> None:
        self._name = name
        self._lines: dict[Location, int] = {}

    def error(self, at: Location, problem: str, remedy: str) -> YamlError:
        key = ".".join(step for step in at if isinstance(step, str))
        prefix = f"{one_line(key)}: " if key else ""
        return YamlError(self._name, self._lines.get(at, 1), prefix + problem, remedy)

    def value(self, node: Node, schema: Schema, at: Location) -> Any:
        self._lines[at] = node.line
        allowed = schemas.types(schema)
        if node.value is None:
            return {} if allowed == ["object"] else None
        if {"array", "object", "string"} <= set(allowed):
            return _as_json(node)
        if "array" in allowed:
            return self._list(node, schema["items"], at)
        if isinstance(node.value, dict) and "object" in allowed:
            return self._mapping(node.value, schema, at)
        if "shorthand" in schema:
            return self._mapping({schema["shorthand"]: node}, schema, at)
        if isinstance(node.value, str):
            return self._scalar(node.value, schema, at)
        found = "a list" if isinstance(node.value, list) else "a `key: value` pair"
        raise self.error(at, f"found {found}", f"Write {_EXPECTED[allowed[0]]}.")

    def _list(self, node: Node, schema: Schema, at: Location) -> list[Any]:
        """A single item needs no brackets, unless it looks like several."""
        is_text = schemas.types(schema) == ["string"] and isinstance(node.value, str)
        if node.is_folded or (is_text and _SEVERAL.search(str(node.value))):
            remedy = "Start each item on a line of its own with `- `, or write [one, two]."
            raise self.error(at, "this could be one item or several", remedy)
        items = node.value if isinstance(node.value, list) else [node]
        present = (item for item in items if item.value is not None)
        return [self.value(item, schema, (*at, index)) for index, item in enumerate(present)]

    def _mapping(self, nodes: dict[str, Node], schema: Schema, at: Location) -> dict[str, Any]:
        known = list(schema.get("properties", {}))
        result: dict[str, Any] = {}
        for written, node in nodes.items():
            key = written if written in known else _as_listed(written, known) or written
            repeated = (*at, key) in self._lines
            self._lines[(*at, key)] = node.line
            if repeated:
                raise self.error((*at, key), "set twice", "Keep one of the two.")
            member = schemas.member(schema, key)
            if not member:
                may_be_text = "shorthand" in schema and len(nodes) == 1
                quotes = " Text that holds ': ' needs quotes." if may_be_text else ""
                raise self.error((*at, key), "no such key", _suggestion(key, known) + quotes)
            if node.value is not None or "null" in schemas.types(member):
                result[key] = self.value(node, member, (*at, key))
        return result

    def _scalar(self, text: str, schema: Schema, at: Location) -> Any:
        allowed, word = schemas.types(schema), text.strip()
        if "enum" in schema:
            if listed := _as_listed(word, schema["enum"]):
                return listed
            problem = f"{one_line(word, 40)!r} is not allowed"
            raise self.error(at, problem, _suggestion(word, schema["enum"]))
        if "string" in allowed:
            return text
        if "boolean" in allowed and word.casefold() in _BOOLEANS:
            return _BOOLEANS[word.casefold()]
        if "integer" in allowed and _INTEGER.fullmatch(word):
            return int(word.removesuffix(".0").replace(",", ""))
        if "integer" in allowed and _POWER_OF_TEN.fullmatch(word) and float(word).is_integer():
            return int(float(word))
        if "number" in allowed and _NUMBER.fullmatch(word):
            return float(word)
        raise self.error(at, f"found {one_line(word, 40)!r}", f"Write {_EXPECTED[allowed[0]]}.")
