"""JUnit XML, as Jest, Vitest, Node, pytest, Surefire and others write it."""

import re
from typing import NoReturn
from xml.parsers import expat

from eeebot.runners.formats.cases import Case, UnreadableError, require_within_limits

_START = re.compile(rb"<\?xml|<!DOCTYPE|<testsuite")  # `npm test` prints a banner first.
_END = re.compile(rb"</testsuites?>")
_NOT_XML = re.compile(rb"\x1b\[[0-9;]*m|[\x00-\x08\x0b\x0c\x0e-\x1f]")  # Tools copy these in.
_FAILURES = ("failure", "error")


def read(content: bytes) -> list[Case]:
    start = _START.search(content)
    if not start:
        raise UnreadableError("is not JUnit XML")
    end = max((found.end() for found in _END.finditer(content)), default=len(content))
    reader, parser = _Reader(), expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = reader.start, reader.end
    parser.CharacterDataHandler = reader.text
    parser.EntityDeclHandler = _refuse_entities
    if _START.search(content, end):
        raise UnreadableError("is cut off")
    try:
        parser.Parse(_NOT_XML.sub(b"", content[start.start() : end]), True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise UnreadableError(f"is cut off, or is not XML ({error})") from None
    return reader.cases


def _refuse_entities(*_: object) -> NoReturn:
    raise UnreadableError("declares XML entities")


class _Reader:
    def __init__(self) -> None:
        self.cases: list[Case] = []
        self._open: list[tuple[str, dict[str, str]]] = []
        self._marks: set[str] = set()  # The elements inside the current test.
        self._detail: list[str] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._open.append((tag, attributes))
        require_within_limits(len(self.cases), len(self._open))
        if tag == "testcase" or (tag in _FAILURES and not self._is_in_a_test()):
            self._marks, self._detail = set(), []
        self._marks.add(tag)

    def text(self, text: str) -> None:
        if self._open[-1][0] in _FAILURES:
            self._detail.append(text)

    def end(self, tag: str) -> None:
        attributes = self._open[-1][1]
        if tag in _FAILURES:
            message = attributes.get("message", "")
            if "".join(message.split()) not in "".join("".join(self._detail).split()):
                self._detail.insert(0, f"{message}\n")
        # A failure outside any test is its suite's, as when a fixture breaks.
        if tag == "testcase" or (tag in _FAILURES and not self._is_in_a_test()):
            detail = "".join(self._detail).strip()
            status = self._status(attributes) if tag == "testcase" else "crashed"
            self.cases.append(Case(self._titles(attributes), status, detail))
        self._open.pop()

    def _is_in_a_test(self) -> bool:
        return any(tag == "testcase" for tag, _ in self._open)

    def _status(self, test: dict[str, str]) -> str:
        if "skipped" in self._marks or test.get("status") in ("notrun", "disabled", "skipped"):
            return "skipped"  # Node gives a failing `todo` both elements.
        return "passed" if self._marks.isdisjoint(_FAILURES) else "failed"

    def _titles(self, test: dict[str, str]) -> tuple[str, ...]:
        suites = [attributes for tag, attributes in self._open if tag == "testsuite"]
        file = next((each["file"] for each in (test, *reversed(suites)) if "file" in each), "")
        titles = [file, *(suite.get("name", "") for suite in suites)]
        titles += (test.get("classname", ""), test.get("name", ""))
        return tuple(dict.fromkeys(filter(None, map(str.strip, titles))))
