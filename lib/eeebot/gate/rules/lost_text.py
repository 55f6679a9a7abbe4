"""The rule that no stand-in has taken the place of real text, by whatever tool."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import TYPE_CHECKING

from eeebot.base.redaction import redact
from eeebot.base.text import count, one_line
from eeebot.state.records import Finding

if TYPE_CHECKING:
    from eeebot.gate.candidate import Candidate

_NEAR = 3  # Lines between a note and the place where text has gone.
_REST = r"(?:(?:the |all )?(?:rest|remainder) of|(?:the |all )?(?:other|existing|remaining))"
_SAME = r"(?:unchanged|as before|as above|the same|omitted|truncated|goes here|here)"
_ELISION = re.compile(
    # A comment or a bracket, which says that something is left out and nothing more.
    rf"\s*(?:#|//|/\*|<!--|--|;|\.\.\.|…|[(\[])[\s.…(\[]*"
    rf"(?:(?:{_REST}|previous|keep)\b[\w ,`]{{0,60}}(?:\b{_SAME}(?: for brevity)?|\.\.\.|…)"
    rf"|(?:the )?rest of (?:the )?\w+|(?:[\w ]{{0,30}} )?(?:unchanged|same as before|for brevity))"
    rf"[\s.…)\]*/>-]*",
    re.IGNORECASE,
)


def elision(before: str, after: str) -> tuple[int, str] | None:
    """The line at which a note such as "the rest is unchanged" stands for text that has gone."""
    old, new = before.split("\n"), after.split("\n")
    known, kept = set(old), set(new)
    fresh = (n for n, line in enumerate(new) if line not in known and len(line) < 200)
    if not (notes := [n for n in fresh if _ELISION.fullmatch(new[n])]):
        return None
    matcher = SequenceMatcher(lambda line: not line.strip(), old, new)
    for _, start, end, first, last in matcher.get_opcodes():
        gone = {*filter(str.strip, old[start:end])} - kept
        for place in notes if len(gone) > 1 else ():
            if first - _NEAR <= place < last + _NEAR:
                return place + 1, new[place].strip()
    return None


def check(candidate: "Candidate") -> Iterator[Finding]:
    texts = {}
    for path, change in candidate.written.items():
        sides = [candidate.repository.read(e.id) if e and e.is_file else b"" for e in change]
        if b"\0" not in b"".join(sides):
            texts[path] = [side.decode(errors="surrogateescape") for side in sides]
    for path, (before, after) in texts.items():
        masked = after.count("[secret]") > before.count("[secret]")
        if masked and any(redact(old) != old for old, _ in texts.values()):
            yield _stand_in(path, "[secret] in place of the real text")
        if after.count("\ufffd") > before.count("\ufffd") and _lost_unprintables(before, after):
            yield _stand_in(path, "U+FFFD in place of characters that could not be shown")
        if found := elision(before, after):
            gone = len({*filter(str.strip, before.split("\n"))} - {*after.split("\n")})
            yield Finding(
                rule="lost_text",
                problem=f"{path} has `{one_line(found[1], 80)}`, and lost {count(gone, 'line')}",
                remedy="A note does not keep the text that it stands for. Put that back.",
                where=f"{path}:{found[0]}",
                needs_person=True,
            )


def _lost_unprintables(before: str, after: str) -> bool:
    odd = (each for each in set(before) - {"\n", "\t"} if not each.isprintable())
    return any(after.count(each) < before.count(each) for each in odd)


def _stand_in(path: str, what: str) -> Finding:
    remedy = "Restore the file, and change it with edit_file."
    return Finding(rule="lost_text", problem=f"{path} has {what}", remedy=remedy, where=path)
