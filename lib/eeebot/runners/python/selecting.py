"""The tests that a change can reach: by the lines that they ran, or else by the import graph."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import PurePosixPath

from eeebot.base.cache import Cache
from eeebot.git.repository import Change, Entry, Repository
from eeebot.runners.python.edited_lines import edited_lines
from eeebot.runners.python.import_graph import ImportGraph
from eeebot.runners.python.lasting_lines import Lasting, lasting_lines, lines_of_the_import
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
        edited, importers = self._edited(change), self._by_graph([path])
        users = {test: files[path] for test, files in self._lines.items() if path in files}
        at_import = users.pop(OUTSIDE, ())
        is_known = users and UNSEEN not in self._report.reads.get(OUTSIDE, ())
        is_plugin = path in self._report.survey.get("plugins", ())  # Its hooks run unrecorded.
        if edited is None or is_plugin or not is_known or not edited.isdisjoint(at_import):
            return importers | set(map(function_of, users))
        hit = {test for test, lines in users.items() if not edited.isdisjoint(lines)}
        hit |= self._readers(path)
        names = {test for test in self._unseen if file_of(test) in importers} | hit
        names |= self._heirs_of(hit, self._callers_of(path))
        if not hit:  # The gate wants a passing test that reaches each changed file.
            names |= self._quickest(users) or importers
        return set(map(function_of, names)) | ({path} & self._test_files)

    def _for_data(self, path: str, is_built: bool) -> set[str] | None:
        is_prose = _PROSE.search(path)
        is_read_at_import = path in self._report.reads.get(OUTSIDE, ())
        if path not in self._test_files and (is_read_at_import or (is_built and not is_prose)):
            return None
        # The first reader may keep what it read for the others. What a process reads is unknown.
        heirs = self._heirs_of(self._readers(path), self._graphs[0].files)
        unseen = set() if is_prose else self._unseen
        return self._by_graph([path]) | set(map(function_of, heirs | unseen))

    def _edited(self, change: Change) -> set[int] | None:
        """None if the change may be noticed by a test that runs none of its lines."""
        old, new = change
        if not (old and new and old.is_file and old.mode == new.mode):
            return None
        if len(self._lasting_in(new)) > len(self._lasting_in(old)):
            return None
        return edited_lines(self._repository.read(old.id), self._repository.read(new.id))

    def _readers(self, path: str) -> set[str]:
        return {test for test, paths in self._report.reads.items() if test and path in paths}

    def _readers_of(self, path: str) -> set[str]:
        return set(map(function_of, self._readers(path)))

    def _heirs_of(self, tests: Collection[str], callers: Collection[str]) -> set[str]:
        """The tests and files that may use a result which `tests` left in one of `callers`."""
        ran: defaultdict[str, set[int]] = defaultdict(set)
        for test in tests:
            for path, lines in self._lines.get(test, {}).items():
                ran[path].update(lines)
        heirs = set()
        for path, numbers in ran.items():
            kept = (each for each in self._lasting(path) if each.line in numbers)
            names = {each.name for each in kept if path in callers or each.is_in_a_wrapper}
            if None in names:
                heirs |= self._by_graph([path])
            elif names:
                heirs |= self._that_use(set(filter(None, names)), path)
        return heirs

    def _that_use(self, names: set[str], path: str) -> set[str]:
        """The tests that ran a line with one of these names, in a module or where it is used."""
        word, tests = re.compile(rf"\b({'|'.join(names)})\b".encode()), set()
        for file in {path, *self._graphs[0].users_of(path)}:
            rows = (self._repository.read_path(self._trees[0], file) or b"").splitlines()
            if numbers := {number for number, row in enumerate(rows, 1) if word.search(row)}:
                ran = self._lines.items()
                tests |= {test for test, files in ran if numbers.intersection(files.get(file, ()))}
        return tests - {OUTSIDE}

    def _callers_of(self, path: str) -> set[str]:
        """By imports. Every module depends on its package, but few call what that exports."""
        graph, reached, waiting = self._graphs[0], {path}, [path]

        def calls(user: str, used: str) -> bool:
            package = used.removesuffix("__init__.py")
            if package == used or not user.startswith(package):
                return True
            members = (name for name in graph.mentions[user] if not graph.named(name))
            return any(used in graph.named(name.rpartition(".")[0]) for name in members)

        while waiting:
            used = waiting.pop()
            users = {user for user in graph.users_of(used) - reached if calls(user, used)}
            reached |= users
            waiting += users
        return reached

    def _lasting(self, path: str) -> list[Lasting]:
        entry = self._graphs[0].files.get(path)
        if not entry or not entry.is_file:
            return []
        # Once it is imported before all the tests, only a subprocess imports it again.
        if path in self._lines.get(OUTSIDE, ()):
            return self._lasting_in(entry)
        of_import = lines_of_the_import(self._repository.read(entry.id))
        return [*map(Lasting, of_import), *self._lasting_in(entry)]

    def _lasting_in(self, file: Entry) -> list[Lasting]:
        def find() -> list[Lasting]:
            return lasting_lines(self._repository.read(file.id))

        return [Lasting(*each) for each in self._cache.remember("lasting lines", file.id, find)]

    def _quickest(self, tests: Iterable[str]) -> set[str]:
        passing = sorted(self._report.passes().intersection(tests))
        passing.sort(key=lambda test: self._report.seconds_by_test.get(function_of(test), 0))
        return set(passing[:1])

    def _by_graph(self, paths: Collection[str]) -> set[str]:
        reached = {path for graph in self._graphs for path in graph.affected_by(paths)}
        if any(PurePosixPath(path).name == "conftest.py" for path in reached):
            # A page of doctests needs no import: a fixture may give it its names, from any folder.
            reached |= {path for path in self._test_files if not path.endswith(".py")}
        return reached

    @cached_property
    def _unseen(self) -> set[str]:
        """The tests whose lines are not all known: they hung, crashed or started a process."""
        report = self._report
        unrecorded = {test for test in report.tests if "::" in test and test not in self._lines}
        return unrecorded | self._readers(UNSEEN)

    @cached_property
    def _graphs(self) -> list[ImportGraph]:
        return [ImportGraph(self._repository, self._cache, tree) for tree in self._trees]
