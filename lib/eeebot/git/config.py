"""Git's configuration, read as Git reads it.

dulwich parses the files. Its own stack skips `includeIf` in all but the repository's file, takes
only true and false for booleans, and ranks the sections for a URL differently.
"""

import os
import re
import shlex
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from io import BytesIO
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from dulwich.config import ConfigFile, env_config

from eeebot.base.errors import EeebotError
from eeebot.git.location import first_line

_PORTS = {"http": 80, "https": 443}
_GLOB = {"**/": "(?:.*/)?", "/**": "/.*", "*": "[^/]*", "?": "[^/]"}
_GLOB_PART = r"(?s)(?<![^/])\*\*/|/\*\*$|\[[^]]+\]|."
Matchers = dict[str, Callable[[str], bool]]


class Setting(NamedTuple):
    section: str  # In lower case, as `name` is.
    subsection: str | None
    name: str
    value: str


class Config:
    """Keys are written as for `git config`, such as `remote.origin.url`."""

    def __init__(self, settings: list[Setting]) -> None:
        self.settings = settings  # From the system's to the environment's, so the last counts.

    def all(self, key: str) -> list[str]:
        section, *middle, name = key.split(".")
        wanted = (section.lower(), ".".join(middle) or None, name.lower())
        return [each.value for each in self.settings if each[:3] == wanted]

    def get(self, key: str) -> str | None:
        return next(reversed(self.all(key)), None)

    def flag(self, key: str, default: bool = False) -> bool:
        value = self.get(key)
        if value is None:
            return default
        if not re.fullmatch(r"true|yes|on|false|no|off|-?\d*", value.lower()):
            raise EeebotError(f"Git's {key} is {value!r}", "Set it to true or false.")
        return not re.fullmatch(r"false|no|off|-?0*", value.lower())

    def identity(self, role: str) -> str | None:
        """The `author` or the `committer`, if Git has both a name and an address."""
        name, email = (
            os.environ.get(f"GIT_{role}_{part}".upper())
            or self.get(f"{role}.{part}")
            or self.get(f"user.{part}")
            for part in ("name", "email")
        )
        if not (name and email):
            return None
        return "{} <{}>".format(*(re.sub(r"[<>\n]", "", each).strip() for each in (name, email)))

    def for_url(self, section: str, url: str) -> "Config":
        """What `git config --get-urlmatch` would choose from, as plain keys of `section`."""
        ranked = (
            (_closeness(each.subsection, url), each._replace(subsection=None))
            for each in self.settings
            if each.section == section
        )
        matching = [(rank, each) for rank, each in ranked if rank]
        return Config([each for _, each in sorted(matching, key=lambda pair: pair[0])])

    def remotes(self) -> list[str]:
        named = (each.subsection for each in self.settings if each.section == "remote")
        return list(dict.fromkeys(filter(None, named)))

    def url_of(self, remote: str, push: bool = False) -> str | None:
        """As `git remote get-url` gives it."""
        explicit = self.all(f"remote.{remote}.pushurl") if push else []
        for url in explicit or self.all(f"remote.{remote}.url"):
            for_push = self._rewritten(url, "pushinsteadof") if push and not explicit else None
            return for_push or self._rewritten(url, "insteadof") or url
        return None

    def _rewritten(self, url: str, by: str) -> str | None:
        """`url` by the longest `insteadof` or `pushinsteadof` that it starts with."""
        rules = (each for each in self.settings if (each.section, each.name) == ("url", by))
        fitting = [each for each in rules if url.startswith(each.value)]
        best = max(fitting, key=lambda each: len(each.value), default=None)
        return f"{best.subsection}{url.removeprefix(best.value)}" if best else None


def load(git_dir: Path, own: bytes | None = None, on_any_branch: bool = False) -> Config:
    """`own` stands in for the content of the repository's own file."""
    urls: list[str] = []
    asked_for_urls = False

    def has_url(pattern: str) -> bool:
        nonlocal asked_for_urls
        asked_for_urls = True
        return any(_matches(pattern, url) for url in urls)

    def read_all() -> Config:
        settings: list[Setting] = []
        for file in (*_protected_files(), git_dir / "config", git_dir / "config.worktree"):
            matchers = _matchers(git_dir, file, on_any_branch)
            matchers["hasconfig:remote.*.url:"] = has_url
            if file.name != "config.worktree" or Config(settings).flag("extensions.worktreeConfig"):
                settings += _read(file, matchers, own if file == git_dir / "config" else None)
        return Config([*settings, *_from_environment()])

    config = read_all()
    urls += (s.value for s in config.settings if (s.section, s.name) == ("remote", "url"))
    return read_all() if asked_for_urls else config


def load_own(git_dir: Path) -> Config:
    """The repository's own files, which alone say what format it is in."""
    return Config([*_read(git_dir / "config", {}), *_read(git_dir / "config.worktree", {})])


def require_trusted(top: Path, git_dir: Path) -> None:
    """A repository's configuration and hooks name programs to run, so it must be our own."""
    ours = {os.geteuid()}
    if os.geteuid() == 0 and os.environ.get("SUDO_UID", "").isdecimal():
        ours.add(int(os.environ["SUDO_UID"]))
    if all(path.stat().st_uid in ours for path in (top, git_dir) if path.exists()):
        return
    settings = [each for file in _protected_files() for each in _read(file, {})]
    is_safe = False
    for entry in Config([*settings, *_from_environment()]).all("safe.directory"):
        is_safe = bool(entry) and (is_safe or _covers(entry, top))
    if not is_safe:
        raise EeebotError(
            f"{top} belongs to another user, and its hooks and configuration could run anything",
            "Run this as its owner or, if you trust it, run "
            f"`git config --global --add safe.directory {shlex.quote(str(top))}`.",
        )


def applies_to(pattern: str | None, url: str) -> bool:
    return _closeness(pattern, url) is not None


def _covers(entry: str, top: Path) -> bool:
    folder = Path(os.path.realpath(os.path.expanduser(entry.removesuffix("/*"))))
    return entry == "*" or (folder in top.parents if entry.endswith("/*") else folder == top)


def _protected_files() -> Iterator[Path]:
    environment = os.environ
    if environment.get("GIT_CONFIG_NOSYSTEM", "").lower() in ("", "0", "false", "no", "off"):
        yield Path(environment.get("GIT_CONFIG_SYSTEM", "/etc/gitconfig"))
    if "GIT_CONFIG_GLOBAL" in environment:
        yield Path(environment["GIT_CONFIG_GLOBAL"])
    else:
        settings = environment.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        yield from (Path(settings, "git/config"), Path(os.path.expanduser("~/.gitconfig")))


def _read(file: Path, matchers: Matchers, content: bytes | None = None) -> list[Setting]:
    if not (os.path.isfile(file) and os.access(file, os.R_OK)):
        return []
    stream = BytesIO(file.read_bytes() if content is None else content)
    try:
        parsed = ConfigFile.from_file(
            stream, config_dir=str(file.parent), condition_matchers=matchers
        )
    except ValueError as error:
        raise EeebotError(f"{file} cannot be read ({error})", "Put it right.") from None
    return list(_settings(parsed))


def _from_environment() -> list[Setting]:
    try:
        parsed = env_config(os.environ)
    except (KeyError, ValueError) as error:
        raise EeebotError(str(error.args[0]), "Correct GIT_CONFIG_COUNT and its keys.") from None
    return list(_settings(parsed)) if parsed else []


def _settings(parsed: ConfigFile) -> Iterator[Setting]:
    for section in parsed.sections():
        kind, *subsection = map(os.fsdecode, section)
        for name in dict.fromkeys(name.lower() for name, _ in parsed.items(section)):
            for value in parsed.get_multivar(section, name):
                place = next(iter(subsection), None)
                yield Setting(kind.lower(), place, os.fsdecode(name), os.fsdecode(value))


def _matchers(git_dir: Path, file: Path, on_any_branch: bool) -> Matchers:
    def is_in(pattern: str, flags: int = 0) -> bool:
        start, slash, rest = pattern.partition("/")
        if slash and (start == "." or start.startswith("~")):
            folder = file.parent if start == "." else os.path.expanduser(start)
            pattern = f"{os.path.realpath(folder)}/{rest}"
        elif start:
            pattern = f"**/{pattern}"
        return _matches(re.sub(r"/$", "/**", pattern), str(git_dir), flags)

    def is_on(pattern: str) -> bool:
        branch = first_line(git_dir / "HEAD").partition("ref: refs/heads/")[2]
        return on_any_branch or (bool(branch) and _matches(re.sub(r"/$", "/**", pattern), branch))

    return {"gitdir:": is_in, "gitdir/i:": lambda p: is_in(p, re.IGNORECASE), "onbranch:": is_on}


def _matches(pattern: str, text: str, flags: int = 0) -> bool:
    """As Git's wildmatch does for paths: only `**` goes past a slash."""

    def translated(part: str) -> str:
        is_set = len(part) > 1 and part.startswith("[")
        return re.sub(r"^\[!", "[^", part) if is_set else _GLOB.get(part, re.escape(part))

    try:
        return bool(
            re.fullmatch("".join(map(translated, re.findall(_GLOB_PART, pattern))), text, flags)
        )
    except re.error:
        return False


def _closeness(pattern: str | None, url: str) -> tuple[int, int, bool] | None:
    """How well a section's URL fits, or None. A section without one fits least."""
    if pattern is None:
        return 0, 0, False
    try:
        wanted, actual = urlsplit(pattern), urlsplit(url)
        ports = {each.port or _PORTS.get(each.scheme) for each in (wanted, actual)}
    except ValueError:
        return None
    host, path = wanted.hostname or "", wanted.path.rstrip("/")
    fits = (
        (wanted.scheme, len(ports)) == (actual.scheme, 1)
        and fnmatchcase(actual.hostname or "", host)
        and host.count(".") == (actual.hostname or "").count(".")
        and f"{actual.path}/".startswith(f"{path}/")
        and wanted.username in (None, actual.username)
    )
    return (len(host), len(path), bool(wanted.username)) if fits else None
