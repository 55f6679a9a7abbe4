"""The client for an instance's forge, and the note of what last went wrong with it."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from eeebot.base import clock
from eeebot.base.errors import EeebotError
from eeebot.base.files import read_note, write_json
from eeebot.settings import host
from eeebot.state.instance import Instance

if TYPE_CHECKING:
    from eeebot.forge.client import Forge


def connect(instance: Instance) -> "Forge":
    """It sends no request."""
    # Slow to import, and most instances have no forge.
    from eeebot.forge import address, gitea, github
    from eeebot.forge.api import TOKEN, DownError

    settings, remote = instance.settings()["forge"], instance.settings()["integrate"]["remote"]
    client = {"github": github.GitHub, "gitea": gitea.Gitea}[settings["kind"]]
    url = instance.repository.configuration().url_of(remote) or ""
    root = address.api_root(settings["kind"], remote, url, settings.get("api"))
    if not (token := host.variable(TOKEN)):
        raise EeebotError(f"{TOKEN} is not set", f"Set it to a token with {client.rights}.")
    if not re.fullmatch(r"[!-~]+", token):
        raise EeebotError(f"{TOKEN} holds a character that no token has", "Copy it again.")
    note = read_note(_file(instance), "since", "at", "until", "cause", "remedy")
    # A clock that was set back must not make the wait longer.
    if note and note["until"] and note["at"] <= clock.stamp() < note["until"]:
        raise DownError(note["cause"], note["remedy"], note["until"])
    return client(root, token, instance.cache)


def note(instance: Instance, error: EeebotError | None) -> None:
    from eeebot.forge.api import DownError

    if not error:
        _file(instance).unlink(missing_ok=True)
        return
    since = (read_note(_file(instance), "since") or {"since": clock.stamp()})["since"]
    until = error.until if isinstance(error, DownError) else None
    times = {"since": since, "at": clock.stamp(), "until": until}
    write_json(_file(instance), times | {"cause": error.cause, "remedy": error.remedy})


def trouble(instance: Instance) -> dict[str, str] | None:
    """Its `cause`, its `remedy` and `since` when, as of the last poll. It uses no network."""
    kept: dict[str, str] | None = read_note(_file(instance), "since", "cause", "remedy")
    return kept if kept and "forge" in instance.settings() else None


def _file(instance: Instance) -> Path:
    return instance.private / "forge.json"
