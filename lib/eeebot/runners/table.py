"""The runners, and the questions that any of them may answer."""

import re
from collections.abc import Collection
from importlib import import_module
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, TypedDict

from eeebot.base.cache import Cache
from eeebot.git.repository import Repository
from eeebot.runners.declared import PREFIX, Declared
from eeebot.runners.runner import Runner, reader
from eeebot.runners.surveyor import Surveyor
from eeebot.settings import runners
from eeebot.settings.checks import runs_tests
from eeebot.settings.instance import GateSettings

if TYPE_CHECKING:
    from eeebot.runners.python.import_graph import ImportGraph as ImportGraph


def _load(name: str, place: str) -> Runner:
    module, _, kind = place.partition(":")
    runner: Runner = getattr(import_module(f"eeebot.runners.{module}"), kind)(name)
    return runner


RUNNERS = [_load(*each) for each in runners.RUNNERS.items()]
DECLARED = Declared("checks")
_TEST_FOLDERS = frozenset(
    ("test", "tests", "testing", "testdata", "__tests__", "__mocks__", "__snapshots__")
)


def of_tree(paths: Collection[str], gate: GateSettings | None = None) -> list[Runner]:
    """With `gate`, its test commands are a runner too. A tree with no tests is the first's."""
    left_out = gate.get("without", []) if gate else []
    found = [each for each in RUNNERS if each.name not in left_out and each.applies_to(paths)]
    declared = [DECLARED] if gate and any(map(runs_tests, gate["checks"])) else []
    return [*found, *declared] or RUNNERS[:1]


def of_file(path: str) -> Runner | None:
    """None for what is not source code."""
    return next((runner for runner in RUNNERS if path.endswith(runner.suffixes)), None)


def of_test(name: str) -> Runner:
    """A test in a file that is not source code, such as a page of examples, is the first's."""
    if name.startswith(PREFIX):
        return DECLARED
    path = name.partition("::")[0]
    by_manifest = (each for each in RUNNERS if each.manifest == path.rpartition("/")[2] != "")
    return of_file(path) or next(by_manifest, RUNNERS[0])


def test_commands(repository: Repository, tree: str, gate: GateSettings) -> list[str]:
    """How a person at the top of the tree would run its tests."""
    paths, read = repository.files(tree), reader(repository, repository.files(tree))
    own = [each for runner in of_tree(paths, gate) for each in runner.test_commands(paths, read)]
    return [*own, *(check["run"] for check in gate["checks"] if runs_tests(check))]


def is_test_module(path: str) -> bool:
    return any(runner.is_test_module(path) for runner in RUNNERS)


def belongs_to_tests(path: str) -> bool:
    """A guess from the name alone. The gate goes by what the test tool collects."""
    return is_test_module(path) or not _TEST_FOLDERS.isdisjoint(path.split("/")[:-1])


def definitions(path: str, text: str, nested: bool = False) -> dict[str, int]:
    runner = of_file(path)
    return runner.definitions(text, nested) if runner else {}


def surveyor(path: str) -> Surveyor:
    runner = of_file(path)
    return runner.surveyor() if runner else Surveyor()


def leftovers() -> list[str]:
    return [pattern for runner in RUNNERS for pattern in runner.leftovers]


def import_graph(repository: Repository, cache: Cache, tree: str) -> "ImportGraph":
    from eeebot.runners.python.import_graph import ImportGraph  # Slow to import.

    return ImportGraph(repository, cache, tree)


def names_of(path: str) -> set[str]:
    """A file's own name and, for a module, each dotted name that it could be imported by."""
    file = PurePosixPath(path)
    is_package = file.stem in ("__init__", "__main__")
    parts = file.parent.parts if is_package else (*file.parent.parts, file.stem)
    dotted = {".".join(parts[start:]) for start in range(len(parts)) if of_file(path)}
    return dotted if is_package else dotted | {file.name}


def names_in(text: str) -> set[str]:
    return set(re.findall(r"[\w-]+(?:\.[\w-]+)+|(?<=-m )\w+", text))


class Mentions(TypedDict):
    imports: list[str]  # Those that the code goes on to use.
    names: list[str]


def mentions(path: str, content: bytes) -> Mentions:
    """Which scripts and modules a file imports, and which it merely names."""
    from eeebot.runners.python import references  # Slow to import.

    return references.mentions(path, content)
