"""The linters that `init` knows, and how to tell that a project uses one."""

import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from eeebot.git.repository import Repository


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


class Linter(NamedTuple):
    name: str
    is_configured: Callable[[Tree], bool]
    run: str | Callable[[Tree], str]
    format: Literal["exit", "lines"] = "lines"
    hooks: tuple[str, ...] = ()  # Its ids in pre-commit's settings, which also configure it.


def _uses_eslint(tree: Tree) -> bool:
    names = tree.repository.children(tree.id)
    return any(name.startswith(("eslint.config.", ".eslintrc")) for name in names)


def _uses_clippy(tree: Tree) -> bool:
    """It needs no settings, so most projects show it only in their CI."""
    paths = tree.repository.files(tree.id) if tree.has("Cargo.toml") else {}
    places = ("Cargo.toml", "Makefile", "justfile", ".gitlab-ci.yml", ".github/workflows/")
    is_named = any("clippy" in tree.text(path) for path in paths if path.startswith(places))
    return is_named or "clippy.toml" in paths or ".clippy.toml" in paths


# Besides those that a runner lists itself.
LINTERS = [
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
