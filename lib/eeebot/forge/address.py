"""From a Git remote's address to the forge's API."""

import os
import re
from typing import NamedTuple
from urllib.parse import urlsplit

from eeebot.base.errors import EeebotError
from eeebot.settings.forge import ForgeKind

_SCP = re.compile(r"(?:[^@/]+@)?(\[[^]/]+\]|[^:/]+):(?!//)(.*)")
_NAME = re.compile(r"(?!\.\.?$)[\w.-]+", re.ASCII)
_GITHUB = ("github.com", "www.github.com", "ssh.github.com")


class Address(NamedTuple):
    site: str | None  # Such as https://example.com/git. A folder has none.
    repository: str  # owner/name


def parse(url: str) -> Address | None:
    """None if it names no owner and repository. A login in it is left out."""
    if scp := _SCP.fullmatch(url):
        url = f"ssh://{scp[1]}/{scp[2]}"
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    folders = os.path.normpath(parts.path).removesuffix(".git").strip("/").split("/")
    if len(folders) < 2 or not all(map(_NAME.fullmatch, folders[-2:])):
        return None
    host, repository = parts.netloc.rpartition("@")[2].lower(), "/".join(folders[-2:])
    if parts.scheme in ("http", "https"):
        return Address("/".join([f"{parts.scheme}://{host}", *folders[:-2]]), repository)
    # The port of SSH says nothing about that of the web server.
    return Address("https://" + re.sub(r":\d*$", "", host) if host else None, repository)


def api_root(kind: ForgeKind, remote: str, url: str, api: str | None) -> str:
    """The address of the repository in the API."""
    if not (address := parse(url)):
        raise EeebotError(
            f"the address of the remote {remote} does not end in OWNER/REPOSITORY",
            "Set integrate.remote to the remote that is on the forge.",
        )
    if not api and not address.site:
        raise EeebotError(f"the remote {remote} is a folder", "Set forge.api to the forge's API.")
    api = api or _api_of(kind, address.site or "")
    return f"{api.rstrip('/')}/repos/{address.repository}"


def likely_kind(address: Address) -> ForgeKind | None:
    """By the host's name alone."""
    host = urlsplit(address.site or "").hostname or ""
    if "github" in host or host.endswith(".ghe.com"):
        return "github"
    return "gitea" if re.search("gitea|forgejo|codeberg", host) else None


def _api_of(kind: ForgeKind, site: str) -> str:
    host = urlsplit(site).hostname or ""
    if kind == "gitea":
        return f"{site}/api/v1"
    if host in _GITHUB:
        return "https://api.github.com"
    return f"https://api.{host}" if host.endswith(".ghe.com") else f"{site}/api/v3"
