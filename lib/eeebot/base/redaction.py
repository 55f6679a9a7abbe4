"""Finds secrets, by their shape or because the host has them, and takes them out of text.

Only the boundaries call `redact`: where text is stored, sent or shown, and where it is cut.
"""

import os
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any, TypeVar

T = TypeVar("T")

_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nt]))"  # Also after an escape, as in JSON.
_SHAPES = {
    "a private key": r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:\\+[nr]|[\s\"'])*"
    r"(?P<value>(?:[A-Za-z0-9+/=]{20,}(?:\\+[nr]|\s)*){2,}[A-Za-z0-9+/=]*)",
    "an AWS key": r"(?P<value>(?:AKIA|ASIA)[A-Z0-9]{16})\b",
    "a GitHub token": r"(?P<value>gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,})",
    "a Slack token": r"(?P<value>xox[a-z]-[A-Za-z0-9-]{20,})",
    "a Telegram token": r"(?:bot)?(?P<value>\d{8,10}:AA[\w-]{30,})",
    "a signed token": r"(?P<value>eyJ[\w-]{15,}\.eyJ[\w-]{15,}\.[\w-]{30,})",
    "an API key": r"(?P<value>(?:sk-|[sr]k_live_|glpat-|pypi-|AIza)(?=[\w-]{0,80}\d)[\w-]{20,}"
    r"|(?:hf|npm|gsk)_[A-Za-z0-9]{30,})",
    "a password in an address": r"[a-z]{2,20}://[\w.-]{1,64}:(?P<value>[\w%+=!~-]{16,})@",
    "a key or password": r"(?i:api_?key|secret(?:_\w{0,12}key)?|token|passw(?:or)?d)"
    r"\\*[\"']? *[:=] *\\*[\"']?(?P<value>(?=[\w/+]{0,40}\d)[A-Za-z0-9/+]{24,})(?![\w(.])",
}
_SECRET_NAME = re.compile(r"(^|_)(KEY|TOKEN|SECRET|PASSWORD)$|^EEEBOT_WEBHOOK_URL$")
_SHORTEST_SECRET = 12  # Shorter values are stand-ins such as "ollama", and are ordinary words.
_LONG_WORD = re.compile(r"[\w%+=!~/-]{16}")
_MARKS = re.compile(
    r"BEGIN|A[KS]IA|gh._|github_|xox|:AA|eyJ|sk-|k_live|glpat|pypi-|AIza|(hf|npm|gsk)_|://"
    r"|(?i:key|secret|token|passw)"
)
_PLACEHOLDER = r"(?i)example|placeholder|dummy|fake|sample|your|changeme|redacted|xxxx|[-_]test[-_]"


def find(text: str) -> Iterator[tuple[str, re.Match[str]]]:
    """What kind each one is, and a match whose group `value` is the secret."""
    # Every shape has both, and compiling the shapes is slow.
    if not (_LONG_WORD.search(text) and _MARKS.search(text)):
        return
    for kind, shape in _compiled().items():
        for match in shape.finditer(text):
            if _is_real(match["value"]):
                yield kind, match


def secrets() -> list[str]:
    """The host's own, from the environment. Longest first."""
    values = (os.environ[name].strip() for name in os.environ if _SECRET_NAME.search(name))
    return sorted((value for value in values if len(value) >= _SHORTEST_SECRET), key=len)[::-1]


def redact(value: T) -> T:
    """A text, or a copy of a JSON-like value, with `[secret]` in place of each secret."""
    own = secrets()

    def clean(part: Any) -> Any:
        if isinstance(part, dict):
            return {clean(key): clean(item) for key, item in part.items()}
        if isinstance(part, list | tuple):
            return list(map(clean, part))
        if not isinstance(part, str):
            return part
        for secret in (*own, *_by_shape(part)):
            part = part.replace(secret, "[secret]")
        return part

    cleaned: T = clean(value)
    return cleaned


@lru_cache(512)  # The executor's whole history is sent and saved again at every step.
def _by_shape(text: str) -> list[str]:
    return sorted({match["value"] for _, match in find(text)}, key=len, reverse=True)


def _is_real(value: str) -> bool:
    is_words = re.fullmatch(r"([a-z]{1,15}[-_]|\d{1,4}[-_])+([a-z]{1,15}|\d{1,4})", value)
    is_short_placeholder = len(value) < 200 and re.search(_PLACEHOLDER, value)
    return len(set(value[4:])) >= 8 and not is_words and not is_short_placeholder


@cache
def _compiled() -> dict[str, re.Pattern[str]]:
    return {kind: re.compile(_START + shape, re.ASCII) for kind, shape in _SHAPES.items()}
