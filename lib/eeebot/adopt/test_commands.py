"""Finds a project's own test command, for tests that no runner knows. Its exit status judges."""

import re
from collections.abc import Collection

from eeebot.base.paths import is_within
from eeebot.gate import protected_files
from eeebot.runners import table
from eeebot.runners.projects import NOT_A_PROJECT, in_folder
from eeebot.runners.report import Report
from eeebot.runners.runner import OtherTool, Read
from eeebot.settings.checks import CheckSettings

# Code in a language that has no runner.
OTHER_CODE = re.compile(
    r".*\.(sh|bash|bats|[ch]|cc|[ch]pp|java|kt|scala|cs|rb|pl|pm|t|php|lua|tcl|awk|zig|exs?|erl"
    r"|hs|ml|swift|vue|svelte)"
)
NAMED_A_TEST = re.compile(r"(^|/)(tests?[^/]*|[^/]*[._-](test|spec)s?\.\w+|[^/]*\.(bats|t))$")
_FOLDER_OF_TESTS = re.compile(r"(.*?/)??(tests?|testdata|spec|t|__tests__)/")
_DATA = re.compile(r"(^|/)(tests?|testdata)/")
_MAKEFILE = re.compile(r"(^|/)(GNUmakefile|[Mm]akefile)$")
_RULE = re.compile(r"^([\w. -]+):(?!:?=).*((?:\n\t.*)*)", re.MULTILINE)


def found_in(graph: "table.ImportGraph", read: Read, report: Report) -> list[CheckSettings]:
    """`report` is of the tests that the runners know."""
    paths = graph.files
    commands = {f: c for each in table.RUNNERS for f, c in each.other_tools(paths, read).items()}
    has_nothing, unknown = not (commands or report.tests), unknown_tests(paths)
    for folder, command in _make(paths, read).items():
        if has_nothing or any(path.startswith(folder) for path in unknown):
            commands.setdefault(folder, command)
    # A folder called `tests` may hold nothing but cases, where `spec` or `t` may be anything.
    known = (p for p in paths if OTHER_CODE.fullmatch(p) or table.of_file(p) or _DATA.search(p))
    places = set(filter(None, map(_place_of, known)))
    return [
        _check(folder, tool.command, places | _drivers(tool.script, graph, places))
        for folder, tool in commands.items()
    ]


def _drivers(script: str, graph: "table.ImportGraph", places: Collection[str]) -> set[str]:
    """A script that runs the tests judges as much as they do, whatever it is called."""
    judges = protected_files.judges_in(script, "", graph)
    return {path for path in judges if not is_within(path, places)}


def unknown_tests(paths: Collection[str]) -> list[str]:
    """Those in a language that has no runner, apart from the other tests' samples."""
    own = (path for path in paths if not NOT_A_PROJECT.search(path))
    return [path for path in own if OTHER_CODE.fullmatch(path) and _place_of(path)]


def _make(paths: Collection[str], read: Read) -> dict[str, OtherTool]:
    """By folder. A Makefile answers for those below it."""
    found: dict[str, OtherTool] = {}
    for path in sorted(filter(_MAKEFILE.search, paths), key=len):
        folder = _MAKEFILE.sub(r"\1", path)
        rules = _RULE.findall(read(path))
        recipes = {name: recipe for names, recipe in rules for name in names.split()}
        target = next((each for each in ("test", "check") if each in recipes), None)
        if target and not folder.startswith(tuple(found)) and not NOT_A_PROJECT.search(folder):
            found[folder] = OtherTool(
                in_folder(folder, f"make {target}"), recipes[target].replace("\t@", "\t")
            )
    return found


def _place_of(path: str) -> str | None:
    """The folder of tests that a file is in, or the file if it is a test that lies elsewhere."""
    if folder := _FOLDER_OF_TESTS.match(path):
        return folder[0]
    return path if NAMED_A_TEST.search(path) else None


def _check(folder: str, command: str, places: Collection[str]) -> CheckSettings:
    name = re.sub(r"[^\w.-]+", "-", f"test {folder}".strip(" /"))
    tests = sorted(place for place in places if place.startswith(folder)) or [f"{folder}tests/"]
    return CheckSettings(name=name, run=command, format="exit", tests=tests)
