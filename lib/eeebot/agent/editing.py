"""Replaces one passage of a text, or says exactly why it cannot."""

import difflib
import re

from eeebot.agent.toolbox import ToolError


def replace_once(text: str, old: str, new: str) -> tuple[str, int]:
    """The edited text and the line of the edit. `text` has LF for every line end."""
    old, new = old.replace("\r\n", "\n"), new.replace("\r\n", "\n")
    if not old:
        raise ToolError("`old` is empty. Quote the text to replace, or use write_file.")
    if old == new:
        raise ToolError("`old` and `new` are the same, so nothing changed.")
    found, applied = _occurrences(old, text), _occurrences(new, text) if new.strip() else []
    # An edit that only adds text leaves `old` in place, so repeating it would add the text twice.
    pending = [(a, b) for a, b in found if not any(c <= a and b <= d for c, d in applied)]
    if not pending and applied:
        also = "" if found else f" `old` is not there.{_nearest(text, old)}"
        raise ToolError(
            f"Nothing changed: `new` is already at line {_line(text, applied[0][0])}, "
            f"so this edit seems to be applied already.{also}"
        )
    if not pending:
        raise ToolError(f"Nothing changed: `old` is not in the file.{_nearest(text, old)}")
    if len(found) > 1:
        lines = ", ".join(str(_line(text, start)) for start, _ in found[:10])
        raise ToolError(
            f"Nothing changed: `old` occurs {len(found)} times, at lines {lines}. "
            "Add the lines around the one that you mean, to both `old` and `new`."
        )
    start, end = found[0]
    return text[:start] + new + text[end:], _line(text, start)


def _occurrences(passage: str, text: str) -> list[tuple[int, int]]:
    """Every span, overlapping ones too."""
    return [found.span(1) for found in re.finditer(f"(?=({re.escape(passage)}))", text)]


def _line(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _nearest(text: str, old: str) -> str:
    if re.match(r"\d+\t", old):
        return " Leave out the line numbers, which are no part of the file."
    lines, wanted = text.split("\n"), old.strip("\n").split("\n")
    bare = [line.strip()[:200] for line in lines]
    longest = max(range(len(wanted)), key=lambda index: len(wanted[index].strip()))
    close = difflib.get_close_matches(wanted[longest].strip()[:200], bare, n=1)
    if not close or not close[0]:
        return " Read the file again and copy `old` from it."
    start = max(bare.index(close[0]) - longest, 0)
    passage = "\n".join(lines[start : start + len(wanted)])[:1500]
    return f" The closest text, from line {start + 1}, is below. Copy it exactly:\n{passage}"
