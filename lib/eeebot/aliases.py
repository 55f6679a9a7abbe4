"""Keeps the names of earlier releases importable. `aliases.txt` lists those that moved."""

import os
import sys
from functools import cache, partial
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

_PREFIX = "eeebot."
_DISSOLVED = ("ops", "jobs")
_WORDS = {"MOST": "MAX", "FEWEST": "MIN"}


class Finder:
    """Finds today's modules as usual. Only a name that is missing is looked up in the table."""

    def find_spec(self, name: str, path: Any, target: object = None) -> ModuleSpec | None:
        if not name.startswith(_PREFIX):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin:
            if spec.submodule_search_locations is None and spec.origin.endswith(".py"):
                spec.loader = _Current(name, spec.origin)
            return spec
        old = name.removeprefix(_PREFIX)
        if old in (*_DISSOLVED, "gate.syntax"):
            return ModuleSpec(name, None, is_package=True)
        return ModuleSpec(name, _Moved(name, "")) if old in table() else spec


class _Current(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = partial(_old_name, self.name.removeprefix(_PREFIX))
        super().exec_module(module)


class _Moved(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        old = self.name.removeprefix(_PREFIX)
        if any(key.startswith(f"{old}:") for key in table()):
            vars(module)["__getattr__"] = partial(_old_name, old)
        else:  # It moved whole, so both names stand for one module.
            sys.modules[self.name] = import_module(_PREFIX + table()[old])


@cache
def table() -> dict[str, str]:
    with open(os.path.join(os.path.dirname(__file__), "aliases.txt")) as file:
        return dict(line.split() for line in file if line[0].isalpha())


def _old_name(module: str, name: str) -> Any:
    word, _, rest = name.partition("_")
    if name.startswith("__"):
        pass
    elif new := table().get(f"{module}:{name}"):
        module, name = new.split(":")
        return getattr(import_module(_PREFIX + module), name)
    elif module in table():
        return getattr(import_module(_PREFIX + table()[module]), name)
    elif word in _WORDS:
        return getattr(sys.modules[_PREFIX + module], f"{_WORDS[word]}_{rest}")
    raise AttributeError(f"module {_PREFIX + module!r} has no attribute {name!r}")
