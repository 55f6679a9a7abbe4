"""Finds the linters that a project has configured, and keeps those that run in the sandbox."""

import re
import shlex
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from eeebot.adopt import commit_hooks
from eeebot.base.progress import Progress
from eeebot.base.text import count, one_line
from eeebot.checks import project
from eeebot.checks.running import Checks
from eeebot.git.repository import Repository
from eeebot.settings.checks import MAX_CHECKS, CheckSettings
from eeebot.settings.instance import GateSettings
from eeebot.state.instance import Instance

MAX_SECONDS = 300  # Every gate would wait as long.


class Tree(NamedTuple):
    repository: Repository
    id: str

    def text(self, path: str) -> str:
        return (self.repository.read_path(self.id, path) or b"").decode("utf-8-sig", "replace")

    def has(self, *paths: str) -> bool:
        return any(self.repository.entry(self.id, path) for path in paths)

    def has_section(self, name: str, *paths: str) -> bool:
        """Such as `[tool.ruff]` or `[tool.ruff.lint]`, for the name `tool.ruff`."""
        head = re.compile(rf"^\s*\[+{re.escape(name)}[].]", re.MULTILINE)
        return any(head.search(self.text(path)) for path in paths)

    def has_hook(self, *ids: str) -> bool:
        hooks = commit_hooks.listed(self.text(commit_hooks.CONFIG))
        return any(hook.id in ids and not hook.is_local for hook in hooks)


class Linter(NamedTuple):
    name: str
    is_configured: Callable[[Tree], bool]
    run: str | Callable[[Tree], str]
    format: Literal["exit", "lines"] = "lines"
    hooks: tuple[str, ...] = ()  # Its ids in pre-commit's settings, which also configure it.


def _mypy(tree: Tree) -> str:
    """Without files in its settings, it needs to be told what to look at."""
    for path in ("mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg"):
        section = re.search(r"^\[(tool\.)?mypy\]$(.*?)(^\[|\Z)", tree.text(path), re.M | re.S)
        if section and re.search(r"^(files|packages|modules) *[=:]", section[2], re.M):
            return "mypy --no-pretty"
    tops = tree.repository.children(tree.id)
    packages = [t for t in tops if tree.has(f"{t}/__init__.py") and t not in ("test", "tests")]
    targets = ["src"] if "src" in tops else packages or ["."]
    return f"mypy --no-pretty {shlex.join(targets)}"


def _uses_eslint(tree: Tree) -> bool:
    names = tree.repository.children(tree.id)
    return any(name.startswith(("eslint.config.", ".eslintrc")) for name in names)


def _uses_clippy(tree: Tree) -> bool:
    """It needs no settings, so most projects show it only in their CI."""
    paths = tree.repository.files(tree.id) if tree.has("Cargo.toml") else {}
    places = ("Cargo.toml", "Makefile", "justfile", ".gitlab-ci.yml", ".github/workflows/")
    is_named = any("clippy" in tree.text(path) for path in paths if path.startswith(places))
    return is_named or "clippy.toml" in paths or ".clippy.toml" in paths


# The sandbox has the project's virtual environment in the tree, so each must leave that out.
LINTERS = [
    Linter(
        "ruff",
        lambda t: t.has("ruff.toml", ".ruff.toml") or t.has_section("tool.ruff", "pyproject.toml"),
        "ruff check --no-fix --output-format concise",
        hooks=("ruff", "ruff-check"),
    ),
    Linter(
        "ruff format",
        lambda t: (
            t.has_section("tool.ruff.format", "pyproject.toml")
            or t.has_section("format", "ruff.toml", ".ruff.toml")
        ),
        "ruff format --diff",
        "exit",
        ("ruff-format",),
    ),
    Linter(
        "mypy",
        lambda t: (
            t.has("mypy.ini", ".mypy.ini")
            or t.has_section("tool.mypy", "pyproject.toml")
            or t.has_section("mypy", "setup.cfg")
        ),
        _mypy,
        hooks=("mypy",),
    ),
    Linter(
        "flake8",
        lambda t: t.has(".flake8") or t.has_section("flake8", "setup.cfg", "tox.ini"),
        "flake8 --jobs 1 --format default --extend-exclude .venv,venv,.env,env",
        hooks=("flake8",),
    ),
    Linter(
        "black",
        lambda t: t.has_section("tool.black", "pyproject.toml"),
        "black --workers 1 --check --diff --quiet .",
        "exit",
        ("black",),
    ),
    Linter("tsc", lambda t: t.has("tsconfig.json"), "npx --no -- tsc --noEmit --pretty false"),
    Linter("eslint", _uses_eslint, "npx --no -- eslint .", hooks=("eslint",)),
    Linter(
        "clippy",
        _uses_clippy,
        "cargo clippy --workspace --all-targets --quiet --message-format short",
        hooks=("clippy",),
    ),
    Linter("go vet", lambda t: t.has("go.mod"), "go vet ./...", hooks=("go-vet",)),
]


class Choice(NamedTuple):
    checks: list[CheckSettings]
    notes: list[str]  # On old findings, and on what was left out.


def choose(instance: Instance, commit: str, gate: GateSettings) -> Choice:
    """Adds to the checks in `gate`. Each is tried on the commit, as the gate would run it."""
    checks = Checks(instance, gate | {"timeout_seconds": MAX_SECONDS})
    choice = Choice([*gate["checks"]], [])
    for found in _configured(Tree(instance.repository, commit)):
        if isinstance(found, commit_hooks.LeftOut):
            choice.notes.append(f"Left out of gate.checks: {found.what}, since {found.why}.")
        elif all(found["name"].casefold() != each["name"].casefold() for each in choice.checks):
            _try(checks, commit, found, choice)
    return choice


def _configured(tree: Tree) -> Iterator[CheckSettings | commit_hooks.LeftOut]:
    for linter in LINTERS:
        if linter.is_configured(tree) or tree.has_hook(*linter.hooks):
            run = linter.run if isinstance(linter.run, str) else linter.run(tree)
            yield CheckSettings(name=linter.name, run=run, format=linter.format)
    covered = {name for linter in LINTERS for name in linter.hooks}
    yield from commit_hooks.of_pre_commit(tree.text(commit_hooks.CONFIG), covered)
    yield from commit_hooks.of_git(tree.repository, tree.id)


def _try(checks: Checks, commit: str, check: CheckSettings, choice: Choice) -> None:
    with Progress("init", f"trying {check['name']}"):
        report = project.report_on(checks, check, commit)
        if check["format"] == "exit" and report.tests:  # Its old findings may yet be told apart.
            check = check | {"format": "lines"}
            report = project.report_on(checks, check, commit)
    found, why = project.findings_in(report), None
    if report.could_not_run:
        is_missing = report.could_not_run.cause == "no_tool"
        why = "it is not installed" if is_missing else f"it {report.problem}"
    elif any(not each.path for each in found):
        said = one_line(report.output, 150)
        why = f"it fails already, and names no file{f' ({said})' if said else ''}"
    elif len(choice.checks) == MAX_CHECKS:
        why = f"there can be only {MAX_CHECKS}"
    if why:
        left_out = f"{check['name']} (`{one_line(check['run'], 80)}`)"
        choice.notes.append(f"Left out of gate.checks: {left_out}, since {why}.")
        return
    choice.checks.append(check)
    if found:
        old = count(len(found), "finding")
        choice.notes.append(f"{check['name']} has {old} already. Only new ones block.")
