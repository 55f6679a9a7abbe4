"""What may go with an unused artifact: its own tests, and nothing else."""

import ast
from collections.abc import Iterator
from pathlib import PurePosixPath

from eeebot.runners.python.syntax.outline import Binding, Function, bound_by, chain_of
from eeebot.runners.python.syntax.sources import Sources
from eeebot.runners.python.weakening import Test


class Decay:
    def __init__(self, before: Sources, removed: set[str]) -> None:
        self._before, self.removed = before, removed

    def owns(self, test: Test) -> bool:
        """Whether the test is about what was removed, and about no code that stays."""
        used = {path for path in self._used_by(test) if not self._before.judges(path)}
        theirs = self._before.reach.needed_by(self.removed)
        return bool(used & self.removed) and used <= theirs

    def _used_by(self, test: Test) -> Iterator[str]:
        scope = self._before.scope(test.path)
        members = (each for owner in test.classes for each in owner.body)
        waiting: list[Binding] = [test.function]
        waiting += (
            m for m in members if not (isinstance(m, Function) and m.name.startswith("test"))
        )
        dotted: set[str] = set()
        for binding in waiting:
            for node in () if isinstance(binding, str) else ast.walk(binding):
                name, *rest = chain_of(node) or (getattr(node, "arg", None) or "",)
                for each in scope.bindings.get(name, []):
                    if isinstance(each, str):
                        dotted.add(".".join((each, *rest)))
                    elif each not in waiting:
                        waiting.append(each)
                if isinstance(node, ast.Import | ast.ImportFrom):
                    dotted.update(str(what) for _, what in bound_by(node, test.path))
                if isinstance(node, ast.Constant) and isinstance(node.value, str):
                    for word in node.value.split():
                        yield from self._before.reach.named(PurePosixPath(word).name)
        found = (self._before.locate(name, test.path) for name in dotted)
        yield from (each.path for each in found if each and not _is_bare_package(*each))


def _is_bare_package(path: str, parts: tuple[str, ...]) -> bool:
    return path.endswith("__init__.py") and not parts
