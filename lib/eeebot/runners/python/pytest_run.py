"""Runs a tree's tests in the sandbox, and reports on each one even if others hang or crash."""

import json
import re
import secrets
from collections.abc import Collection
from pathlib import Path

from eeebot.base.text import clip
from eeebot.runners.python import configuration
from eeebot.runners.python.events import Events
from eeebot.runners.report import CouldNotRun, Report, TestResult, add_lines, file_of, function_of
from eeebot.sandbox.process import Result
from eeebot.sandbox.scratch import Scratch
from eeebot.settings.instance import GateSettings

ROUNDS = 12
REPEAT_SECONDS = 30
_SCRIPTS = ("recorder.py", "line_recorder.py", "line_tracer.py", "tamper_watch.py")
_BROKEN_CONFTEST = re.compile(r"while loading conftest '(.+?)'")
_MAX_RESTARTS = 20


def run(
    scratch: Scratch, settings: GateSettings, files: Collection[str] | None, skip: Collection[str]
) -> Report:
    """Collect as the project does, and run `files`, which may name single tests, or all."""
    return _Run(scratch, settings, files, skip).to_the_end()


def first_failures(
    scratch: Scratch, settings: GateSettings, files: Collection[str], skip: Collection[str]
) -> list[str]:
    """Run these files or tests only until a test fails or hangs. No verdict may rest on this."""
    order = {"files": list(files), "skip": list(skip), "canary": "first", "until_red": True}
    _, events = _record(scratch, settings, settings["timeout_seconds"], lines=False, **order)
    events.tests.pop(events.canary or "", None)
    failed = [name for name, result in events.tests.items() if result.is_failure]
    return [name for name in failed or [events.running or ""] if name and name != events.canary]


def repeat(
    scratch: Scratch, settings: GateSettings, names: Collection[str]
) -> list[dict[str, TestResult]]:
    """Run only these tests, each round in a process of its own. Slow ones get fewer rounds."""
    result, events = _record(
        scratch,
        settings,
        settings["timeout_seconds"],
        files=list(set(map(file_of, names))),
        repeat=list(names),
        rounds=ROUNDS,
        repeat_seconds=min(REPEAT_SECONDS, settings["timeout_seconds"] / 3),
    )
    return events.rounds[1 : -1 if result.stopped else None]


def _test_limit(settings: GateSettings) -> float:
    return settings.get("test_timeout_seconds", min(settings["timeout_seconds"] / 3, 60))


def _record(
    scratch: Scratch, settings: GateSettings, seconds: float, **order: object
) -> tuple[Result, Events]:
    key = secrets.token_hex(16)
    usual = {"test_seconds": _test_limit(settings), "skip": [], "repeat": [], "until_red": False}
    usual["configuration"] = configuration.in_a_subfolder(scratch.tree)
    order = {"key": key, "lines": True} | usual | order
    give = {name: Path(__file__).with_name(name).read_bytes() for name in _SCRIPTS}
    give["order.json"] = json.dumps(order).encode()
    result, written = scratch.run(["python", "{tmp}/recorder.py"], seconds, give, "events")
    root = f"{scratch.seen_at}/"
    return result._replace(output=result.output.replace(root, "")), Events(written, key, root)


class _Run:
    """Starts pytest again, without what is settled, each time a test takes it down."""

    def __init__(
        self,
        scratch: Scratch,
        settings: GateSettings,
        files: Collection[str] | None,
        skip: Collection[str],
    ) -> None:
        self._scratch = scratch
        self._settings = settings
        self._files = None if files is None else list(files)
        self._skip = set(skip)
        self._report = Report(lines={})

    def to_the_end(self) -> Report:
        for _ in range(_MAX_RESTARTS):
            if not self._start_pytest():
                return self._report
        self._report.could_not_run = CouldNotRun(
            "broken", f"more than {_MAX_RESTARTS} tests hung or crashed"
        )
        return self._report

    def _start_pytest(self) -> bool:
        """One run. True if another is needed."""
        report = self._report
        result, events = _record(
            self._scratch,
            self._settings,
            self._settings["timeout_seconds"] - report.seconds,
            files=self._files,
            skip=[*self._skip, *report.tests],
            canary="".join(secrets.choice("bdlmnrst") + secrets.choice("aeiou") for _ in range(4)),
        )
        canary = events.tests.pop(events.canary or "", None)
        events.lines.pop(events.canary or "?", None)
        self._add(result, events)
        if result.stopped:
            during = f", during {events.running}" if events.running else ""
            report.could_not_run = CouldNotRun("stopped", f"pytest {result.stopped}{during}")
        elif not events.done and events.running and events.running != events.canary:
            self._blame(events.running, events, result)
            return True
        elif not events.done or events.names is None:
            self._explain_no_run(events, result)
        elif missing := [name for name in events.names if name not in report.tests]:
            report.could_not_run = CouldNotRun("broken", f"pytest ended before it ran {missing[0]}")
        elif canary is None or canary.status == "passed":
            report.could_not_run = CouldNotRun(
                "broken", "a test that must fail was not reported as failing"
            )
        return False

    def _add(self, result: Result, events: Events) -> None:
        report = self._report
        report.seconds += result.seconds
        report.output = clip(result.output, 3000)
        report.found = max(report.found, events.found)
        report.tests |= events.tests
        report.seconds_by_file |= events.seconds_by_file
        report.survey = report.survey or events.survey
        report.meddling = sorted({*report.meddling, *events.meddling})
        report.always_equal |= events.always_equal
        report.seconds_by_test |= events.seconds_by_test
        report.warnings |= events.warnings
        report.reads |= events.reads
        if events.no_lines:
            report.lines = None
        elif report.lines is not None:
            add_lines(report.lines, events.lines)

    def _blame(self, culprit: str, events: Events, result: Result) -> None:
        if not events.traceback.startswith("Timeout"):
            detail = f"pytest {result.ending} during this test.\n{result.output[-1000:]}"
            self._report.tests[culprit] = TestResult("crashed", detail)
            return
        own_frames = re.findall(r'^ *File "[^/<].*', events.traceback, re.MULTILINE)
        detail = f"Still running after {_test_limit(self._settings):.0f} s, innermost call first:\n"
        hung = TestResult("hung", detail + "\n".join(own_frames[:10]))
        self._report.tests[culprit] = hung
        # Its other cases would most likely hang as well, and take the time of the rest.
        for name in events.names or ():
            if function_of(name) == function_of(culprit):
                self._report.tests.setdefault(name, hung)

    def _explain_no_run(self, events: Events, result: Result) -> None:
        report = self._report
        if events.no_pytest:
            python = self._scratch.sandbox.toolchains["python"].program
            report.could_not_run = CouldNotRun("no_tool", f"pytest is not installed for {python}")
        elif conftest := _BROKEN_CONFTEST.search(result.output):
            report.tests[conftest[1]] = TestResult("uncollectable", report.output)
        else:
            report.could_not_run = CouldNotRun("broken", "pytest crashed or could not start")
