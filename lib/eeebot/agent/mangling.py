"""Recognises text that was damaged on its way from the model, and what a rewrite lost unmeant."""

import re
import unicodedata
from contextlib import suppress

from eeebot.agent.text_file import blocks
from eeebot.runners import table

_PROSE = (".md", ".markdown", ".mdx", ".rst", ".txt")
_QUOTED = re.compile(r"\"(?:\\.|[^\"\\\n])*\"|'(?:\\.|[^'\\\n])*'|`[^`\n]*`|(?:#|//).*")
_PLAIN = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--", "\u200b\u200c\u200d\xad")
# Each counts only in a file that has no such text already.
_SIGNS = {
    "a NUL character": r"\x00",
    "a note from a tool's answer": r"^\[… \d+ \w+ cut …\]$|^\[.+, lines \d+-\d+ of \d+\.",
    "the markers of a conflict or a patch": r"^(?:<{7}|>{7}) \w|^\*\*\* Begin Patch$",
    "a part of the tool call's markup": r"^</(?:tool_call|parameter|function|think)>\s*\Z",
}
_SIGNS_OUTSIDE_TABLES = {"the line numbers that read_file shows": r"\A(?:\d+\t.*\n){2}"}
_SIGNS_IN_CODE = {  # Outside its strings and comments.
    "HTML entities in place of characters": r"(?:-|=| )&[lg]t;|&quot;|&amp;&amp;",
    r"\n in place of its line breaks": r"\A.*\\n(?: {2}|\\n\w|\\t\w).*\n?\Z",
}


def sign_in(path: str, before: str, written: str, after: str) -> str | None:
    """What shows that `written`, by which `before` becomes `after`, is not as it was meant."""
    lines = set(before.split("\n"))
    new_lines = [line for line in after.split("\n") if line not in lines]
    signs = [(_SIGNS, before, written)]
    if not path.endswith((".tsv", ".tab")):
        signs.append((_SIGNS_OUTSIDE_TABLES, before, written))
    if table.of_file(path) and not path.endswith((".jsx", ".tsx")):
        # Whole lines, since a passage may lie inside a string.
        code = _QUOTED.sub("", "\n".join(new_lines))
        signs.append((_SIGNS_IN_CODE, _QUOTED.sub("", before), code))
    for patterns, old, new in signs:
        for sign, pattern in patterns.items():
            if re.search(pattern, new, re.M) and not re.search(pattern, old, re.M):
                return sign
    if "```" not in before and not path.endswith(_PROSE) and _is_fenced(written):
        return "a Markdown fence around it"
    if any(_unscrambled(line) in lines for line in new_lines):
        return "characters that were decoded wrongly"
    return None


def sign_in_rewrite(path: str, before: str, written: str) -> str | None:
    """The same, for what replaces a whole file."""
    if before.count("\n") > 1 and "\n" not in written.strip() and written.count("\\n") > 1:
        return r"\n in place of its line breaks"
    if _is_fenced(written) and before and not before.startswith("```"):
        return "a Markdown fence around it"
    if "\n\t" in before and "\n\t" not in written and "\n  " in written and "\n  " not in before:
        return "spaces where the file is indented with tabs"
    return sign_in(path, before, written, written)


def with_details_of(before: str, written: str) -> tuple[str, int]:
    """A rewrite with what a model drops unawares put back, and in how many lines that was.

    Those are the last line break, spaces at a line's end, and characters that look like plainer
    ones. Where nothing else differs, they were the point.
    """
    old, new = before.removesuffix("\n").split("\n"), written.removesuffix("\n").split("\n")
    plain_old, plain_new = list(map(_plain, old)), list(map(_plain, new))
    if not before or not written or plain_old == plain_new:
        return written, 0
    kept = 0
    for is_equal, were, now in blocks(plain_old, plain_new):
        for was, place in zip(were, now, strict=True) if is_equal else ():
            if old[was] != new[place] == plain_new[place]:
                new[place], kept = old[was], kept + 1
    return "\n".join(new) + "\n" * before.endswith("\n"), kept


def _plain(line: str) -> str:
    if line.isascii():
        return line.rstrip()
    return unicodedata.normalize("NFC", line).translate(_PLAIN).replace("\xa0", " ").rstrip()


def _is_fenced(text: str) -> bool:
    lines = text.strip().split("\n")
    return len(lines) > 2 and lines[0].startswith("```") and lines[-1] == "```"


def _unscrambled(line: str) -> str | None:
    """What the line was, if it is UTF-8 that was read as a Western code page."""
    for encoding in () if line.isascii() else ("cp1252", "latin-1"):
        with suppress(UnicodeError):
            return line.encode(encoding).decode()
    return None
