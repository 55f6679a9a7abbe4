"""Turns a project's pre-commit hooks into checks. The sandbox has no network and no `.git`."""

import re
import shlex
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import yaml

from eeebot.base.text import one_line
from eeebot.git.repository import Repository
from eeebot.githooks.hook_files import HookFiles
from eeebot.runners.table import RUNNERS
from eeebot.settings.checks import CheckSettings

CONFIG = ".pre-commit-config.yaml"
MAX_SCRIPT = 2000  # Characters of an untracked hook, which is copied into the settings.
_FILES = (
    r"find . \( -name .venv -o -name venv -o -name node_modules \) -prune -o -type f -printf '%P\0'"
)
_TYPES = {
    "python": "py",
    "pyi": "pyi",
    "shell": "sh|bash",
    "markdown": "md",
    "rst": "rst",
    "yaml": "ya?ml",
    "json": "json",
    "toml": "toml",
    "javascript": "[cm]?js",
    "jsx": "jsx",
    "ts": "[cm]?ts",
    "tsx": "tsx",
    "rust": "rs",
    "go": "go",
}
_ANY_FILE = ("file", "text")
_USES_GIT = re.compile(r"^[^#\n]*(?<![\w.-])(git|lint-staged|pre-commit|lefthook)(\s|$)", re.M)


class LeftOut(NamedTuple):
    what: str
    why: str


class Hook(NamedTuple):
    id: str
    is_local: bool
    fields: dict[str, Any]
    filters: list[dict[str, Any]]  # Its own `files` and `exclude`, and those for all hooks.


def listed(config: str) -> list[Hook]:
    """Those that run before a commit. Settings that pre-commit itself would refuse have none."""
    try:
        top = yaml.safe_load(config)
        return [
            Hook(str(hook["id"]), repo["repo"] == "local", hook, [top, hook])
            for repo in top["repos"]
            for hook in repo["hooks"]
            if {"commit", "pre-commit"}
            & set(hook.get("stages") or top.get("default_stages") or ["commit"])
        ]
    except (yaml.YAMLError, TypeError, KeyError, AttributeError, RecursionError, ValueError):
        return []


def of_pre_commit(config: str, covered: Collection[str]) -> Iterator[CheckSettings | LeftOut]:
    hooks = listed(config)
    if config.strip() and not hooks:
        yield LeftOut(CONFIG, "no hook for a commit could be read from it")
    yield from (_as_check(hook) for hook in hooks if hook.is_local)
    if others := [hook.id for hook in hooks if not hook.is_local and hook.id not in covered]:
        what = f"the pre-commit hooks {one_line(', '.join(others), 300)}"
        yield LeftOut(what, "pre-commit fetches them from the network")


def of_git(repository: Repository, commit: str) -> Iterator[CheckSettings | LeftOut]:
    """The repository's own `pre-commit` script."""
    file = HookFiles(repository.root).their_own("pre-commit")
    if not file:
        return
    script, root = file.read_text(errors="replace"), repository.root
    path = str(file.relative_to(root)) if file.is_relative_to(root) else str(file)
    is_shell = re.match(r"#!\s*(/usr)?/bin/(env )?((ba)?sh)( -\w+)?\s", script)
    if _USES_GIT.search(script):
        yield LeftOut(f"the hook {path}", "it needs Git's index, which the sandbox has not")
    elif not path.startswith("/") and repository.entry(commit, path):
        yield CheckSettings(name="pre-commit", run=shlex.quote(f"./{path}"), format="exit")
    elif is_shell and len(script) <= MAX_SCRIPT:
        body = script.partition("\n")[2].strip()
        run = f"{is_shell[3]}{is_shell[5] or ''} -c {shlex.quote(body)}"
        yield CheckSettings(name="pre-commit", run=run, format="exit")
    else:
        yield LeftOut(f"the hook {path}", "it is not committed")


def _as_check(hook: Hook) -> CheckSettings | LeftOut:
    fields, what = hook.fields, f"the pre-commit hook {one_line(hook.id, 60)}"
    name = re.sub(r"[^\w.-]+", "-", hook.id)[:40].strip(".-") or "hook"
    entry, language = str(fields.get("entry", "")).strip(), fields.get("language")
    arguments = [str(each) for each in _list(fields, "args")]
    files = _files(hook)
    if files is None:
        return LeftOut(what, "eeebot cannot tell which files have its `types`")
    if language == "pygrep" and not arguments:
        run = f"! {files} | xargs -0r grep -HnIP -e {shlex.quote(entry)} | grep ."
        return CheckSettings(name=name, run=run, format="lines")
    if not entry or language in ("pygrep", "fail", "docker", "docker_image"):
        return LeftOut(what, f"it is of the language {one_line(str(language), 40)}")
    if _USES_GIT.search(entry):
        return LeftOut(what, "it needs Git's index, which the sandbox has not")
    if any(runner.tool in entry for runner in RUNNERS):
        return LeftOut(what, "the gate runs the tests itself")
    prefix = "./" if str(language).endswith("script") else ""
    command = " ".join([prefix + entry, *map(shlex.quote, arguments)])
    run = f"{files} | xargs -0r {command}" if fields.get("pass_filenames", True) else command
    return CheckSettings(name=name, run=run, format="exit")


def _files(hook: Hook) -> str | None:
    """A command that lists the files which pre-commit would hand to the hook."""
    steps = [_FILES]
    for filters in hook.filters:
        for key, options in (("files", "-zP"), ("exclude", "-zvP")):
            if filters.get(key):
                steps.append(f"grep {options} {shlex.quote(str(filters[key]))}")
    each_of = [[kind] for kind in _list(hook.fields, "types")]
    for kinds in filter(None, (*each_of, _list(hook.fields, "types_or"))):
        if any(kind in _ANY_FILE for kind in kinds):
            continue
        if not (suffixes := [_TYPES[str(kind)] for kind in kinds if str(kind) in _TYPES]):
            return None
        steps.append(rf"grep -zE '\.({'|'.join(suffixes)})$'")
    return " | ".join(steps)


def _list(fields: dict[str, Any], key: str) -> list[Any]:
    return fields[key] if isinstance(fields.get(key), list) else []
