"""The Test Anything Protocol up to version 14, with subtests before their parent or in braces."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from textwrap import dedent

from eeebot.runners.formats.cases import Case, UnreadableError, require_within_limits
from eeebot.runners.report import COLOUR, MAX_DETAIL

_POINT = re.compile(r"(not )?ok(?: +(\d+))?(?: +-)?(?: +(.*))?")
_PLAN = re.compile(r"1\.\.(\d{1,9})(?: *#.*)?")
_DIRECTIVE = re.compile(r"(?:^|(?<= ))# *(?:(skip|todo\b)|time=)", re.IGNORECASE)
_TAPE = re.compile(r"^# tests \d+\r?\n# pass  \d+", re.MULTILINE)
_INDENT = 4


class _UnfinishedError(UnreadableError):
    """Tests began, and the report ends before they do."""


@dataclass
class _Point:
    titles: tuple[str, ...]
    status: str
    detail: list[str] = field(default_factory=list)
    children: list["_Point"] = field(default_factory=list)


@dataclass
class _Level:
    points: list[_Point] = field(default_factory=list)
    planned: int | None = None

    def finished(self, needs_a_plan: bool = False) -> list[_Point]:
        error = _UnfinishedError if self.points else UnreadableError
        if self.planned is None and needs_a_plan:
            raise error("is cut off, or is not TAP: it has no plan, such as 1..3")
        if self.planned not in (None, len(self.points)):
            raise error(f"plans {self.planned} tests, and has {len(self.points)}")
        return self.points


def read(content: bytes) -> Iterator[Case]:
    text = COLOUR.sub("", content.decode("utf-8-sig", "replace"))
    reader, lines = _Reader(has_headings=bool(_TAPE.search(text))), text.split("\n")
    if _POINT.fullmatch(lines[-1].strip()):
        raise UnreadableError("is cut off: its last test has no line end")
    for line in lines:
        reader.take(line.rstrip())
    return _cases(reader.finished(), ())


def is_unfinished(content: bytes) -> bool:
    """Tape and Perl's tools stop so when the code under test throws."""
    try:
        read(content)
    except UnreadableError as error:
        return isinstance(error, _UnfinishedError)
    return False


def _cases(points: list[_Point], parents: tuple[str, ...]) -> Iterator[Case]:
    """A group is a test of its own only if it fails while nothing in it does."""
    for point in points:
        titles = (*parents, *point.titles)
        inner = list(_cases(point.children, titles))
        if point.status == "skipped":
            inner = [case._replace(status="skipped") for case in inner]
        yield from inner
        is_own_failure = point.status == "failed" and all(c.status != "failed" for c in inner)
        if is_own_failure or not inner:
            detail = dedent("\n".join(point.detail)) if point.status == "failed" else ""
            yield Case(titles, "crashed" if inner else point.status, detail)


class _Reader:
    def __init__(self, has_headings: bool) -> None:
        """Tape names a test in a comment, and gives most of its assertions one of a few titles."""
        self._has_headings = has_headings
        self._heading: tuple[str, ...] = ()
        self._levels = [_Level()]  # By depth.
        self._count = 0
        self._last: _Point | None = None
        self._follows_a_point = False
        self._yaml_ends_at: str | None = None
        self._comments: list[str] = []  # Since the last test.

    def take(self, line: str) -> None:
        text = line.lstrip(" ")
        indent = len(line) - len(text)
        follows_a_point, self._follows_a_point = self._follows_a_point, False
        if self._yaml_ends_at:
            self._take_yaml(line)
        elif text == "---" and follows_a_point:
            self._yaml_ends_at = " " * indent + "..."
        elif text.startswith("Bail out!"):
            raise UnreadableError(f"ends with: {text[:200]}")
        elif text.startswith("#"):
            self._take_comment(text)
        elif indent % _INDENT == 0:
            self._take_statement(text, indent // _INDENT)

    def finished(self) -> list[_Point]:
        self._explain_the_last()
        if self._yaml_ends_at or self._levels[1:]:
            raise UnreadableError("is cut off")
        return self._levels[0].finished(needs_a_plan=True)

    def _take_yaml(self, line: str) -> None:
        if line == self._yaml_ends_at:
            self._yaml_ends_at = None
        elif self._last and not line.lstrip().startswith("duration_ms:"):
            self._last.detail.append(line)

    def _take_comment(self, text: str) -> None:
        """Shell and Perl tools explain a failure after it. Node prints a crash before it."""
        if self._has_headings:
            self._heading = (text[2:],)
        elif not text.startswith("# Subtest") and len(self._comments) <= MAX_DETAIL:
            self._comments.append(text[2:])

    def _take_statement(self, text: str, depth: int) -> None:
        if point := _POINT.fullmatch(text):
            self._take_point(point, depth)
        elif plan := _PLAN.fullmatch(text):
            self._explain_the_last()
            level = self._level(depth)
            level.planned = (level.planned or 0) + int(plan[1])  # Several streams, end to end.
        elif text == "}" and self._levels[depth + 1 :] and self._levels[depth].points:
            self._levels[depth].points[-1].children = self._close_below(depth)

    def _take_point(self, found: re.Match[str], depth: int) -> None:
        self._count += 1
        level = self._level(depth)
        title = (found[3] or "").removesuffix(" {")
        directive = _DIRECTIVE.search(title)
        title = re.sub(r"\\([\\#])", r"\1", title[: directive.start() if directive else None])
        status = "failed" if found[1] else "passed"
        self._explain_the_last()
        point = _Point(
            (*self._heading, title.strip() or f"test {len(level.points) + 1}"),
            "skipped" if directive and directive[1] else status,
            self._comments,
            self._close_below(depth),
        )
        level.points.append(point)
        self._last, self._comments, self._follows_a_point = point, [], True

    def _explain_the_last(self) -> None:
        if self._last and self._last.status == "failed" and not self._last.detail:
            self._last.detail, self._comments = self._comments, []

    def _level(self, depth: int) -> _Level:
        require_within_limits(self._count, depth)
        self._levels += [_Level() for _ in range(depth + 1 - len(self._levels))]
        return self._levels[depth]

    def _close_below(self, depth: int) -> list[_Point]:
        points = [point for level in self._levels[depth + 1 :] for point in level.finished()]
        del self._levels[depth + 1 :]
        return points
