"""Finds a project's own test command, for tests that no runner knows. Its exit status judges."""

import re
from collections.abc import Collection, Iterator

from eeebot.runners import table
from eeebot.runners.report import Report
from eeebot.runners.runner import Read
from eeebot.settings.checks import CheckSettings

# Code in a language that has no runner.
OTHER_CODE = re.compile(
    r".*\.(sh|bash|bats|[ch]|cc|[ch]pp|java|kt|scala|cs|rb|pl|pm|t|php|lua|tcl|awk|zig|exs?|erl"
    r"|hs|ml|swift|vue|svelte)"
)
_NAMED_A_TEST = re.compile(r"(^|/)(tests?[^/]*|[^/]*[._-](test|spec)s?\.\w+|[^/]*\.(bats|t))$")
_FOLDER_OF_TESTS = re.compile(r"(.*/)?(tests?|spec|t|__tests__)/")


def found_in(paths: Collection[str], read: Read, report: Report) -> list[CheckSettings]:
    """`report` is of the tests that the runners know."""
    code = [path for path in paths if OTHER_CODE.fullmatch(path) or table.of_file(path)]
    tests = {path: place for path in code if (place := _place_of(path))}
    checks = [
        _check(
            f"test {folder}".strip(" /"),
            command,
            {p for p in tests.values() if p.startswith(folder)},
        )
        for runner in table.RUNNERS
        for folder, command in runner.other_tools(paths, read).items()
    ]
    has_others = any(map(OTHER_CODE.fullmatch, tests))
    if not checks and (has_others or not report.tests):
        checks += [_check("test", each, set(tests.values())) for each in _make(read)][:1]
    return checks


def _make(read: Read) -> Iterator[str]:
    makefile = read("GNUmakefile") or read("makefile") or read("Makefile")
    for target in ("test", "check"):
        if re.search(rf"^([\w.-]+ +)*{target}( +[\w.-]+)* *:(?!=)", makefile, re.MULTILINE):
            yield f"make {target}"


def _place_of(path: str) -> str | None:
    """The folder of tests that a file is in, or the file if it is a test that lies elsewhere."""
    if folder := _FOLDER_OF_TESTS.match(path):
        return folder[0]
    return path if _NAMED_A_TEST.search(path) else None


def _check(name: str, command: str, tests: set[str]) -> CheckSettings:
    name = re.sub(r"[^\w.-]+", "-", name)
    return CheckSettings(name=name, run=command, format="exit", tests=sorted(tests) or ["tests/"])
