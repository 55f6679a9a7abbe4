"""The rule that a change brings no key or token, and none of the host's secrets."""

import base64
import re
from collections.abc import Iterator, Mapping

from eeebot.base import redaction
from eeebot.gate.candidate import Candidate
from eeebot.git.repository import Change, Entry, Repository
from eeebot.state.records import Finding

_REMEDY = (
    "Take it out and read it from the environment. In docs and tests, use a value with "
    "`example` in it."
)
_JOINS = re.compile(r"""["'](?:[ \t]*[+,]?[ \t]*|\s*\+\s*|[ \t]*\n[ \t]+)["']""")


def check(candidate: Candidate) -> Iterator[Finding]:
    return in_changes(candidate.repository, candidate.written)


def in_changes(repository: Repository, changes: Mapping[str, Change]) -> Iterator[Finding]:
    """What the changed files held before is no news, and so may be kept or moved."""
    before = "\n".join(_text(repository, old) for old, _ in changes.values())
    known = {value for _, value in _found(before)}
    for path, (old, new) in changes.items():
        text = _text(repository, new) + ("" if old else f"\n{path}")
        for kind, value in _found(text):
            if value not in known:
                line = text.count("\n", 0, text.find(value)) + 1
                place = f"{path}:{line}" if value in text and value not in path else path
                yield Finding(rule="secrets", problem=f"{place} holds {kind}", remedy=_REMEDY)
                break


def _found(text: str) -> Iterator[tuple[str, str]]:
    versions = dict.fromkeys((text, _JOINS.sub("", text)))  # "sk-" + "abc" is one string.
    for version in versions:
        for secret in redaction.secrets():
            for form in _disguises(secret):
                if form in version:
                    yield "one of this host's secrets", form
        yield from ((kind, match["value"]) for kind, match in redaction.find(version))


def _disguises(secret: str) -> tuple[str, ...]:
    raw = secret.encode(errors="surrogateescape")
    # In a longer text, such as `user:secret`, base64 may start its groups at any of three bytes.
    wholes = (raw[start : len(raw) - (len(raw) - start) % 3] for start in range(3))
    encoded = (base64.b64encode(each).decode() for each in wholes)
    return secret, secret[::-1], raw.hex(), raw.hex().upper(), *encoded


def _text(repository: Repository, entry: Entry | None) -> str:
    if not entry or not entry.is_file:
        return ""
    return repository.read(entry.id).replace(b"\0", b"").decode(errors="replace")  # UTF-16 too.
