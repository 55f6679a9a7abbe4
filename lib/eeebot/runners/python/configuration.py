"""Finds pytest's configuration where it is not at the top, as in a repository with a `backend/`."""

from collections import Counter
from collections.abc import Collection
from pathlib import Path

from eeebot.runners.python.runner import is_test_module

# In pytest's own order, each with the text without which the file is about something else.
_FILES = {
    "pytest.toml": b"",
    ".pytest.toml": b"",
    "pytest.ini": b"",
    ".pytest.ini": b"",
    "pyproject.toml": b"[tool.pytest",
    "tox.ini": b"[pytest]",
    "setup.cfg": b"[tool:pytest]",
}


def in_a_subfolder(tree: Path) -> str | None:
    """The file that `pytest FOLDER` would use, if that folder holds all the tests."""
    if _in(tree):
        return None
    folders = [*tree.glob("[!.]*/"), *tree.glob("[!.]*/*/")]
    for file in filter(None, map(_in, folders)):
        tests = (each for each in tree.rglob("*.py") if is_test_module(each.name))
        if {each.is_relative_to(file.parent) for each in tests} == {True}:
            return str(file.relative_to(tree))
    return None


def passed_over(root: Path, paths: Collection[str]) -> list[str]:
    """The files that govern only some of the tests, which one run from the top cannot honour."""
    tests = [Path(path) for path in paths if is_test_module(Path(path).name)]
    folders = Counter(folder for test in tests for folder in test.parents)
    found = (_in(root / folder) for folder, held in folders.items() if held < len(tests))
    return sorted(str(file.relative_to(root)) for file in found if file)


def _in(folder: Path) -> Path | None:
    for name, section in _FILES.items():
        file = folder / name
        if file.is_file() and not file.is_symlink() and section in file.read_bytes():
            return file
    return None
