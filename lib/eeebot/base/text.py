"""Keeps text from people, programs and models short, printable and inert."""

import json
import re

from eeebot.base.redaction import redact

REFUSAL_LIMIT = 4000  # What a server says when it refuses is kept whole, short of a flood.

_COLOUR_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)
_FILLER = frozenset(
    re.findall(
        r"\w+",
        "a an and add are as at be by create for from how in is it its make new of on or py "
        "script should so that the this to what when which with write",
    )
)


def printable(text: str) -> str:
    """Without the characters that steer a terminal or cannot be stored."""
    return _UNPRINTABLE.sub("\ufffd", _COLOUR_CODES.sub("", text).replace("\r\n", "\n"))


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(_ready_to_cut(text, limit).split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def clip(text: str, limit: int) -> str:
    """The start and the end of a long text, where causes and summaries stand."""
    text = _ready_to_cut(text, limit)
    if len(text) <= limit:
        return text
    head, tail = text[: limit // 3], text[-(limit - limit // 3) :]
    return f"{head}\n[… {len(text) - limit} characters cut …]\n{tail}"


def _ready_to_cut(text: str, limit: int) -> str:
    """Half a secret would no longer be recognised where text is stored, sent or shown."""
    text = printable(text)
    return redact(text) if len(text) > limit else text


def fenced(text: str) -> str:
    """In a fence longer than any run of backticks inside, so the text cannot close it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    return f"{fence}\n{text.rstrip()}\n{fence}"


def keywords(text: str) -> list[str]:
    """The words that say what a text is about, each once, in order."""
    words = re.findall(r"[^\W_]+", text.casefold())
    return list(dict.fromkeys(word for word in words if word not in _FILLER))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def digest(*parts: object) -> str:
    """Twelve hex digits that stand for the JSON-like `parts`."""
    import hashlib  # It loads OpenSSL, which an idle cycle does not need.

    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]
