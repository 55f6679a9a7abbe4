"""The Python of one tree, and what a name in one of its files stands for."""

import ast
from collections.abc import Callable
from functools import cache
from pathlib import PurePosixPath
from typing import NamedTuple

from eeebot.git.repository import Repository
from eeebot.runners.python.import_graph import ImportGraph
from eeebot.runners.python.syntax import outline
from eeebot.runners.python.syntax.outline import Scope, chain_of

_MAX_HOPS = 20


class Definition(NamedTuple):
    path: str
    parts: tuple[str, ...]  # The name in that file and then its attributes. Empty for the module.


class Sources:
    def __init__(
        self, repository: Repository, reach: ImportGraph, judges: Callable[[str], bool]
    ) -> None:
        self._repository = repository
        self.reach = reach
        self.judges = judges  # Whether a file belongs to the tests.
        self.syntax = cache(self._syntax)
        self.scope = cache(self._scope)

    def read(self, path: str) -> bytes:
        entry = self.reach.files.get(path)
        return self._repository.read(entry.id) if entry and entry.is_file else b""

    def meaning(self, path: str, parts: tuple[str, ...], hops: int = _MAX_HOPS) -> Definition | str:
        """A definition among the tests, or else the dotted name of something outside them."""
        scope = self.scope(path)
        if parts and parts[0] not in scope.bindings:
            starred = (
                self.imported(".".join((s, *parts)), path, hops // 2) for s in scope.stars if hops
            )
            return next((each for each in starred if isinstance(each, Definition)), ".".join(parts))
        if parts and hops and isinstance(source := scope.only(parts[0]), str):
            return self.imported(".".join((source, *parts[1:])), path, hops - 1)
        return Definition(path, parts)

    def imported(self, dotted: str, importer: str, hops: int = _MAX_HOPS) -> Definition | str:
        found = self.locate(dotted, importer)
        return self.meaning(*found, hops) if found and self.judges(found.path) else dotted

    def origin(self, dotted: str, importer: str, hops: int = _MAX_HOPS) -> Definition | None:
        """Where the tree defines `dotted`, behind any re-exports and aliases."""
        found = self.locate(dotted, importer)
        if not found or not found.parts or not hops:
            return found
        scope, (name, *rest) = self.scope(found.path), found.parts
        binding = scope.only(name)
        if isinstance(binding, ast.Assign) and (alias := chain_of(binding.value)):
            module = found.path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
            binding = ".".join((module, *alias))
        if isinstance(binding, str):
            return self.origin(".".join((binding, *rest)), found.path, hops - 1)
        if name in scope.bindings:
            return found
        starred = (".".join((star, *found.parts)) for star in scope.stars)
        return next(filter(None, (self.origin(s, found.path, hops // 2) for s in starred)), None)

    def locate(self, dotted: str, importer: str) -> Definition | None:
        """The module that `dotted` starts with. Of several, the one nearest to the importer."""
        parts = tuple(dotted.split("."))
        for length in range(len(parts), 0, -1):
            roots = {
                path.removesuffix(ending): path
                for ending in ("/".join(parts[:length]) + end for end in (".py", "/__init__.py"))
                for path in sorted(self.reach.named(".".join(parts[:length])))
                if path.endswith(ending)
            }
            usable = [
                root for root in roots if not root or f"{root}__init__.py" not in self.reach.files
            ]
            beside = f"{PurePosixPath(importer).parent}/"
            if usable:
                best = min(usable, key=lambda root: (root != beside, len(root)))
                return Definition(roots[best], parts[length:])
        return None

    def _syntax(self, path: str) -> ast.Module | None:
        return outline.parse(self.read(path))

    def _scope(self, path: str) -> Scope:
        module = self.syntax(path)
        return Scope(module.body if module else [], path)
