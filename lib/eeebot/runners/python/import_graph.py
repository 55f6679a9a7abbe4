"""Which files lead to which: through imports, through fixtures, or by naming them."""

import fnmatch
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache, partial
from pathlib import PurePosixPath

from eeebot.base.cache import Cache
from eeebot.base.text import digest
from eeebot.git.repository import Entry, Repository
from eeebot.runners import table
from eeebot.runners.python import references as refs

_COMMAND = re.compile(r"""([\w-]+)["']? *= *["']?([\w.]+):\w""")
_PACKAGING = ("pyproject.toml", "setup.cfg", "setup.py")
_LARGEST_SCRIPT = 200_000


class ImportGraph:
    """Errs towards reaching too much: a name matches every file that it could stand for."""

    def __init__(self, repository: Repository, cache: Cache, tree: str) -> None:
        self.files = repository.files(tree)
        self._named: defaultdict[str, list[str]] = defaultdict(list)
        self._below: defaultdict[str, list[str]] = defaultdict(list)
        self._data: dict[str, list[str]] = {}
        self.mentions: dict[str, list[str]] = {}
        for folder, files in _by_folder(self.files).items():
            self._name(folder, files)
            key = digest([each for path, entry in files.items() for each in (path, *entry)])
            read = partial(_references_in, repository, cache, files)
            self.mentions |= cache.remember("references in a folder", key, read)
        for path in _PACKAGING:
            declared = (repository.read_path(tree, path) or b"").decode(errors="replace")
            for command, module in _COMMAND.findall(declared):
                self._named[command] += self._named[module]

    def affected_by(self, paths: Iterable[str]) -> set[str]:
        """Every file whose tests, if it has any, could notice a change to `paths`."""
        reached = _closure(paths, self.users_of)
        for file in map(PurePosixPath, list(reached)):
            if file.name in ("conftest.py", *refs.CONFIGURATION):  # These hold for a whole folder.
                reached.update(
                    p for p in self.files if PurePosixPath(p).is_relative_to(file.parent)
                )
        return reached

    def needed_by(self, paths: Iterable[str]) -> set[str]:
        return _closure(paths, self._leads_to)

    def users_of(self, path: str) -> set[str]:
        return self._users[path] - {path}

    def named(self, name: str) -> set[str]:
        return set(self._named.get(name, ()))

    @cached_property
    def _users(self) -> defaultdict[str, set[str]]:
        users: defaultdict[str, set[str]] = defaultdict(set)
        for path in self.mentions:
            for used in self._leads_to(path):
                users[used].add(path)
        return users

    def _data_below(self, name: str) -> list[str]:
        if name not in self._data:
            self._data[name] = list(filter(_is_data, self._below[name]))
        return self._data[name]

    def _name(self, folder: str, files: Collection[str]) -> None:
        """A file has its own name, and a module every dotted name that might import it."""
        parts = folder.split("/")[:-1]
        for part in set(parts):
            self._below[part] += files
        packages = [".".join(parts[start:]) for start in range(len(parts))]
        for path in files:
            self._named[name := path.removeprefix(folder)].append(path)
            if name in ("__init__.py", "__main__.py"):
                for package in packages:
                    self._named[package].append(path)
            elif name.endswith(".py"):
                self._named[stem := name[:-3]].append(path)
                for package in packages:
                    self._named[f"{package}.{stem}"].append(path)
            elif runner := table.of_file(path):
                for module in runner.imported_as(path):
                    self._named[module].append(path)

    def _leads_to(self, path: str) -> Iterator[str]:
        if (names := self.mentions.get(path)) is None:
            return
        folders = _outwards_from(path[: path.rfind("/") + 1])
        packages = [folder for folder in folders if folder + "__init__.py" in self.files]
        takes_code = refs.LISTS_FOLDERS in names or refs.LOADS_CODE in names
        for name in names:
            yield from self._named.get(name, ())
            if name in self._below:
                yield from self._below[name] if takes_code else self._data_below(name)
            if "*" in name:
                for known in fnmatch.filter(self._named, name):
                    yield from self._named[known]
                yield from fnmatch.filter(self.files, f"*{name}")
        if not path.endswith(".py"):
            return
        yield from (package + "__init__.py" for package in packages)
        home = packages[-1] if packages else folders[0]
        if refs.FINDS_FILES in names:
            beside = (p for p in self.files if p.startswith(home))
            yield from (p for p in beside if _is_data(p) or refs.LISTS_FOLDERS in names)
        if refs.LOADS_CODE in names:
            yield from (p for p in self.files if not _is_data(p))


def _closure(paths: Iterable[str], edges: Callable[[str], Iterable[str]]) -> set[str]:
    reached, waiting = set(), list(paths)
    while waiting:
        if (path := waiting.pop()) not in reached:
            reached.add(path)
            waiting += edges(path)
    return reached


def _is_data(path: str) -> bool:
    return not path.endswith(".py")


def _by_folder(files: Mapping[str, Entry]) -> dict[str, dict[str, Entry]]:
    """A folder's name ends in a slash, and the root's is empty."""
    folders: defaultdict[str, dict[str, Entry]] = defaultdict(dict)
    for path, entry in files.items():
        folders[path[: path.rfind("/") + 1]][path] = entry
    return folders


@lru_cache
def _outwards_from(folder: str) -> list[str]:
    return [folder[:end] for end in range(len(folder), 0, -1) if folder[end - 1] == "/"] + [""]


def _references_in(
    repository: Repository, cache: Cache, files: Mapping[str, Entry]
) -> dict[str, list[str]]:
    return {
        path: cache.remember(
            f"references of {path}", entry.id, partial(_references, repository, entry.id, path)
        )
        for path, entry in files.items()
        if entry.is_file and (refs.may_refer(path) or table.of_file(path))
    }


def _references(repository: Repository, blob: str, path: str) -> list[str]:
    source = repository.read(blob)
    if _is_data(path) and len(source) > _LARGEST_SCRIPT:
        return []
    runner = table.of_file(path)
    names = runner.imports(path, source.decode(errors="replace")) if runner else None
    return refs.references(path, source) if names is None else names
