"""Commit messages in which no borrowed text can pass for a trailer, or act on a forge."""

import re
import textwrap
from collections.abc import Mapping

from eeebot.base.text import one_line

# A forge acts on these wherever they stand in a message: mentions, closings, and skipping CI.
_ACTIVE = re.compile(
    r"(?<![A-Za-z0-9])@(?=\w)"
    r"|\[(?:skip[ -]ci|ci[ -]skip|no ci|skip actions|actions skip)\]"
    r"|(?P<verb>(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?|reopen(?:s|ed)?)(?:\s*:)?\s*)"
    r"(?:(?:[\w.-]+/[\w.-]+)?[#!]|GH-|https?:(?=\S{1,300}/(?:issues|pulls?)/\d))",
    re.IGNORECASE,
)
_LOOK_ALIKES = str.maketrans("@#!-:[]", "\uff20\uff03\uff01\u2010\uff1a()")


def inert(text: str) -> str:
    """With look-alikes for the characters that would make a forge act."""

    def defused(found: re.Match[str]) -> str:
        verb = found["verb"] or ""
        return verb + found[0][len(verb) :].translate(_LOOK_ALIKES)

    return _ACTIVE.sub(defused, text)


def compose(subject: str, facts: Mapping[str, str | None], **trailers: str | None) -> str:
    """A subject, labelled facts, and `Eeebot-*` trailers. Empty ones are left out."""
    # A fact's later lines are indented, so only our own words ever start a line.
    body = [
        textwrap.fill(
            inert(one_line(text, 500)),
            width=76,
            initial_indent=f"{label:<9} ",
            subsequent_indent=" " * 10,
            break_long_words=False,
            break_on_hyphens=False,
        )
        for label, text in facts.items()
        if text
    ]
    ids = [f"Eeebot-{key.title()}: {one_line(value)}" for key, value in trailers.items() if value]
    paragraphs = (inert(one_line(subject, 150)), "\n".join(body), "\n".join(ids))
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def trailer(message: str, key: str) -> str | None:
    found = re.search(rf"^Eeebot-{key.title()}: (.+)$", message, re.MULTILINE)
    return found[1] if found else None
