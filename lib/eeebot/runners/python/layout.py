"""Which files judge and which are judged, going by what pytest collects on the base."""

import re
from fnmatch import fnmatchcase
from functools import cache
from pathlib import PurePosixPath

from eeebot.git.repository import Repository
from eeebot.runners.python.import_graph import ImportGraph
from eeebot.runners.python.runner import TEST_MODULES, is_test_module
from eeebot.runners.report import Survey

_ALWAYS_FOR_TESTS = re.compile(r"tests|test_?data|__snapshots__")
_FOR_TESTS_IF_IT_HAS_ANY = re.compile(r"(.*[_-]|unit)?tests([_-].*)?|test|testing|specs?|checks|t")
_HELPER = re.compile(rb"^(import|from) (pytest|unittest)\b|^def _?assert", re.MULTILINE)
_HELPERS_NAME = re.compile(r"(^|/)(helpers?|support|common|testing|testlib|testutils?)\.py$")
_DEFINES_TESTS = re.compile(rb"^((async )?def test|class Test|class .*TestCase)", re.MULTILINE)
_EXPECTATION = re.compile(r"expect|golden|snapshot|fixture|baseline|cases", re.IGNORECASE)


class Layout:
    def __init__(self, repository: Repository, reach: ImportGraph, survey: Survey) -> None:
        self._repository = repository
        self._reach = reach
        self._survey = survey
        # `python_files = *.py` and linting plugins have pytest collect from the code as well.
        patterns = survey.get("patterns", TEST_MODULES)
        named = [each for each in patterns if not is_test_module("code.py", [each])]
        self._patterns = named if len(named) == len(patterns) else [*named, *TEST_MODULES]
        self._modules = set(filter(self._holds_tests, survey.get("modules", [])))
        self._beside_tests = {PurePosixPath(path).parent for path in self._modules}
        self._folders = {
            folder
            for path in self._modules
            for folder in PurePosixPath(path).parents
            if _FOR_TESTS_IF_IT_HAS_ANY.fullmatch(folder.name.lower())
        } | {PurePosixPath("test")}
        self.belongs_to_tests = cache(self._belongs_to_tests)

    def is_test_module(self, path: str) -> bool:
        if path in self._modules:
            return True
        if path in self._reach.files and self._survey and not self._is_in_test_folder(path):
            return False  # Whatever its name, pytest passes it by.
        return is_test_module(path, self._patterns)

    def _holds_tests(self, collected: str) -> bool:
        entry = self._reach.files.get(collected)
        if not entry or not collected.endswith(".py") or is_test_module(collected, self._patterns):
            return True
        return bool(_DEFINES_TESTS.search(self._repository.read(entry.id)))

    def is_test_function(self, name: str) -> bool:
        starts = ("test", *self._survey.get("functions", []))
        return any(fnmatchcase(name, f"{start}*") for start in starts)

    def has_doctests(self, path: str) -> bool:
        if path in self._survey.get("doctests", []):
            return True
        runners = filter(self.is_test_module, self._reach.affected_by([path]))
        return any("doctest" in self._reach.mentions.get(each, []) for each in runners)

    def _belongs_to_tests(self, path: str) -> bool:
        """Whether `path` is a test, or a helper or data file that serves the tests."""
        if self._is_plainly_for_tests(path):
            return True
        users = self._reach.users_of(path)
        if path not in self._reach.files or not users:
            return False
        if not all(map(self._is_plainly_for_tests, users)):
            return False
        if not path.endswith(".py"):
            return bool(_EXPECTATION.search(path))
        is_beside = PurePosixPath(path).parent in self._beside_tests
        source = self._repository.read(self._reach.files[path].id)
        is_like_one = _HELPER.search(source) or _HELPERS_NAME.search(path)
        return is_beside and bool(is_like_one) and b"assert" in source

    def _is_plainly_for_tests(self, path: str) -> bool:
        is_plugin = path in self._survey.get("plugins", []) or path.endswith("conftest.py")
        return is_plugin or self.is_test_module(path) or self._is_in_test_folder(path)

    def _is_in_test_folder(self, path: str) -> bool:
        folders = PurePosixPath(path).parents
        return any(f in self._folders or _ALWAYS_FOR_TESTS.fullmatch(f.name) for f in folders)
