"""What one run of a check showed. The test suite is the richest, so its words are used for all."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, TypedDict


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

    @property
    def problem(self) -> str | None:
        return self.could_not_run.why if self.could_not_run else None

    def add(self, other: "Report") -> None:
        """Take in another run on the same tree. The first survey and the first problem stand."""
        self.tests |= other.tests
        self.found += other.found
        self.output = self.output if self.could_not_run else other.output
        self.could_not_run = self.could_not_run or other.could_not_run
        self.seconds += other.seconds
        self.seconds_by_file |= other.seconds_by_file
        self.survey = self.survey or other.survey
        self.meddling = sorted({*self.meddling, *other.meddling})
        self.rewritten += other.rewritten
        self.always_equal |= other.always_equal

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Report":
        tests = {name: TestResult(*result) for name, result in fields["tests"].items()}
        return replace(cls(**fields), tests=tests)

    def failures(self) -> dict[str, TestResult]:
        return {name: result for name, result in self.tests.items() if result.is_failure}

    def passes(self) -> set[str]:
        return {name for name, result in self.tests.items() if result.status == "passed"}

    def of(self, name: str) -> TestResult:
        return self.tests.get(name, TestResult("missing"))


def function_of(test: str) -> str:
    """A test's name without the parameters of its case."""
    file, separator, rest = test.partition("::")
    return file + separator + rest.partition("[")[0]


def file_of(test: str) -> str:
    return test.partition("::")[0]
