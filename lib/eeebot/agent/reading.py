"""How the reading tools word their answers. Each says where it is, and what it leaves out."""

import re
from itertools import islice

from eeebot.agent.toolbox import ToolError
from eeebot.base.text import clip, count, one_line, printable
from eeebot.git.repository import Repository

ANSWER_CHARACTERS = 6000
MAX_MATCHES = 50
MAX_COMMITS, MAX_SEARCHED_COMMITS = 10, 500
_LINE_CHARACTERS = 200


def numbered(path: str, text: str, start: int, end: int | None) -> str:
    if not text:
        return "(The file is empty.)"
    lines, first = text.removesuffix("\n").split("\n"), max(start, 1)
    if first > len(lines):
        raise ToolError(f"{path} has only {count(len(lines), 'line')}.")
    if end is not None and end < first:
        raise ToolError("`end_line` is before `start_line`.")
    wanted = (f"{n}\t{line}" for n, line in enumerate(lines[first - 1 : end], first))
    shown = _that_fit([_cut(line, ANSWER_CHARACTERS - 100) for line in islice(wanted, 3000)])
    last = first + len(shown) - 1
    more = f" For more, call read_file with start_line={last + 1}." if last < len(lines) else ""
    return "\n".join([f"[{path}, lines {first}-{last} of {len(lines)}.{more}]", *shown])


def matches(pattern: str, path: str, output: str) -> str:
    """From the output of `grep -nHZ` with context, which is shown if there is room for it."""
    rows = re.findall(r"^(?:\./)?([^\0\n]+)\0(\d+)([:-])(.*)$|^--$", output, re.M)
    lines = [
        f"{file}{mark}{number}{mark}{_cut(printable(text.rstrip()))}" if file else "--"
        for file, number, mark, text in rows
    ]
    hits = [line for line, row in zip(lines, rows, strict=True) if row[2] == ":"]
    subject = f"`{one_line(pattern, 100)}` in {'the repository' if path == '.' else path}"
    if not hits:
        return f"No match for {subject}."
    is_whole = "bytes cut …]" not in output
    heading = f"{'' if is_whole else 'At least '}{count(len(hits), 'line')} with {subject}"
    if is_whole and len(hits) <= MAX_MATCHES and _that_fit(lines) == lines:
        return "\n".join([f"[{heading}.]", *lines])
    shown = _that_fit(hits[:MAX_MATCHES])
    advice = "Narrow the pattern or the path for more."
    return "\n".join([f"[{heading}; {len(shown)} shown, without context. {advice}]", *shown])


def commits(repository: Repository, base: str, path: str) -> str:
    """The latest that changed a file or folder."""
    found = []
    for commit in islice(repository.first_parents(base), MAX_SEARCHED_COMMITS):
        parent = next(iter(commit.parents), None)
        if not path or repository.entry(commit.id, path) != repository.entry(parent, path):
            found.append(f"{commit.id[:7]} {one_line(commit.message.partition(chr(10))[0], 100)}")
        if len(found) == MAX_COMMITS:
            break
    return "\n".join(found) or f"None of the last {MAX_SEARCHED_COMMITS} commits changed it."


def first(lines: list[str], most: int, advice: str) -> str:
    rest = [f"[{len(lines) - most} more. {advice}]"] if len(lines) > most else []
    return clip("\n".join([*lines[:most], *rest]), ANSWER_CHARACTERS)


def _cut(line: str, most: int = _LINE_CHARACTERS) -> str:
    if len(line) <= most:
        return line
    return f"{one_line(line, most)} [The line is cut: it has {len(line):,} characters.]"


def _that_fit(lines: list[str]) -> list[str]:
    room = ANSWER_CHARACTERS
    for place, line in enumerate(lines):
        room -= len(line) + 1
        if room < 0 and place:
            return lines[:place]
    return lines
