"""Reads what the recorder wrote while pytest ran."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any, cast

from eeebot.runners.report import Lines, Survey, TestResult, add_lines, file_of, function_of

_UNEXPECTED_PASS = ("[XPASS(strict)]", "Unexpected succ")


class Events:
    """What the recorder wrote in one start of pytest. Only lines that it signed count."""

    def __init__(self, written: bytes, key: str, root: str) -> None:
        self.rounds: list[dict[str, TestResult]] = [{}]
        self.names: list[str] | None = None
        self.running: str | None = None
        self.canary: str | None = None
        self.found = 0
        self.seconds_by_test: defaultdict[str, float] = defaultdict(float)
        self.seconds_by_file: defaultdict[str, float] = defaultdict(float)
        self.survey = Survey()
        self.meddling: list[str] = []
        self.always_equal: dict[str, str] = {}
        self.lines: Lines = {}
        self.reads: dict[str, list[str]] = {}
        self.warnings: dict[str, str] = {}
        self.done = self.no_pytest = self.no_lines = False
        self._sets: list[tuple[str, list[int]]] = []
        self._number = cache(int)  # So that equal line numbers are one object.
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
                text = text.replace(json.dumps(root)[1:-1].encode(), b"")
                yield json.loads(text, parse_int=self._number)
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
                self.tests[event["name"]] = _result(event["status"], event["detail"])
            case "spent":
                self.seconds_by_test[function_of(event["name"])] += event["seconds"]
                self.seconds_by_file[file_of(event["name"])] += event["seconds"]
            case "meddling":
                self.meddling += event["signs"]
            case "always_equal":
                self.always_equal = {f"{file}::{name}": file for file, name in event["classes"]}
            case "ran":
                self._take_lines(**event)
            case "no_lines":
                self.no_lines = True
            case "warning":
                self.warnings[event["place"]] = event["text"]
            case "done":
                self.done = True
            case "no_pytest":
                self.no_pytest = True

    def _take_lines(self, name: str, new: list[Any], sets: list[int], read: list[str]) -> None:
        self._sets += ((path, numbers) for path, numbers in new)
        add_lines(self.lines, {name: dict(self._sets[index] for index in sets)})
        if read:
            self.reads[name] = sorted({*self.reads.get(name, ()), *read})


def _result(status: str, detail: str) -> TestResult:
    is_marked = detail.removeprefix("Failed: ").startswith(_UNEXPECTED_PASS)
    return TestResult(status, detail, is_unexpected_pass=status == "failed" and is_marked)
