"""Borrowed text in Markdown for a forge. It stays text, also once a squash makes it a message."""

import re
import textwrap

from eeebot.base.text import clip, one_line, printable
from eeebot.git.messages import inert

_MARKUP = re.compile(r"[\\`*\[\]<>~|$&]|(?<![^\W_])_|_(?![^\W_])")
_WIDTH = 88


def plain(text: str, limit: int = 400) -> str:
    """For the middle of a line."""
    return _MARKUP.sub(lambda found: f"\\{found[0]}", inert(one_line(text, limit)))


def block(text: str, limit: int = 2000) -> str:
    """A code block that nothing in it can end. Indented, so no line can pass for a trailer."""
    text = inert(clip(printable(text).strip("\n"), limit))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{textwrap.indent(text, ' ')}\n{fence}"


def prose(*paragraphs: str) -> str:
    """A code block whose lines need no scrolling."""
    lines = (line for each in paragraphs for line in inert(printable(each)).splitlines())
    wrapper = textwrap.TextWrapper(_WIDTH, break_long_words=False, break_on_hyphens=False)
    return block("\n".join(map(wrapper.fill, lines)))
