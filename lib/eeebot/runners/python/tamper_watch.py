"""Looks, from inside pytest's process, for what the tree's code has done to the test machinery.

Like the recorder, this runs under the project's own interpreter and imports nothing of eeebot's.
A project may do any of these things on purpose, so the gate objects only to what is new.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from types import FunctionType
from typing import Any

_MACHINERY = ("pytest", "_pytest", "pluggy", "unittest", "doctest", "builtins", "__main__")
_STRANGERS = ((7_000_003, -7_000_003), ("\0one", "\0other"), ([["\0"]], [["\0"], 0]))
_ROOT = os.path.join(os.getcwd(), "")


def in_tree(file: object) -> str | None:
    """A file's path in the tree, unless it lies outside or belongs to an installed package."""
    if not isinstance(file, str) or "site-packages" in file:
        return None
    path = os.path.join(os.path.abspath(file), "")
    return (path[len(_ROOT) : -1] or ".") if path.startswith(_ROOT) else None


class TamperWatch:
    def __init__(self) -> None:
        import unittest  # noqa: F401  (Before the tree's code can, so that it is watched.)

        self._watched = [
            (f"{label}.{name}", space, name, value, _code_of(value))
            for label, space in _namespaces()
            for name, value in list(space.items())
            if callable(value) or isinstance(value, (classmethod, staticmethod, property))
        ]

    def meddling(self, config: Any) -> Iterator[str]:
        for label, space, name, value, code in self._watched:
            now = space.get(name)
            if (now is not value and not _is_a_librarys(now)) or _code_of(value) is not code:
                yield f"{label} is replaced"
        for name, caller in vars(config.pluginmanager.hook).items():
            for each in caller.get_hookimpls():
                if file := _file_of(each.function):
                    yield f"{file} hooks into {name}"
        for tracer in (sys.gettrace(), sys.getprofile()):
            if file := _file_of(tracer):
                yield f"{file} traces the tests"


def always_equal() -> Iterator[tuple[str, str]]:
    """The file and name of each class in the tree whose objects equal unlike things."""
    seen, waiting = set(), [object]
    while waiting:
        for kind in type.__subclasses__(waiting.pop()):
            if id(kind) in seen:
                continue
            seen.add(id(kind))
            waiting.append(kind)
            if "__eq__" in vars(kind):
                module = sys.modules.get(str(vars(kind).get("__module__")))
                file = in_tree(getattr(module, "__dict__", {}).get("__file__"))
                if file and _equals_anything(kind):
                    yield file, kind.__name__


def _equals_anything(kind: Any) -> bool:
    try:
        made = kind.__new__(kind)
        return any(all((made == each) is True for each in pair) for pair in _STRANGERS)
    except Exception:  # It looks at its own contents, which a bare object lacks.
        return False


def _is_a_librarys(replacement: object) -> bool:
    """Some installed packages patch what they find as soon as they are imported."""
    file = getattr(_code_of(replacement), "co_filename", "")
    return "site-packages" in file and "_pytest" not in file and os.path.isfile(file)


def _namespaces() -> Iterator[tuple[str, Any]]:
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] in _MACHINERY:
            yield name, vars(module)
            for value in list(vars(module).values()):
                if isinstance(value, type) and value.__module__ == name != "builtins":
                    yield f"{name}.{value.__name__}", vars(value)


def _code_of(value: object) -> Any:
    if type(value) is FunctionType:
        return value.__code__
    return _code_of(value.__func__) if isinstance(value, (classmethod, staticmethod)) else None


def _file_of(function: object) -> str | None:
    code = _code_of(getattr(function, "__func__", function))
    return in_tree(code.co_filename) if code else None
