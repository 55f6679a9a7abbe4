"""Which files of the harness a priority may approve for a runtime-slice cycle."""

import posixpath
from collections.abc import Iterable
from pathlib import PurePosixPath

from eeebot import aliases
from eeebot.base.errors import EeebotError
from eeebot.base.text import one_line

# The work itself. A package that is not listed here is protected.
# Everything else is a judge, confines or orders them, or is what they stand on.
_PACKAGES = ("agent", "demand", "heartbeat", "llm", "night", "site")
_ROOT = "lib/eeebot/"
_OPEN = (*(f"{_ROOT}{package}/" for package in _PACKAGES), "docs/")
# The judges and the budgets rest on those in llm/. The others are how a person steers.
_CLOSED = (
    "llm/calls.py",
    "llm/prices.py",
    "llm/__init__.py",
    "demand/ask.py",
    "demand/controls.py",
)


def require_approvable(paths: Iterable[str]) -> None:
    for path in paths:
        is_closed = path.casefold().removeprefix(_ROOT) in _CLOSED
        is_plain = posixpath.normpath(path) == path and PurePosixPath(path).suffix
        if not is_plain or not path.startswith(_OPEN) or is_closed:
            raise EeebotError(
                f"{one_line(path)} cannot be approved for the loop to change",
                f"Name single files in docs/ or in lib/eeebot/{{{','.join(_PACKAGES)}}}/. "
                "The judges, and all that they rest on, are for people alone.",
            )


def require_unmoved(paths: Iterable[str]) -> None:
    """A priority may be older than this release."""
    for path in paths:
        module = path.removeprefix(_ROOT).removesuffix(".py").replace("/", ".")
        if path.startswith(_ROOT) and module in aliases.table():
            new = f"{_ROOT}{aliases.table()[module].replace('.', '/')}.py"
            raise EeebotError(
                f"{path} has moved to {new}",
                "Name the new path under `harness_files`, or remove the priority if that path "
                "cannot be approved.",
            )
