"""What a run of the tests showed, and how it is read from the recorder's lines."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypedDict, cast


class TestResult(NamedTuple):
    status: str  # passed, skipped, failed, hung, crashed or, for a file, uncollectable
    detail: str = ""

    @property
    def is_failure(self) -> bool:
        return self.status not in ("passed", "skipped", "missing")

    @property
    def is_unexpected_pass(self) -> bool:
        """It failed only because it is marked as bound to fail."""
        mark = self.detail.removeprefix("Failed: ").startswith(
            ("[XPASS(strict)]", "Unexpected succ")
        )
        return self.status == "failed" and mark


class Survey(TypedDict, total=False):
    """How pytest sees the tree. Empty if it never got as far as collecting."""

    modules: list[str]  # The files that it collects tests from, doctests apart.
    patterns: list[str]  # Its `python_files`.
    functions: list[str]  # Its `python_functions`.
    doctests: list[str]
    plugins: list[str]
    import_roots: list[str]


@dataclass
class Report:
    tests: dict[str, TestResult] = field(default_factory=dict)
    found: int = 0  # How many tests pytest collected, before any were deselected.
    problem: str | None = None  # Why the report is not complete.
    output: str = ""
    seconds: float = 0
    seconds_by_file: dict[str, float] = field(default_factory=dict)
    survey: Survey = field(default_factory=Survey)
    meddling: list[str] = field(default_factory=list)  # What was done to pytest and its kin.
    rewritten: list[str] = field(default_factory=list)  # Files of the tree that the run touched.
    always_equal: dict[str, str] = field(default_factory=dict)  # By file::class, the file.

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


class Events:
    """What the recorder wrote in one start of pytest. Only lines that it signed count."""

    def __init__(self, written: bytes, key: str, root: str) -> None:
        self.rounds: list[dict[str, TestResult]] = [{}]
        self.names: list[str] | None = None
        self.running: str | None = None
        self.canary: str | None = None
        self.found = 0
        self.seconds_by_file: defaultdict[str, float] = defaultdict(float)
        self.survey = Survey()
        self.meddling: list[str] = []
        self.always_equal: dict[str, str] = {}
        self.done = self.no_pytest = False
        self._unsigned: list[str] = []
        for event in self._signed(written, key, root):
            self._take(event)

    @property
    def tests(self) -> dict[str, TestResult]:
        return self.rounds[-1]

    @property
    def traceback(self) -> str:
        """What the watchdog wrote when a test hung."""
        return "\n".join(self._unsigned)

    def _signed(self, written: bytes, key: str, root: str) -> Iterator[dict[str, Any]]:
        for line in written.splitlines():
            signature, _, text = line.partition(b" ")
            expected = hashlib.blake2s(text, key=key.encode(), digest_size=8).hexdigest()
            if signature == expected.encode():
                yield json.loads(text.replace(json.dumps(root)[1:-1].encode(), b""))
            else:
                self._unsigned.append(line.decode(errors="replace").replace(root, ""))
                if b'"event"' in line and line.endswith(b"}"):
                    self.meddling.append("the gate's report is written to")

    def _take(self, event: dict[str, Any]) -> None:
        match event.pop("event"):
            case "round":
                self.rounds.append({})
            case "start":
                self.running = event["name"]
            case "end":
                self.running = None
            case "survey":
                self.survey = cast(Survey, event)
            case "collected":
                self.found, self.names, self.running = event["found"], event["names"], None
            case "canary":
                self.canary = event["name"]
            case "result" if not self.tests.get(event["name"], TestResult("passed")).is_failure:
                self.tests[event["name"]] = TestResult(event["status"], event["detail"])
            case "spent":
                self.seconds_by_file[file_of(event["name"])] += event["seconds"]
            case "meddling":
                self.meddling += event["signs"]
            case "always_equal":
                self.always_equal = {f"{file}::{name}": file for file, name in event["classes"]}
            case "done":
                self.done = True
            case "no_pytest":
                self.no_pytest = True
