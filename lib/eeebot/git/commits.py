"""Makes a commit as Git's configuration wants it: by whom, signed off, and signed."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from dulwich.objects import Commit, ObjectID

from eeebot.base import clock
from eeebot.base.errors import EeebotError
from eeebot.base.redaction import redact
from eeebot.git import config, signing

LOOP_IDENTITY = "eeebot <eeebot@localhost>"


def draft(
    root: Path, git_dir: Path, tree: str, parents: Sequence[str], message: str, author: str
) -> Commit:
    """Whoever signs or signs off is the committer, since forges check the two together."""
    settings, committer, message = config.load(git_dir), author, redact(message)
    if signing.is_wanted(settings) or signs_off(settings):
        committer = settings.identity("committer") or author
    if signs_off(settings):
        message = _signed_off(message, settings.identity("committer"))
    commit = Commit()
    commit.tree = ObjectID(tree.encode())
    commit.parents = [ObjectID(parent.encode()) for parent in parents]
    commit.author, commit.committer = os.fsencode(author), os.fsencode(committer)
    commit.author_time = commit.commit_time = int(clock.now().timestamp())
    commit.author_timezone = commit.commit_timezone = 0
    commit.message = message.encode(errors="replace")
    if signing.is_wanted(settings):
        config.require_trusted(root, git_dir)
        commit.gpgsig = signing.signature(settings, commit.as_raw_string(), committer, root)
    return commit


def signs_off(settings: config.Config) -> bool:
    return settings.flag("eeebot.signOff", default=settings.flag("format.signOff"))


def _signed_off(message: str, person: str | None) -> str:
    if not person:
        raise EeebotError(
            "commits are to be signed off, but Git does not know by whom",
            "Set Git's user.name and user.email.",
        )
    line, text = f"Signed-off-by: {person}", message.rstrip("\n")
    if line in text.splitlines():
        return message
    ends_in_trailers = re.search(r"\n(\n(Eeebot-[\w-]+|Signed-off-by): .*)+\Z", text)
    return f"{text}\n{line}\n" if ends_in_trailers else f"{text}\n\n{line}\n"
