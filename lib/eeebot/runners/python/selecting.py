"""The tests that a change can reach: by the lines that they ran, or else by the import graph."""

import re
from collections.abc import Collection, Iterable
from functools import cached_property

from eeebot.base.cache import Cache
from eeebot.git.repository import Change, Repository
from eeebot.runners.python.edited_lines import edited_lines, lasting_lines
from eeebot.runners.python.import_graph import ImportGraph
from eeebot.runners.report import OUTSIDE, UNSEEN, Report, file_of, function_of

_PROSE = re.compile(r"\.(md|rst)$|(^|/)[A-Z]+(\.txt)?$")


class Selection:
    """`report` is that of all the tests on the tree `old`."""

    def __init__(
        self, repository: Repository, cache: Cache, old: str, new: str, report: Report
    ) -> None:
        self._repository, self._cache, self._report = repository, cache, report
        self._trees = (old, new)
        self._lines = report.lines or {}
        self._test_files = set(map(file_of, report.tests))

    def names(self, is_built: bool) -> set[str] | None:
        """Files and test functions, or None for all. A tree that `is_built` may use any file."""
        # What could not be collected has no test to run, and may be mended from anywhere.
        names = {name for name in self._report.tests if "::" not in name}
        for path, change in self._repository.changes(*self._trees).items():
            if path.endswith(".py"):
                reached = self._for_module(path, change)
            elif (for_data := self._for_data(path, is_built)) is not None:
                reached = for_data
            else:
                return None
            names |= reached | self._readers_of(path)
        return names

    def _for_module(self, path: str, change: Change) -> set[str]:
        edited = self._edited(change)
        users = {test: files[path] for test, files in self._lines.items() if path in files}
        if edited is None or not edited.isdisjoint(users.pop(OUTSIDE, ())) or not users:
            return self._by_graph([path]) | set(map(function_of, users)) - {OUTSIDE}
        hit = {test for test, lines in users.items() if not edited.isdisjoint(lines)}
        importers = self._by_graph([path])
        names = {test for test in self._unseen if file_of(test) in importers} | hit
        names |= self._by_graph(self._left_changed_by(hit) & self._callers_of(path))
        if not hit:  # The gate wants a passing test that reaches each changed file.
            names |= self._quickest(users) or importers
        return set(map(function_of, names)) | ({path} & self._test_files)

    def _for_data(self, path: str, is_built: bool) -> set[str] | None:
        reached = self._by_graph([path])
        if _PROSE.search(path) and path not in self._report.reads.get(OUTSIDE, ()):
            return reached
        is_unknown = reached.isdisjoint(self._test_files)
        if is_unknown and (is_built or path in self._report.reads.get(OUTSIDE, ())):
            return None
        # The first reader may keep what it read for the others.
        keepers = self._left_changed_by(self._readers(path))
        unseen = set(map(function_of, self._unseen)) if is_unknown else set()
        return reached | self._by_graph(keepers) | unseen

    def _edited(self, change: Change) -> set[int] | None:
        old, new = change
        if not (old and new and old.is_file and old.mode == new.mode):
            return None
        return edited_lines(self._repository.read(old.id), self._repository.read(new.id))

    def _readers(self, path: str) -> set[str]:
        return {test for test, paths in self._report.reads.items() if test and path in paths}

    def _readers_of(self, path: str) -> set[str]:
        return set(map(function_of, self._readers(path)))

    def _left_changed_by(self, tests: Collection[str]) -> set[str]:
        """The modules in which these tests left something, which later tests use unrecorded."""
        ran: dict[str, set[int]] = {}
        for test in tests:
            for path, lines in self._lines.get(test, {}).items():
                ran.setdefault(path, set()).update(lines)
        return {path for path, lines in ran.items() if not lines.isdisjoint(self._lasting(path))}

    def _callers_of(self, path: str) -> set[str]:
        """By imports, but not through a package, which would join all its modules to each other."""
        reached, waiting = {path}, [path]
        while waiting:
            users = self._graphs[0].users_of(waiting.pop()) - reached
            reached |= users
            waiting += (user for user in users if not user.endswith("__init__.py"))
        return reached

    def _lasting(self, path: str) -> list[int]:
        entry = self._graphs[0].files.get(path)
        if not entry or not entry.is_file:
            return []
        read = self._repository.read
        of_import, of_caches = self._cache.remember(
            "lasting lines", entry.id, lambda: lasting_lines(read(entry.id))
        )
        # Once it is imported before all the tests, only a subprocess imports it again.
        return of_caches if path in self._lines.get(OUTSIDE, ()) else [*of_import, *of_caches]

    def _quickest(self, tests: Iterable[str]) -> set[str]:
        passing = sorted(self._report.passes().intersection(tests))
        passing.sort(key=lambda test: self._report.seconds_by_test.get(function_of(test), 0))
        return set(passing[:1])

    def _by_graph(self, paths: Collection[str]) -> set[str]:
        return {path for graph in self._graphs for path in graph.affected_by(paths)}

    @cached_property
    def _unseen(self) -> set[str]:
        """The tests whose lines are not all known: they hung, crashed or started a process."""
        report = self._report
        unrecorded = {test for test in report.tests if "::" in test and test not in self._lines}
        return unrecorded | self._readers(UNSEEN)

    @cached_property
    def _graphs(self) -> list[ImportGraph]:
        return [ImportGraph(self._repository, self._cache, tree) for tree in self._trees]
