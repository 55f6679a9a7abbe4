"""Which files a task is likely to be about."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from eeebot.agent.excerpts import literals
from eeebot.runners.file_index import FileIndex
from eeebot.runners.table import belongs_to_tests, import_graph, is_test_module, of_file
from eeebot.state.instance import Instance
from eeebot.state.matching import telling_words

MAX_FILES = 4
_MAX_GUESSES = 2
_MAX_SEARCHED = 500
_MODULE = re.compile(r"(?<![\w./])(\w+)\.(?=[A-Z_]|\w+[_(])")  # As in `validate.Length`.
_PATH = re.compile(r"[\w./-]+\.\w+")
_FOLDER = re.compile(r"[\w.-]+/")


class Related:
    def __init__(self, instance: Instance, commit: str) -> None:
        self._repository, self._index = instance.repository, FileIndex(instance)
        self._reach = import_graph(instance.repository, instance.cache, commit)

    def to(self, text: str, known: Sequence[str] = ()) -> list[str]:
        """Those that are known, named or quoted, those that match its words, then their tests."""
        named = list(self._existing(_PATH.findall(text)))
        languages = {of_file(path) for path in (*known, *named)} - {None}
        is_about_tests = any(map(is_test_module, named))
        if not is_about_tests:
            named += self._existing([f"{name}.py" for name in _MODULE.findall(text)])
            named += self._holding(literals(text))
        paths = [*self._existing(known), *named, *self._guesses(text, named)]
        if languages:  # A word that another language's code shares is a coincidence.
            paths = [path for path in paths if of_file(path) in {None, *languages}]
        if not is_about_tests:  # Each file's best test, before any file's second.
            ranks = zip_longest(*map(self._tests_of, dict.fromkeys(paths)))
            paths += (test for rank in ranks for test in rank if test)
        return list(dict.fromkeys(paths))[:MAX_FILES]

    def _existing(self, names: Sequence[str]) -> Iterator[str]:
        """People often leave the folder out."""
        files = self._reach.files
        for name in (each.removeprefix("./") for each in names):
            paths = [name] if name in files else [p for p in files if p.endswith(f"/{name}")]
            if len(paths) == 1 and files[paths[0]].is_file:
                yield paths[0]

    def _holding(self, wanted: Sequence[str]) -> list[str]:
        """The code that has these most often. For a message, also the tests that pin it."""
        files = self._reach.files
        sources = [path for path in files if of_file(path) and files[path].is_file]
        code, tests = Counter[str](), Counter[str]()
        for path in sorted(sources, key=belongs_to_tests)[: _MAX_SEARCHED if wanted else 0]:
            content = self._repository.read(files[path].id)
            counts = {each: content.count(each.encode(errors="replace")) for each in wanted}
            if belongs_to_tests(path):
                tests[path] = sum(times for each, times in counts.items() if " " in each)
            else:
                code[path] = sum(counts.values())
        return [path for each in (code, tests) for path, _ in (+each).most_common(_MAX_GUESSES)]

    def _guesses(self, text: str, named: Sequence[str]) -> list[str]:
        # A folder's name would match every file in it.
        matches = self._index.likely(" ".join(telling_words(_FOLDER.sub(" ", text))), 20)
        if sources := [path for path in named if of_file(path)]:
            # A failing test may be far from its cause. Code that is named is itself the subject.
            reached = self._reach.needed_by(filter(is_test_module, sources))
            matches = [path for path in matches if path in reached]
        code = [path for path in matches if of_file(path) and not belongs_to_tests(path)]
        return [*code[:_MAX_GUESSES], *matches[:1]]

    def _tests_of(self, path: str) -> list[str]:
        """Those that name it, and not those that load whatever there is. Its namesake is first."""
        reach = self._reach
        stem = path.rpartition("/")[2].partition(".")[0]
        tests = (
            test
            for test in filter(is_test_module, reach.users_of(path))
            if any(path in reach.named(name) for name in reach.mentions[test])
        )
        return sorted(tests, key=lambda test: (stem not in test, test))
