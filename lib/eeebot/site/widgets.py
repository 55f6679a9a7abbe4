"""The parts that pages are made of."""

import re
from collections.abc import Iterable, Mapping, Sequence

from eeebot.base.text import clip, count
from eeebot.site.markup import Html, Node, h, render
from eeebot.site.words import plain

MAX_ITEMS = 30
_TONES = {
    "good": "PASS integrated green passed clean verified promoted supported helps active done "
    "fresh present new met ok proven",
    "bad": "BLOCK blocked red failed hung crashed uncollectable findings refuted harms rejected "
    "error invalid probe_unavailable unreadable missed problem stopped",
    "warn": "reverted in_review revised candidate waiting flaky stale paused parked fallback "
    "withheld unavailable interrupted set_aside WAIT needs_person troubled review question "
    "unproven overdue",
    "info": "open running current present_uninitialized",
}
_TONE_OF = {word: tone for tone, words in _TONES.items() for word in words.split()}


def tone(word: str) -> str:
    return _TONE_OF.get(word, "plain")


def badge(word: str) -> Html:
    return h.span(plain(word), cls=f"badge {tone(word)}")


def tag(word: str) -> Html:
    return h.span(word, cls="tag")


def command(line: str) -> Html:
    return h.code(line, cls="command")


def note(*text: Node) -> Html:
    return h.p(text, cls="note")


def notice(kind: str, *text: Node) -> Html:
    return h.p(text, cls=f"notice {kind}")


def message(text: str) -> list[Node]:
    """One of eeebot's own, which puts commands in backticks."""
    parts = re.split(r"`([^`]+)`", text)
    return [h.code(part) if place % 2 else part for place, part in enumerate(parts)]


def outcome(name: str, reason: str, title: str = "") -> Node:
    """A reason that only repeats the title above it is left out."""
    return h.b(plain(name), cls=tone(name)), reason != title and (": ", message(reason))


def prose(text: str) -> Html:
    """Borrowed text, with its line breaks."""
    return h.p(clip(text.strip(), 4000), cls="prose")


def output(text: str, limit: int = 8000) -> Html:
    return h.pre(clip(text.strip("\n"), limit))


def fold(summary: Node, *inside: Node) -> Html:
    return h.details(h.summary(summary), inside)


def joined(parts: Iterable[Node], between: str = " · ") -> list[Node]:
    spaced: list[Node] = [each for part in parts if part for each in (between, part)]
    return spaced[1:]


def codes(texts: Iterable[str]) -> list[Node]:
    return joined(map(h.code, texts), ", ")


def facts(pairs: Mapping[str, Node]) -> Html:
    """Labelled values. An empty one is left out."""
    values = {name: Html(render(value)) for name, value in pairs.items()}
    return h.dl(((h.dt(name), h.dd(v)) for name, v in values.items() if v.source), cls="facts")


def item(mark: Node, title: Node, meta: Iterable[Node] = (), *more: Node, cls: str = "") -> Html:
    below = joined(meta)
    text = h.div(h.div(title, cls="title"), below and h.div(below, cls="meta"), more)
    return h.li(h.div(mark, cls="mark"), text, cls=cls or None)


def items(entries: Iterable[Html], most: int = MAX_ITEMS) -> Node:
    listed = list(entries)
    rest = len(listed) > most and note(f"… and {count(len(listed) - most, 'other')}.")
    return listed and [h.ul(listed[:most], cls="items"), rest]


def table(headings: Sequence[str], rows: Iterable[Sequence[Node]]) -> Html:
    """A heading that starts with # is over numbers. On a phone, a wide row becomes a card."""
    columns = [(text.lstrip("#"), "number" if text[0] == "#" else None) for text in headings]

    def cells(row: Sequence[Node]) -> Iterable[Html]:
        for cell, (label, cls) in zip(row, columns, strict=True):
            yield h.td(cell, cls=cls, data_label=label)

    head = h.thead(h.tr(h.th(label, cls=cls, scope="col") for label, cls in columns))
    return h.table(
        head, h.tbody(h.tr(cells(row)) for row in rows), cls="wide" if len(columns) > 4 else None
    )


def pager(older: tuple[str, str] | None, newer: tuple[str, str] | None) -> Html:
    """Each side is a label and an address."""
    return h.nav(
        older and h.a(f"← {older[0]}", href=older[1], rel="prev"),
        newer and h.a(f"{newer[0]} →", href=newer[1], rel="next"),
        cls="pager",
        aria_label="Pages",
    )


def columns(*stacks: Node) -> Html:
    return h.div((h.div(stack, cls="stack") for stack in stacks if stack), cls="columns")
