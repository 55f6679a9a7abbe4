"""As much of a file as a task calls for and a request has room for."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from eeebot.base.text import fenced
from eeebot.runners import table

_CONTEXT_LINES = 12
_DEFINITION_LINES = 60
_OPENING_LINES = 30
_MAX_NAMES = 15
_MAX_NAMESAKES = 3
_MAX_QUOTES = 6
_QUOTED = re.compile(r"""(?<!\w)(['"`])(.{6,200}?)\1(?!\w)""")


def literals(text: str) -> list[str]:
    """What a person would search for: words in quotes, and names such as `load_default`."""
    names = re.findall(r"(?<![\w./])[^\W_]+(?:_[^\W_]+)+(?![\w/]|\.\w)", text)
    return list(dict.fromkeys([*(words for _, words in _QUOTED.findall(text)), *names]))[:10]


def outline(path: str, text: str, subject: str, with_lines: bool = False) -> str:
    """The top-level definitions. Of many, those that the subject names come first."""
    names, words = table.definitions(path, text), set(re.findall(r"\w+", subject))
    best = sorted(names, key=lambda name: (name not in words, name.startswith("_")))
    listed = [f"{name} (line {names[name]})" if with_lines else name for name in best[:_MAX_NAMES]]
    return ", ".join(listed + [f"and {len(best) - _MAX_NAMES} more"] * (len(best) > _MAX_NAMES))


def section(path: str, text: str, subject: str, room: int) -> str:
    if len(text) <= room:
        return f"## {path} (whole file)\n{fenced(text)}"
    lines = text.removesuffix("\n").split("\n")
    sections = []
    shown: set[int] = set()
    for span in _spans_that_matter(path, lines, subject):
        taken = span[:_DEFINITION_LINES]
        part = "\n".join(lines[taken.start : taken.stop]).rstrip()
        if len(part) <= room and shown.isdisjoint(taken):
            last = span.start + part.count("\n") + 1
            rest = f" (it goes on to {span.stop})" if taken != span else ""
            sections.append(f"## {path}, lines {span.start + 1}-{last}{rest}\n{fenced(part)}")
            room -= len(part)
            shown.update(taken)
    if sections:
        return "\n\n".join(sections)
    defined = outline(path, text, subject, with_lines=True)
    heading = f"## {path} may matter too ({len(lines)} lines, not shown)"
    return f"{heading}\nIt defines: {defined}" if defined else heading


def _spans_that_matter(path: str, lines: list[str], subject: str) -> Iterator[range]:
    """The definitions that the subject names, the lines that it cites, and those that it quotes."""
    yield from _definitions_named(path, lines, subject)
    for number in map(int, re.findall(rf"{re.escape(path)}(?::|\", line )(\d+)", subject)):
        yield range(max(number - _CONTEXT_LINES, 0), number + _CONTEXT_LINES)
    quoted = [words for _, words in _QUOTED.findall(subject) if " " in words]
    hits = (n for n, line in enumerate(lines) if any(words in line for words in quoted))
    for number in islice(hits, _MAX_QUOTES):
        yield range(max(number - 4, 0), number + 2)
    if path.endswith((".md", ".rst")):  # Where a change log takes its next entry.
        yield range(_OPENING_LINES)


def _definitions_named(path: str, lines: list[str], subject: str) -> Iterator[range]:
    """`Owner.member` names that member alone. A name that many things have names none."""
    words = set(re.findall(r"\w{3,}", subject))
    spans: defaultdict[str, list[range]] = defaultdict(list)
    for start, line in enumerate(lines):
        for name in words.intersection(table.definitions(path, line, nested=True)):
            spans[name].append(_definition_at(lines, start))
    members, covered = [], set()
    for owner, member in re.findall(r"\b(?=(\w+)(?:\.|::)(\w+))", subject):
        around = spans.get(owner, [])
        if inside := [s for s in spans.get(member, []) if any(s.start in a for a in around)]:
            members += inside
            covered |= {owner, member}
    yield from members
    alone = (each for name, each in spans.items() if name not in covered)
    yield from (span for each in alone if len(each) <= _MAX_NAMESAKES for span in each)


def _definition_at(lines: list[str], start: int) -> range:
    indent = len(lines[start]) - len(lines[start].lstrip())
    outside = re.compile(rf"\s{{0,{indent}}}[^\s)}}\]]")
    end = next((n for n in range(start + 1, len(lines)) if outside.match(lines[n])), len(lines))
    while not lines[end - 1].strip():
        end -= 1
    return range(start, end)
