"""What `init` and `doctor` say about the forge. Neither changes anything there."""

from collections.abc import Iterator
from urllib.parse import urlsplit

from eeebot.base.errors import EeebotError
from eeebot.base.text import count
from eeebot.forge import address, connection
from eeebot.forge.api import TOKEN, ForgeError
from eeebot.forge.client import Forge
from eeebot.settings.instance import SETTINGS_FILE
from eeebot.state.instance import Instance

_NAMES = {"github": "GitHub", "gitea": "Gitea or Forgejo"}
_OTHER_FORGES = ("gitlab", "bitbucket", "sr.ht", "azure")


def hint(instance: Instance) -> Iterator[str]:
    """From the remote's address alone. It uses no network."""
    settings = instance.settings()
    remote = settings["integrate"].get("remote", "origin")
    url = instance.repository.configuration().url_of(remote) or ""
    found = address.parse(url)
    if "forge" in settings or not found or not found.site:
        return
    if any(name in found.site for name in _OTHER_FORGES):
        return
    kind = address.likely_kind(found)
    where = f"{remote} is on {_NAMES[kind]}." if kind else f"{remote} may be on Gitea or Forgejo."
    login = " Unless Git has a login that may push, set EEEBOT_GIT_TOKEN too."
    yield (
        f"{where} To work through its issues and pull requests, add "
        f"`forge: {{kind: {kind or 'gitea'}}}` to {SETTINGS_FILE}, commit and push it, "
        f"and set {TOKEN}.{login if url.startswith(('http://', 'https://')) else ''}"
    )


def examine(instance: Instance) -> tuple[str, list[tuple[str, str]]]:
    """What works, and each doubt with its remedy. What does not work is raised."""
    forge, label = connection.connect(instance), instance.settings()["forge"]["label"]
    try:
        access, has_label = forge.access(), forge.has_label(label)
        if not access.may_push:
            raise EeebotError(
                f"the account of {TOKEN} may not write to {forge.api.root}",
                "Make it a collaborator with write access.",
            )
        forge.require_known_writers()
        waiting = len(forge.issues(label))
        _try_rights(forge, instance.main)
    except ForgeError as error:
        if error.status != 403:
            raise
        raise EeebotError(error.cause, f"{TOKEN} needs {forge.rights}.") from None
    doubts = [(warning, "Use a classic token with the scope repo.") for warning in forge.warnings]
    if not access.has_issues:
        doubts.append(("the repository has no issues", "Turn them on in its settings."))
    root = urlsplit(forge.api.root)
    if root.scheme == "http" and root.hostname not in ("localhost", "127.0.0.1", "::1"):
        doubts.append((f"{TOKEN} travels unencrypted", "Set forge.api to an https address."))
    work = f"{count(waiting, 'issue')} with the label {label}"
    work = work if has_label else f"the first cycle makes the label {label}"
    return f"{forge.name} at {forge.api.root}; {work}", doubts


def _try_rights(forge: Forge, main: str) -> None:
    """No forge lists a token's rights, but each checks them before it reads a request."""
    forge.runs(main)
    for path in ("labels", "pulls", f"statuses/{'0' * 40}"):
        try:  # With no name, head or commit, it can make nothing.
            forge.api.send("POST", path, {}, bool)
        except ForgeError as error:
            if error.status in (0, 403):
                raise
