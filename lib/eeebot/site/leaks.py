"""Secrets in a page that is about to leave the host, by the gate's own idea of a secret."""

import re
from html import escape, unescape

from eeebot.base import redaction

_SPANS = re.compile(r"</?span[^>]*>")  # A diff's lines, which one private key runs across.


def find(page: bytes) -> dict[str, str]:
    """What kind each one is, by its value."""
    text = unescape(_SPANS.sub("", page.decode()))
    found = {match["value"]: kind for kind, match in redaction.find(text)}
    return found | {
        value: "one of this host's secrets" for value in redaction.secrets() if value in text
    }


def masked(page: bytes) -> bytes:
    pieces = {piece for value in find(page) for piece in value.splitlines() if len(piece) >= 8}
    for piece in sorted(pieces, key=len, reverse=True):
        page = page.replace(escape(piece).encode(), b"[secret]")
    return page
