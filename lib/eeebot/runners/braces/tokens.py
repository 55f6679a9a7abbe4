"""Splits source into tokens, nested by their brackets, and those into statements.

This is no parser. Where it misreads a file, the brackets mostly do not match, and then the gate
treats the file as one that it cannot read.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

MAX_CHARACTERS = 1_000_000
MAX_DEPTH = 100
DOUBLE_QUOTED = r'"(?:[^"\\\n]|\\.)*+"'
SINGLE_QUOTED = r"'(?:[^'\\\n]|\\.)*+'"
_CLOSER = {"(": ")", "[": "]", "{": "}"}
_WORD = re.compile(r"[^\W\d][\w$]*|\$[\w$]*")
_REGEX = re.compile(r"/(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*+\])++/\w*")
_BEFORE_A_REGEX = frozenset((*"(,=:[!&|?{;+", "=>", "return", ""))
_A_VALUE = re.compile(r"""\w$|.["'`/#]$""")  # A word, a number, a string or a regex.
_GOES_ON = frozenset(("else", "catch", "finally", "from", "where", "as", "in", "instanceof"))


class Token(NamedTuple):
    text: str  # For a pair of brackets, the first.
    start: int
    end: int
    line: int
    last_line: int
    inner: Sequence["Token"] = ()

    @property
    def is_word(self) -> bool:
        return bool(_WORD.fullmatch(self.text))

    @property
    def is_group(self) -> bool:
        return self.text in _CLOSER


Statement = Sequence[Token]


class Lexer:
    def __init__(self, strings: str, directives: str, has_regexes: bool = False) -> None:
        """Both are patterns. A comment that matches `directives` has an effect, so is a token."""
        self._has_regexes = has_regexes
        self._directives = re.compile(directives)
        self._token = re.compile(
            rf"\s*+(?:(//[^\n]*|/\*.*?(?:\*/|\Z))|({strings}|[\w$]+|=>|.))", re.DOTALL
        )

    def read(self, source: str) -> Sequence[Token] | None:
        """None if it is too large, or its brackets do not match."""
        if len(source) > MAX_CHARACTERS:
            return None
        levels: list[list[Token]] = [[]]
        for token in self._flat(source):
            if token.text in _CLOSER.values():
                inner = levels.pop()
                if not levels or _CLOSER[levels[-1][-1].text] != token.text:
                    return None
                opener = levels[-1].pop()
                levels[-1].append(opener._replace(end=token.end, last_line=token.line, inner=inner))
                continue
            levels[-1].append(token)
            if token.is_group:
                levels.append([])
            if len(levels) > MAX_DEPTH:
                return None
        return levels[0] if len(levels) == 1 else None

    def _flat(self, source: str) -> Iterator[Token]:
        at, line, before = 0, 1, ""
        while found := self._token.match(source, at):
            start, end = found.span(1 if found[1] else 2)
            if self._has_regexes and found[2] == "/" and before in _BEFORE_A_REGEX:
                end = regex.end() if (regex := _REGEX.match(source, start)) else end
            text, first = source[start:end], line + source.count("\n", at, start)
            at, line = end, first + text.count("\n")
            if not found[1] or self._directives.search(text):
                before = text
                yield Token(text, start, end, first, line)


def statements(tokens: Sequence[Token]) -> list[Statement]:
    """One ends at a semicolon, or where a line could end it and the next starts another."""
    found: list[list[Token]] = []
    for token in tokens:
        if not found or _parts(found[-1], token):
            found.append([])
        found[-1].append(token)
    return list(found)


def _parts(statement: Statement, token: Token) -> bool:
    last = statement[-1]
    if last.text == ";" or last.text.startswith(("//", "/*")):
        return True
    is_attribute = last.text == "[" and len(statement) > 1 and statement[-2].text == "#"
    may_end = (last.is_group and not is_attribute) or bool(_A_VALUE.search(last.text))
    may_start = token.is_word or token.text.startswith(("#", "//", "/*"))
    is_apart = token.line > last.last_line or (last.text == "{" and token.text == "#")
    return may_end and may_start and is_apart and token.text not in _GOES_ON


def flat(tokens: Sequence[Token]) -> Iterator[Token]:
    for token in tokens:
        yield token
        if token.is_group:
            yield from flat(token.inner)
            yield Token(
                _CLOSER[token.text], token.end - 1, token.end, token.last_line, token.last_line
            )


def spelled(tokens: Sequence[Token]) -> str:
    """With one space between any two tokens, for a pattern to match."""
    return " ".join(token.text for token in flat(tokens))


def by_line(tokens: Sequence[Token]) -> dict[int, str]:
    lines: dict[int, str] = {}
    for token in flat(tokens):
        lines[token.line] = f"{lines.get(token.line, '')} {token.text}"
    return lines
