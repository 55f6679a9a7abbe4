"""What one run of a check showed. The test suite is the richest, so its words are used for all."""

import json
import re
import zlib
from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Literal, NamedTuple, TypedDict, cast

from eeebot.base.text import clip

# By test and then by path, the lines that ran. The lists are shared, so never change one.
Lines = dict[str, dict[str, list[int]]]
OUTSIDE = ""  # In place of a test's name: at import, or while the tests were collected.
UNSEEN = "*"  # In place of a file that was read: code ran that may not have been recorded.
MAX_DETAIL = 4000
COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class TestResult(NamedTuple):
    status: str  # passed, skipped, failed, hung, crashed or, for a file, uncollectable
    detail: str = ""
    is_unexpected_pass: bool = False  # It failed only because it is marked as bound to fail.

    @property
    def is_failure(self) -> bool:
        return self.status not in ("passed", "skipped", "missing")


class CouldNotRun(NamedTuple):
    """Why a report is not complete. Such a report is never remembered."""

    cause: Literal["prepare", "stopped", "no_tool", "broken"]
    why: str
    runner: str = ""  # The one that lacks its tool or its packages, if that is known.


class Survey(TypedDict, total=False):
    """How the test tool sees the tree. Empty if it never got as far as collecting."""

    modules: list[str]  # The files that it collects tests from, doctests apart.
    patterns: list[str]  # Of the names of such files.
    functions: list[str]  # Of the names of tests.
    doctests: list[str]
    plugins: list[str]
    import_roots: list[str]


@dataclass
class Report:
    tests: dict[str, TestResult] = field(default_factory=dict)
    found: int = 0  # How many tests were collected, before any were deselected.
    could_not_run: CouldNotRun | None = None
    output: str = ""
    seconds: float = 0
    seconds_by_file: dict[str, float] = field(default_factory=dict)
    survey: Survey = field(default_factory=Survey)
    meddling: list[str] = field(default_factory=list)  # What was done to the test tool.
    rewritten: list[str] = field(default_factory=list)  # Files of the tree that the run touched.
    always_equal: dict[str, str] = field(default_factory=dict)  # By file::class, the file.
    lines: Lines | None = None  # None where the runner cannot record.
    reads: dict[str, list[str]] = field(default_factory=dict)  # By test, files it needs whole.
    warnings: dict[str, str] = field(default_factory=dict)  # Of deprecation, by path:line.
    seconds_by_test: dict[str, float] = field(default_factory=dict)  # All its cases together.

    @property
    def problem(self) -> str | None:
        return self.could_not_run.why if self.could_not_run else None

    def add(self, other: "Report") -> None:
        """Take in another run on the same tree. The first problem stands."""
        self.tests |= other.tests
        self.found += other.found
        self.output = self.output if self.could_not_run else other.output
        self.could_not_run = self.could_not_run or other.could_not_run
        self.seconds += other.seconds
        self.seconds_by_file |= other.seconds_by_file
        self.survey = _together(self.survey, other.survey)
        self.meddling = sorted({*self.meddling, *other.meddling})
        self.rewritten += other.rewritten
        self.always_equal |= other.always_equal
        self.reads |= other.reads
        self.warnings |= other.warnings
        self.seconds_by_test |= other.seconds_by_test
        if other.lines is not None:
            self.lines = self.lines or {}
            add_lines(self.lines, other.lines)

    def only(self, keeps: Callable[[str], bool]) -> "Report":
        """This report, as if only some of its tests had run."""
        lines = self.lines and {t: each for t, each in self.lines.items() if not t or keeps(t)}
        return replace(
            self,
            tests={name: result for name, result in self.tests.items() if keeps(name)},
            lines=lines,
            reads={name: paths for name, paths in self.reads.items() if not name or keeps(name)},
            seconds_by_test={
                name: each for name, each in self.seconds_by_test.items() if keeps(name)
            },
            seconds_by_file=dict(self.seconds_by_file),
            always_equal=dict(self.always_equal),
        )

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"lines": None if self.lines is None else _packed(self.lines)}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Report":
        tests = {name: TestResult(*result) for name, result in fields["tests"].items()}
        lines = None if fields.get("lines") is None else _unpacked(fields["lines"])
        return replace(cls(**fields), tests=tests, lines=lines)

    def failures(self) -> dict[str, TestResult]:
        return {name: result for name, result in self.tests.items() if result.is_failure}

    def passes(self) -> set[str]:
        return {name for name, result in self.tests.items() if result.status == "passed"}

    def of(self, name: str) -> TestResult:
        return self.tests.get(name, TestResult("missing"))


def outcome(status: str, detail: str = "") -> TestResult:
    is_failure = TestResult(status).is_failure
    return TestResult(status, clip(detail.strip("\n"), MAX_DETAIL) if is_failure else "")


def by_name(results: Iterable[tuple[str, TestResult]]) -> dict[str, TestResult]:
    """Tests of one name become its cases, so that none can hide another."""
    tests: dict[str, TestResult] = {}
    seen: Counter[str] = Counter()
    for plain, result in results:
        name = plain
        while name in tests:
            seen[plain] += 1
            name = f"{plain}[{seen[plain] + 1}]"
        tests[name] = result
    return tests


def _together(first: Survey, second: Survey) -> Survey:
    one, other = cast("dict[str, list[str]]", first), cast("dict[str, list[str]]", second)
    both = {key: list(dict.fromkeys([*one.get(key, ()), *other[key]])) for key in other}
    return cast("Survey", one | both)


def add_lines(lines: Lines, more: Lines) -> None:
    for test, files in more.items():
        known = lines.get(test, {})
        both = {path: sorted({*known[path], *files[path]}) for path in known.keys() & files.keys()}
        lines[test] = known | files | both


def _packed(lines: Lines) -> str:
    """Many tests run the same lines of a file, so each such list is kept once."""
    lists = {id(numbers): numbers for files in lines.values() for numbers in files.values()}
    places = {key: place for place, key in enumerate(lists)}
    tests = {t: {p: places[id(each)] for p, each in files.items()} for t, files in lines.items()}
    text = json.dumps([list(lists.values()), tests], separators=(",", ":"))
    return b64encode(zlib.compress(text.encode(), 1)).decode()


def _unpacked(packed: str) -> Lines:
    lists, tests = json.loads(zlib.decompress(b64decode(packed)), parse_int=cache(int))
    return {test: {p: lists[place] for p, place in files.items()} for test, files in tests.items()}


def is_among(test: str, names: Collection[str]) -> bool:
    """Whether `names` has the test, its function or its file."""
    return test in names or file_of(test) in names or function_of(test) in names


def function_of(test: str) -> str:
    """A test's name without the parameters of its case."""
    file, separator, rest = test.partition("::")
    return file + separator + rest.partition("[")[0]


def file_of(test: str) -> str:
    return test.partition("::")[0]
