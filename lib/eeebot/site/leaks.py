"""Secrets in a page that is about to leave the host, by the gate's own idea of a secret."""

import re
from html import escape, unescape

from eeebot.base import redaction
from eeebot.settings import host

_ADDRESS = re.compile(r"""https?://[^\s<"\\]*[^\s<"\\:,;).]|\b(\d+\.){3}\d+(:\d+)?""")
_GATEWAY = re.compile(r"\b[Tt]he gateway\b|(?<![\w/.-])[Gg]ateway: ")  # As our messages name it.
_PASSAGE = re.compile(r'[^<>"\n]+')  # A text between tags, or a string of JSON.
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


def without_addresses(text: str) -> str:
    return _ADDRESS.sub("the server", text)


def without_gateway(page: bytes) -> bytes:
    """For readers on other hosts: no address in what is said about the gateway."""
    text = _PASSAGE.sub(lambda found: _about_the_gateway(found[0]), page.decode())
    if own := re.search(r"://([^/?]+)", host.variable("EEEBOT_GATEWAY_URL")):
        # A bare name such as `llm` or `main` is also a word, so it counts only in an address.
        scheme = "(https?://)?" if re.search("[.:]", own[1]) else "https?://"
        address = rf"(?<![\w.-]){scheme}{re.escape(own[1])}(?![\w-]|[.:]\w)[\w/]*"
        text = re.sub(address, "the server", text)
    return text.encode()


def _about_the_gateway(passage: str) -> str:
    return without_addresses(passage) if _GATEWAY.search(passage) else passage
