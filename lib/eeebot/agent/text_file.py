"""A file as the model sees it, and the way back to its bytes.

The model sees LF for every line end, `[secret]` for a secret, and U+FFFD for what cannot be shown.
Its changes are made to that view. Only the lines that differ are encoded again.
"""

import codecs
import difflib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from eeebot.agent.toolbox import ToolError
from eeebot.base import redaction
from eeebot.base.text import printable
from eeebot.runners import table

SECRET, UNSHOWN = "[secret]", "\ufffd"
_STAND_IN = re.compile(f"{re.escape(SECRET)}|{UNSHOWN}")
_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")
_MAX_COMPARED = 4_000_000  # Pairs of lines. Comparing can take that long.

Block = tuple[bool, range, range]  # Whether they are equal, old lines, new lines.


class Line(NamedTuple):
    shown: str
    hidden: tuple[str, ...]  # What each stand-in in it stands for.
    body: bytes
    end: bytes


class TextFile:
    def __init__(self, path: str, content: bytes) -> None:
        self._path, self._encoding = path, _encoding_of(path, content)
        self._mark = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
        parts = re.split(rb"(\r?\n)", content.removeprefix(self._mark))
        bodies, ends = parts[::2], [*parts[1::2], b""]
        texts = [body.decode(self._encoding, "surrogateescape") for body in bodies]
        self._is_undecodable = any(map(_ESCAPED_BYTE.search, texts))
        secret = _secrets_in("\n".join(texts))
        self._lines = [
            Line(*_view(text, secret), body, end)
            for text, body, end in zip(texts, bodies, ends, strict=True)
        ]
        self.text = "\n".join(line.shown for line in self._lines)

    def cuts_a_secret(self, passage: str) -> bool:
        """Whether the passage begins or ends in the middle of `[secret]`."""
        start = self.text.find(passage)
        marks = re.finditer(re.escape(SECRET), self.text) if start >= 0 else ()
        edges = (start, start + len(passage))
        has_secrets = any(p != SECRET and len(p) > 1 for each in self._lines for p in each.hidden)
        return has_secrets and any(m.start() < edge < m.end() for m in marks for edge in edges)

    def saved_as(self, text: str) -> bytes:
        """The content that has `text` as its view, with all else as it is now."""
        if self.text:
            text = text.replace("\r\n", "\n").removeprefix("\ufeff")
        shown = text.split("\n")
        lines: list[Line] = []
        for is_equal, old, new in blocks([line.shown for line in self._lines], shown):
            were = self._lines[old.start : old.stop]
            lines += were if is_equal else self._written(shown[new.start : new.stop], old)
        usual = self._end_near(len(self._lines))
        bodies = [line.body + (line.end or usual) for line in lines[:-1]]
        return self._as_declared(b"".join([self._mark, *bodies, lines[-1].body]))

    def _written(self, texts: Sequence[str], replaced: range) -> Iterator[Line]:
        were = self._lines[replaced.start : replaced.stop]
        alike = {line.shown: line for line in were}
        for place, text in enumerate(texts):
            if text in alike and not alike[text].hidden:
                yield alike[text]
                continue
            end = self._end_near(min(replaced.start + place, max(replaced.stop - 1, 0)))
            yield Line(text, (), self._encoded(text, self._hidden_in(text, were)), end)

    def _end_near(self, place: int) -> bytes:
        last = max(len(self._lines) - 2, 0)
        return self._lines[min(place, last)].end or b"\n"

    def _hidden_in(self, text: str, replaced: Sequence[Line]) -> tuple[str, ...]:
        """What a new line's stand-ins stand for, by the old line that it was moved or made from."""
        marks = tuple(_STAND_IN.findall(text))
        if not marks:
            return ()
        sources = [line for line in self._lines if line.hidden]
        if all(part in (SECRET, UNSHOWN) for line in sources for part in line.hidden):
            return marks  # In this file they stand for nothing, and are plain text.
        guesses: dict[int, set[tuple[str, ...]]] = defaultdict(set)
        for line in (*replaced, *(each for each in sources if each.shown.strip() == text.strip())):
            if kept := _carried_over(line, text):
                guesses[kept[0]].add(kept[1])
        if guesses and len(best := guesses[max(guesses)]) == 1:
            return best.pop()
        raise ToolError(
            f"Nothing changed: {marks[0]} stands for text that you cannot be shown, and would be "
            "written in its place. Use edit_file, with an `old` and a `new` that leave it out."
        )

    def _encoded(self, text: str, hidden: Sequence[str]) -> bytes:
        own = _STAND_IN.sub("", text)
        if self._is_undecodable and any(c > "\x7f" and c not in self.text for c in own):
            raise ToolError(
                f"Nothing changed: {self._path} is not UTF-8, and does not name its encoding. "
                "Add only ASCII to it."
            )
        parts = iter(hidden)
        try:
            own.encode(self._encoding)
            whole = _STAND_IN.sub(lambda _: next(parts), text)
            return whole.encode(self._encoding, "surrogateescape")
        except UnicodeEncodeError as error:
            raise _unfit(self._path, error, self._encoding) from None

    def _as_declared(self, content: bytes) -> bytes:
        """The change may have been to the line that names the encoding."""
        declared = _encoding_of(self._path, content)
        if declared == self._encoding:
            return content
        try:
            text = content.decode(self._encoding, "surrogateescape")
            return text.encode(declared, "surrogateescape")
        except UnicodeEncodeError as error:
            raise _unfit(self._path, error, declared) from None


def blocks(old: Sequence[str], new: Sequence[str]) -> Iterator[Block]:
    """How two lists of lines correspond."""
    head, tail = _shared_ends(old, new)
    before, after = old[head : len(old) - tail], new[head : len(new) - tail]
    yield True, range(head), range(head)
    is_large = len(before) * len(after) > _MAX_COMPARED
    matcher = difflib.SequenceMatcher(None, before, after, autojunk=is_large)
    for kind, start, stop, first, last in matcher.get_opcodes():
        yield kind == "equal", range(head + start, head + stop), range(head + first, head + last)
    yield True, range(len(old) - tail, len(old)), range(len(new) - tail, len(new))


def _shared_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    def shared(one: Sequence[str], other: Sequence[str]) -> int:
        differing = (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
        return next(differing, min(len(one), len(other)))

    head = shared(old, new)
    return head, shared(old[head:][::-1], new[head:][::-1])


def _carried_over(line: Line, text: str) -> tuple[int, tuple[str, ...]] | None:
    """How much `text` shares with the line's two ends, if all its stand-ins lie there."""
    old, new = line.shown.strip(), text.strip()
    head, tail = _shared_ends(old, new)
    first = len(_STAND_IN.findall(new[:head]))
    last = len(_STAND_IN.findall(new[len(new) - tail :]))
    if first + last != len(_STAND_IN.findall(new)):
        return None
    return head + tail, (*line.hidden[:first], *line.hidden[len(line.hidden) - last :])


def _secrets_in(text: str) -> set[str]:
    """Line by line, so that one of several lines leaves the numbering as it is."""
    values = [*redaction.secrets(), *(match["value"] for _, match in redaction.find(text))]
    return {part for value in values if value in text for part in value.split()}


def _view(text: str, secrets: set[str]) -> tuple[str, tuple[str, ...]]:
    present = sorted((each for each in secrets if each in text), key=len, reverse=True)
    if not present and printable(text) == text and not _STAND_IN.search(text):
        return text, ()
    hidden = []

    def show(found: re.Match[str]) -> str:
        part = found[0]
        shown = SECRET if part in present else printable(part)
        if shown in (SECRET, UNSHOWN):
            hidden.append(part)
        return shown

    pattern = "|".join([*map(re.escape, [*present, SECRET]), r"[^\t -~]"])
    return re.sub(pattern, show, text), tuple(hidden)


def _encoding_of(path: str, content: bytes) -> str:
    runner = table.of_file(path)
    return runner.encoding(content) if runner else "utf-8"


def _unfit(path: str, error: UnicodeEncodeError, encoding: str) -> ToolError:
    character = ascii(error.object[error.start])
    return ToolError(f"Nothing changed: {path} is in {encoding}, which has no {character}.")
