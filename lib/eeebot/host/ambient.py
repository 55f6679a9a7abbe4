"""What a shell has and a timer lacks, besides eeebot's own settings: trust, proxies, programs."""

import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from eeebot.host.installation import Kind

AGENT = "SSH_AUTH_SOCK"
_PROXIES = ("https_proxy", "http_proxy", "all_proxy", "no_proxy")
_OF_THE_HOST = (
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NIX_SSL_CERT_FILE", "CURL_CA_BUNDLE"),
    *("GIT_SSL_CAINFO", "GIT_SSL_CAPATH", *_PROXIES, *map(str.upper, _PROXIES)),
)
# A system install runs as another user, whose keys and configuration are not these.
_OF_THE_USER = (
    *(AGENT, "GNUPGHOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"),
    *("GIT_SSH_COMMAND", "GIT_SSH", "GIT_SSL_CERT", "GIT_SSL_KEY"),
    *("CARGO_HOME", "RUSTUP_HOME", "GOPATH", "GOMODCACHE"),
)
_PROGRAMS = (
    *("make", "bwrap", "ssh", "ssh-keygen", "gpg", "curl", "node", "go", "cargo"),
    *("flock", "logger", "sed", "timeout"),  # For `host/watch`.
)
_GONE_WITH_THE_LOGIN = ("/tmp/", "/var/tmp/")


def default_path(kind: Kind) -> str:
    return "/usr/bin:/bin" if kind == "cron" else "/usr/local/bin:/usr/bin:/bin"


def in_this_shell(kind: Kind) -> dict[str, str]:
    names = _OF_THE_HOST if kind == "system" else (*_OF_THE_HOST, *_OF_THE_USER)
    return {name: os.environ[name] for name in names if os.environ.get(name)}


def to_carry(kind: Kind) -> dict[str, str]:
    found = in_this_shell(kind)
    if found.get(AGENT, "").startswith(_GONE_WITH_THE_LOGIN):
        del found[AGENT]
    for name, value in found.items():  # A job runs in another folder.
        if name.endswith(("_FILE", "_BUNDLE", "_CAINFO", "_CAPATH")):
            found[name] = os.path.abspath(value)
    return found | ({"PATH": path} if (path := path_for(kind)) else {})


def path_for(kind: Kind) -> str | None:
    """The timers' PATH, if the default would not find the programs that this shell finds."""
    default = default_path(kind)
    needed = {Path(shutil.which(each) or "").parent for each in _differing(default)}
    folders = [each for each in map(Path, os.get_exec_path()) if each in needed]
    # One system unit starts as root, so nobody else may be able to put a program in its way.
    usable = (each for each in folders if each.is_absolute())
    kept = dict.fromkeys(str(each) for each in usable if kind != "system" or _is_roots(each))
    return ":".join([*kept, default]) if kept else None


def left_behind(kind: Kind, theirs: Mapping[str, str]) -> Iterator[str]:
    """The names of what this shell has, and jobs with the environment `theirs` would not."""
    yield from (name for name in in_this_shell(kind) if name not in theirs)
    path = theirs.get("PATH", default_path(kind))
    lost = (each for each in _differing(path) if not shutil.which(each, path=path))
    yield from (f"{each} (in {Path(shutil.which(each) or '').parent}, for PATH)" for each in lost)


def _differing(path: str) -> Iterator[str]:
    for program in _PROGRAMS:
        ours, theirs = shutil.which(program), shutil.which(program, path=path)
        if ours and not (theirs and os.path.samefile(ours, theirs)):
            yield program


def _is_roots(folder: Path) -> bool:
    ways = {each for start in (folder, folder.resolve()) for each in (start, *start.parents)}
    found = (each.stat() for each in ways)
    return all(each.st_uid == 0 and not each.st_mode & 0o002 for each in found)
