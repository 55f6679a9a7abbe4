"""Python's linters and formatters, and the settings by which a project shows that it uses one."""

import re
import shlex

from eeebot.runners.linters import Linter, Tree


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
]
