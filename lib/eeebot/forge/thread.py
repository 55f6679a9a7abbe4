"""The comments on one issue or pull request: maintainers' words, and the loop's own."""

import re
from contextlib import suppress

from eeebot.base.text import printable
from eeebot.forge.api import ForgeError
from eeebot.forge.client import Comment, Forge

_MARKER = re.compile(r"<!-- eeebot ([\w-]+) -->")
# Code is matched only to be kept. Unicode's tag characters are as invisible as a comment.
_HIDDEN = re.compile(
    r"(?P<code>^ {0,3}(?P<fence>```++|~~~++)[^`\n]*+\n.*?(?:^ {0,3}(?P=fence)|\Z)"
    r"|(?<![`\\])`[^`\n]+`)|<!--.*?(?:-->|\Z)|[\U000e0000-\U000e007f]",
    re.DOTALL | re.MULTILINE,
)


def visible(text: str) -> str:
    """Without HTML comments, which whoever vouched for the text was never shown."""
    return _HIDDEN.sub(lambda found: found["code"] or "", printable(text)).strip()


def is_ours(forge: Forge, author: str) -> bool:
    """Whether the loop may be behind this account. An app's token writes as NAME[bot]."""
    return author.endswith("[bot]") or forge.may_write(author)


class Thread:
    """The loop knows its comments by a marker, since a maintainer may lend it their own account."""

    def __init__(self, forge: Forge, number: int, comments: list[Comment]) -> None:
        self._forge = forge
        self._number = number
        self._comments = comments

    def maintainers_words(self, after: Comment | None = None) -> list[Comment]:
        later = self._comments[self._comments.index(after) + 1 if after else 0 :]
        theirs = (each for each in later if not _key(each) and self._forge.may_write(each.author))
        spoken = (each._replace(text=visible(each.text)) for each in theirs)
        return [each for each in spoken if each.text]

    def said(self, key: str) -> list[Comment]:
        marked = (each for each in self._comments if _key(each) == key)
        return [each for each in marked if is_ours(self._forge, each.author)]

    def say_once(self, key: str, text: str) -> bool:
        """False if it had been said."""
        if self.said(key):
            return False
        own = self._forge.comment(self._number, f"<!-- eeebot {key} -->\n{text}")
        # Two hosts can post at one moment. The later one takes its comment back.
        with suppress(ForgeError):
            self._comments = self._forge.comments(self._number)
            if any(each.id < own.id for each in self.said(key)):
                self._forge.delete_comment(own)
        return True


def _key(comment: Comment) -> str | None:
    found = _MARKER.match(comment.text)
    return found[1] if found else None
