"""Parses YAML into plain nodes that know their line. Every value stays text."""

import codecs
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import yaml

from eeebot.base.errors import EeebotError
from eeebot.base.text import one_line

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
# With its aliases written out, a file may hold one value for this many bytes of its size limit.
_BYTES_PER_VALUE = 10

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffe\uffff]")
# What copying from a web page or a chat leaves where YAML needs a space, or nothing.
_LAYOUT = re.compile(r"^[ \u00a0-]*(?:\w[\w-]*:\u00a0+)?", re.MULTILINE)
_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)
CURLY_QUOTED = re.compile("\u201c[^\u201c\u201d]*\u201d|\u2018[^\u2018\u2019]*\u2019")
_NUMBER_AFTER_HASH = re.compile(r" +(#\d+)")


class Node(NamedTuple):
    line: int
    value: "str | list[Node] | dict[str, Node] | None"
    size: int = 1  # Counts an alias as all that it stands for, and a long text as several.
    is_folded: bool = False  # Unquoted text on several lines, which YAML joins into one.
    is_quoted: bool = False


class YamlError(EeebotError):
    def __init__(self, name: str, line: int, problem: str, remedy: str) -> None:
        super().__init__(f"{name}, line {line}: {problem}", remedy)


def encoding_of(data: bytes) -> str:
    return next((code for mark, code in _BYTE_ORDER_MARKS if data.startswith(mark)), "utf-8")


def decode(data: bytes, name: str, most_bytes: int = MAX_BYTES) -> str:
    """The text of a file, however an editor encoded it and ended its lines."""
    if len(data) > most_bytes:
        raise EeebotError(f"{name} is larger than {most_bytes:,} bytes", "Make it shorter.")
    try:
        text = data.decode(encoding_of(data)).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise YamlError(name, line, "this is not UTF-8", "Save the file as UTF-8.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def parse(data: bytes, name: str, most_bytes: int = MAX_BYTES) -> Node:
    text = _tidied(decode(data, name, most_bytes))
    if found := _CONTROL.search(text):
        line = text.count("\n", 0, found.start()) + 1
        problem = f"there is a control character (U+{ord(found[0]):04X})"
        raise YamlError(name, line, problem, "Save the file as plain UTF-8 text.")
    lines = text.split("\n")
    try:
        events = yaml.parse(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        documents = _Builder(events, name, lines, most_bytes // _BYTES_PER_VALUE).documents()
    except yaml.MarkedYAMLError as error:
        raise _not_yaml(error, name, lines) from None
    except (ValueError, OverflowError):  # PyYAML's own scanner does not check this one escape.
        line = text.count("\n", 0, max(text.find("\\U"), 0)) + 1
        raise YamlError(name, line, "\\U names no character", "Use single quotes.") from None
    if len(documents) > 1:
        raise YamlError(name, documents[1].line, "a second document begins", "Remove the `---`.")
    return documents[0] if documents else Node(1, None)


def _tidied(text: str) -> str:
    if text.lstrip().startswith("```"):
        text = _FENCE.sub("", text)
    if "\u00a0" in text:
        text = _LAYOUT.sub(lambda found: found[0].replace("\u00a0", " "), text)
    return text


def _not_yaml(error: yaml.MarkedYAMLError, name: str, lines: list[str]) -> YamlError:
    # An unclosed quote or bracket, or a missing colon, is noticed only on a later line.
    is_unclosed = (error.context or "").endswith(
        ("quoted scalar", "flow sequence", "flow mapping", "simple key")
    )
    mark = error.context_mark if is_unclosed else error.problem_mark or error.context_mark
    number = min(mark.line + 1 if mark else 1, len(lines))
    for place, line in enumerate(lines, 1):
        if line.startswith("<<<<<<< "):
            return YamlError(name, place, "a merge conflict begins", "Resolve it.")
    if lines[number - 1].lstrip(" ").startswith("\t"):
        return YamlError(name, number, "this line is indented with a tab", "Use spaces.")
    return YamlError(
        name,
        number,
        f"this is not valid YAML ({error.problem})",
        "Check the indentation, and quote text that holds ': ' or starts with a symbol.",
    )


class _Builder:
    def __init__(
        self, events: Iterator[yaml.Event], name: str, lines: list[str], most_values: int
    ) -> None:
        self._events = events
        self._name = name
        self._lines = lines
        self._most_values = most_values
        self._anchors: dict[str | None, Node] = {}

    def documents(self) -> list[Node]:
        """The first two, which is one too many."""
        nodes = (self._node(e, 0) for e in self._events if isinstance(e, yaml.NodeEvent))
        return list(islice((node for node in nodes if node.value is not None), 2))

    def _node(self, event: yaml.NodeEvent, depth: int) -> Node:
        line = event.start_mark.line + 1 if event.start_mark else 1
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._error(line, f"*{event.anchor} names no anchor", "Put it in quotes.")
            return self._anchors[event.anchor]
        if tag := getattr(event, "tag", None):
            raise self._error(line, f"YAML reads {tag} as a tag", "Put the value in quotes.")
        if isinstance(event, yaml.ScalarEvent):
            node = Node(line, event.value, 1 + len(event.value) // (2 * _BYTES_PER_VALUE))
            node = node._replace(is_quoted=True) if event.style else self._unquoted(node, event)
        else:
            node = self._collection(isinstance(event, yaml.MappingStartEvent), line, depth)
        self._anchors[event.anchor] = node
        return node

    def _unquoted(self, node: Node, event: yaml.ScalarEvent) -> Node:
        text, end = event.value, event.end_mark
        if text in ("", "~", "null", "Null", "NULL") or not end:
            return node._replace(value=None)
        last_line = "".join(self._lines[end.line : end.line + 1])
        if cut := _NUMBER_AFTER_HASH.match(last_line, end.column):
            problem = f"YAML would drop the text from {cut[1][:12]} on as a comment"
            raise self._error(end.line + 1, problem, "Quote the text, or put a space after #.")
        if CURLY_QUOTED.fullmatch(text):  # As a word processor or a phone replaces quotes.
            return node._replace(value=text[1:-1], is_quoted=True)
        return node._replace(is_folded=end.line >= node.line)

    def _collection(self, is_mapping: bool, line: int, depth: int) -> Node:
        if depth >= MAX_DEPTH:
            raise self._error(line, f"nested more than {MAX_DEPTH} deep", "Flatten it.")
        children, size = [], 1
        while isinstance(event := next(self._events), yaml.NodeEvent):
            children.append(self._node(event, depth + 1))
            size += children[-1].size
            if size > self._most_values:
                problem = f"this is as large as {self._most_values:,} values, counting aliases"
                raise self._error(line, problem, "Make it shorter.")
        return Node(line, self._mapping(children) if is_mapping else children, size)

    def _mapping(self, children: list[Node]) -> dict[str, Node]:
        merged: dict[str, Node] = {}
        own: dict[str, Node] = {}
        for key, value in zip(children[::2], children[1::2], strict=True):
            if not isinstance(key.value, str):
                raise self._error(key.line, "a key is not plain text", "Put it in quotes.")
            if key.value in own:
                problem = (
                    f"`{one_line(key.value, 40)}` is already set on line {own[key.value].line}"
                )
                raise self._error(key.line, problem, "Keep one of the two.")
            if key.value == "<<" and isinstance(value.value, dict):
                merged |= value.value
            else:
                own[key.value] = value._replace(line=key.line)
        return merged | own

    def _error(self, line: int, problem: str, remedy: str) -> YamlError:
        return YamlError(self._name, line, problem, remedy)
