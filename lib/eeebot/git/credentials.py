"""The login for an HTTP remote, from wherever the person already keeps it for Git."""

import netrc
import os
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import SplitResult, unquote, urlparse, urlsplit

from dulwich.credentials import match_partial_url

from eeebot.git.config import Config, applies_to

_GITS_OWN_PROGRAMS = "/usr/lib/git-core:/usr/libexec/git-core"


class Login(NamedTuple):
    username: str
    password: str


def login_for(url: str, config: Config) -> Login | None:
    return next(_logins(url, config), None)


def _logins(url: str, config: Config) -> Iterator[Login]:
    address, settings = urlsplit(url), _settings_for(url, config)
    if not settings.flag("credential.useHttpPath"):
        address = address._replace(path="")
    user = unquote(address.username or "") or settings.get("credential.username") or ""
    if token := os.environ.get("EEEBOT_GIT_TOKEN", "").strip():
        yield Login(os.environ.get("EEEBOT_GIT_USERNAME", "").strip() or user or "eeebot", token)
    if address.password:
        yield Login(user, unquote(address.password))
    for helper in _helpers(settings):
        is_store = helper.split()[0] == "store"
        yield from (_stored if is_store else _from_helper)(helper, address, user)
    with suppress(OSError, ValueError, netrc.NetrcParseError):
        entry = netrc.netrc(Path.home() / ".netrc").authenticators(address.hostname or "")
        if entry and user in ("", entry[0]):
            yield Login(entry[0], entry[2])
    if user:  # Some hosts take a token in the place of the name.
        yield Login(user, "")


def _settings_for(url: str, config: Config) -> Config:
    """Every section that fits counts, in the order of the files, however close the fit."""

    def fits(pattern: str | None) -> bool:
        if pattern and "://" not in pattern:
            return match_partial_url(urlparse(url), pattern)
        return applies_to(pattern, url)

    sections = (each for each in config.settings if each.section == "credential")
    return Config([each._replace(subsection=None) for each in sections if fits(each.subsection)])


def _helpers(settings: Config) -> list[str]:
    """An empty one drops those before it."""
    helpers: list[str] = []
    for helper in settings.all("credential.helper"):
        helpers = [*helpers, helper] if helper.strip() else []
    return helpers


def _stored(helper: str, address: SplitResult, user: str) -> Iterator[Login]:
    """What `git credential-store` would answer, without the `git` program."""
    settings = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
    named = [word.removeprefix("--file=") for word in shlex.split(helper)[1:] if word != "--file"]
    for file in named or ["~/.git-credentials", f"{settings}/git/credentials"]:
        with suppress(OSError, ValueError):
            for entry in map(urlsplit, Path(file).expanduser().read_text("utf-8").split()):
                login = Login(unquote(entry.username or ""), unquote(entry.password or ""))
                is_there = _site(entry) == _site(address) and _path(address) in ("", _path(entry))
                if is_there and user in ("", login.username):
                    yield login


def _from_helper(helper: str, address: SplitResult, user: str) -> Iterator[Login]:
    command = helper[1:] if helper[0] == "!" else helper
    if helper[0] not in "!/":
        command = f"git-credential-{helper}"
    scheme, host = _site(address)
    question = f"protocol={scheme}\nhost={host}\n" + (f"username={user}\n" if user else "")
    question += f"path={_path(address)}\n" if _path(address) else ""
    done = subprocess.run(
        ["/bin/sh", "-c", f"{command} get"],
        input=f"{question}\n",
        env=os.environ | {"PATH": f"{os.environ.get('PATH', os.defpath)}:{_GITS_OWN_PROGRAMS}"},
        capture_output=True,
        text=True,
        errors="replace",
        start_new_session=True,  # With no terminal to ask on.
    )
    answer = dict(line.split("=", 1) for line in done.stdout.splitlines() if "=" in line)
    if "password" in answer:
        yield Login(answer.get("username", user), answer["password"])


def _site(address: SplitResult) -> tuple[str, str]:
    # The store writes the colon before a port as %3a.
    return address.scheme, unquote(address.netloc.rpartition("@")[2]).lower()


def _path(address: SplitResult) -> str:
    return unquote(address.path).strip("/").replace("\n", "")
