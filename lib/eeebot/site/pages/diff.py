"""What a cycle wrote. Files that the gate names come first, and untested lines are marked."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from eeebot.audit import logbook
from eeebot.base.text import count
from eeebot.site.markup import Html, h
from eeebot.site.panels import Reading, absent, nothing_yet
from eeebot.site.view import View
from eeebot.site.widgets import note
from eeebot.state.records import Cycle

MAX_DIFF_LINES = 1500
WITHHELD = "Withheld, since the gate found a secret in this cycle's work."
_LONGEST_LINE = 500
_LINE_KINDS = {"+": "added", "-": "removed", "@": "hunk"}


class File(NamedTuple):
    path: str
    lines: list[str]


def reading(view: View, cycle: Cycle) -> Reading:
    if holds_a_secret(cycle):
        return absent(WITHHELD)
    patch = logbook.patch_of(view.instance, cycle)
    if patch is None:
        return absent("This clone no longer has the cycle's commits.")
    if not patch:
        return nothing_yet("This cycle changed no file.")
    verdict = cycle.get("gate")
    findings = verdict.get("findings", []) if verdict else []
    named = " ".join(f"{each['problem']} {each.get('where', '')}" for each in findings)
    not_run = verdict["proof"].get("not_run", {}) if verdict and "proof" in verdict else {}
    files = sorted(_files(patch), key=lambda file: file.path not in named)

    shown, room = [], MAX_DIFF_LINES
    for file in files:
        shown.append(_drawn(file, max(room, 0), not_run.get(file.path, [])))
        room -= len(file.lines)
    more = f"… and {count(-room, 'more line')}: ", h.code(f"eeebot show {cycle['id']} --diff")
    key = not_run and note(
        h.span("No test ran the lines that are marked like this.", cls="not-run")
    )
    return Reading((key or None, shown, room < 0 and note(more)), cycle["finished"])


def holds_a_secret(cycle: Cycle) -> bool:
    findings = cycle["gate"].get("findings", []) if "gate" in cycle else []
    return any(finding["rule"] == "secrets" for finding in findings)


def _files(patch: str) -> Iterator[File]:
    for text in re.split(r"(?m)^diff --git a/", patch)[1:]:
        names, *lines = text.removesuffix("\n").split("\n")
        start = next((place for place, line in enumerate(lines) if line.startswith("@@")), 0)
        yield File(names[: (len(names) - len(" b/")) // 2], lines[start:])


def _drawn(file: File, room: int, not_run: Collection[int]) -> Html:
    signs = [line[:1] for line in file.lines]
    title = (
        h.code(file.path),
        h.span(f"+{signs.count('+')}", cls="good"),
        h.span(f"-{signs.count('-')}", cls="bad"),
        room < len(file.lines) and h.span("cut short", cls="meta"),
    )
    lines = h.pre(_lines(file.lines[:room], not_run))
    return h.details(h.summary(title), lines, cls="diff", open=room > 0)


def _lines(lines: list[str], not_run: Collection[int]) -> Iterator[Html]:
    number = 0  # In the new file.
    for line in lines:
        if hunk := re.match(r"@@ -\S+ \+(\d+)", line):
            number = int(hunk[1]) - 1
        number += line[:1] in "+ "
        text = line[:_LONGEST_LINE], len(line) > _LONGEST_LINE and "…", "\n"
        if line[:1] == "+" and number in not_run:
            yield h.span(text, cls="added not-run", title="No test ran this line")
        else:
            yield h.span(text, cls=_LINE_KINDS.get(line[:1]))
