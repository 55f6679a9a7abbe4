"""Finds, among a few short texts, those that are about the same thing as another."""

import re
import sqlite3
import unicodedata
from collections.abc import Mapping
from contextlib import closing

from eeebot.base.text import keywords

MIN_WORDS = 2
_MAX_WORDS = 80
# Nearly every task has these, so sharing them shows nothing.
_COMMONPLACE = re.compile(
    r"(test|fail|assert|error|script|file|line|use|task|return|import)(s|ed|ing|ure)?"
    r"|assertionerror|def|not|but|has|have|was|does|do|if|you|your|before|after|\w|\d+"
)


def matching(texts: Mapping[str, str], subject: str) -> list[str]:
    """The keys of the texts that share at least two telling words with `subject`, best first."""
    words = telling_words(subject)
    if not words or not texts:
        return []
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(
            "CREATE VIRTUAL TABLE texts USING fts5(key UNINDEXED, text, tokenize = porter)"
        )
        plain = ((key, " ".join(_words(text))) for key, text in texts.items())
        database.executemany("INSERT INTO texts VALUES (?, ?)", plain)
        rows = database.execute(
            "SELECT key, highlight(texts, 1, '<', '>') FROM texts WHERE texts MATCH ?"
            " ORDER BY rank, key",
            (" OR ".join(f'"{word}"' for word in words[:_MAX_WORDS]),),
        )
        return [key for key, marked in rows if marked.count("<") >= MIN_WORDS]


def telling_words(text: str) -> list[str]:
    return [word for word in _words(text) if not _COMMONPLACE.fullmatch(word)]


def is_same(one: str, other: str) -> bool:
    """Whether two sentences say the same in nearly the same words."""
    ours, theirs = ({word.rstrip("s") for word in _words(text)} for text in (one, other))
    return len(ours & theirs) >= 0.6 * len(ours | theirs)


def _words(text: str) -> list[str]:
    return keywords(unicodedata.normalize("NFKC", text))  # Some systems store accents apart.
