"""Which files a task is likely to be about."""

import re
from collections.abc import Iterator, Sequence

from eeebot.runners.file_index import FileIndex
from eeebot.runners.table import belongs_to_tests, import_graph, is_test_module, of_file
from eeebot.state.instance import Instance
from eeebot.state.matching import telling_words

MAX_FILES = 4
_MAX_GUESSES = 2
_PATH = re.compile(r"[\w./-]+\.\w+")
_FOLDER = re.compile(r"[\w.-]+/")


class Related:
    def __init__(self, instance: Instance, commit: str) -> None:
        self._index = FileIndex(instance)
        self._reach = import_graph(instance.repository, instance.cache, commit)

    def to(self, text: str, known: Sequence[str] = ()) -> list[str]:
        """Those that are known or named, those that match its words, and then their tests."""
        named = list(self._existing(_PATH.findall(text)))
        paths = [*self._existing(known), *named, *self._guesses(text, named)]
        if not any(map(is_test_module, named)):
            paths += (test for path in list(paths) for test in self._tests_of(path))
        return list(dict.fromkeys(paths))[:MAX_FILES]

    def _existing(self, names: Sequence[str]) -> Iterator[str]:
        """People often leave the folder out."""
        files = self._reach.files
        for name in (each.removeprefix("./") for each in names):
            paths = [name] if name in files else [p for p in files if p.endswith(f"/{name}")]
            if len(paths) == 1 and files[paths[0]].is_file:
                yield paths[0]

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
