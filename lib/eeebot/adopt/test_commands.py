"""Finds a project's own test command, for tests that no runner knows. Its exit status judges."""

import re
from collections.abc import Collection

from eeebot.runners import table
from eeebot.runners.projects import NOT_A_PROJECT, in_folder
from eeebot.runners.report import Report
from eeebot.runners.runner import Read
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
_TARGETS = re.compile(r"^([\w. -]+):(?!:?=)", re.MULTILINE)


def found_in(paths: Collection[str], read: Read, report: Report) -> list[CheckSettings]:
    """`report` is of the tests that the runners know."""
    commands = {f: c for each in table.RUNNERS for f, c in each.other_tools(paths, read).items()}
    has_nothing, unknown = not (commands or report.tests), unknown_tests(paths)
    for folder, command in _make(paths, read).items():
        if has_nothing or any(path.startswith(folder) for path in unknown):
            commands.setdefault(folder, command)
    # A folder called `tests` may hold nothing but cases, where `spec` or `t` may be anything.
    known = (p for p in paths if OTHER_CODE.fullmatch(p) or table.of_file(p) or _DATA.search(p))
    places = set(filter(None, map(_place_of, known)))
    return [_check(folder, command, places) for folder, command in commands.items()]


def unknown_tests(paths: Collection[str]) -> list[str]:
    """Those in a language that has no runner, apart from the other tests' samples."""
    own = (path for path in paths if not NOT_A_PROJECT.search(path))
    return [path for path in own if OTHER_CODE.fullmatch(path) and _place_of(path)]


def _make(paths: Collection[str], read: Read) -> dict[str, str]:
    """By folder. A Makefile answers for those below it."""
    found: dict[str, str] = {}
    for path in sorted(filter(_MAKEFILE.search, paths), key=len):
        folder = _MAKEFILE.sub(r"\1", path)
        targets = {name for names in _TARGETS.findall(read(path)) for name in names.split()}
        target = next((each for each in ("test", "check") if each in targets), None)
        if target and not folder.startswith(tuple(found)) and not NOT_A_PROJECT.search(folder):
            found[folder] = in_folder(folder, f"make {target}")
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
