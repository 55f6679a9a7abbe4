"""Runs the tests on main, and keeps what they say.

The latest run is private. The feed in the state takes it up with the next commit, so that
checking a defect again never makes a commit of its own.
"""

from collections.abc import Collection
from pathlib import Path
from typing import NotRequired, TypedDict

from eeebot.base.errors import EeebotError
from eeebot.base.files import read_json, write_json
from eeebot.base.progress import Progress
from eeebot.base.text import count, one_line
from eeebot.checks import defects
from eeebot.checks.suite import Run, unsteady
from eeebot.gate import baseline, timing
from eeebot.runners.report import Report, file_of, function_of
from eeebot.sandbox.scratch import Sandbox
from eeebot.state import feeds
from eeebot.state.instance import Instance
from eeebot.state.records import LocalCiFeed
from eeebot.state.store import Edit

FEED = "feeds/local-ci.yaml"
RECHECK_ALL_UNDER_SECONDS = 60


class _Run(TypedDict):
    commit: str
    feed: LocalCiFeed
    whole_at: NotRequired[str | None]  # The last commit on which every test ran.


def latest(instance: Instance) -> LocalCiFeed | None:
    committed: LocalCiFeed | None = feeds.read(instance.store.snapshot(), "local-ci")
    if committed:
        committed.setdefault("defects", [])  # A malformed feed has only its problem.
    return run["feed"] if (run := _last_run(instance)) else committed


def summary(instance: Instance) -> str:
    feed = latest(instance)
    if feed is None or feed["probe"] == "probe_unavailable":
        return f"unknown: {feed['problem'] if feed else 'the tests have not run yet'}"
    if feed["probe"] == "present_uninitialized":
        return "there are no tests"
    found = len(feed["defects"]) + feed.get("more_defects", 0)
    caveats = [*filter(None, [feed.get("problem")]), *feed.get("environment", [])]
    if flaky := feed.get("flaky"):
        others = f" and {len(flaky) - 1} more are" if flaky[1:] else " is"
        caveats.append(f"{flaky[0]}{others} flaky")
    text = count(found, "defect") if found else "no defects"
    return f"{text}, but {'; '.join(caveats)}" if caveats else text


def is_current(instance: Instance) -> bool:
    run = _last_run(instance)
    return run is not None and run["commit"] == instance.tip()


def run(instance: Instance, label: str, files: Collection[str] | None = None) -> Report:
    """Test main's tip. A broken environment is an error, and leaves the feed unknown."""
    tip = instance.tip()
    sandbox = Sandbox(instance.repository)
    sandbox.require()
    with Progress(label, f"running the tests on {instance.main}"):
        report = baseline.fresh(Run(sandbox, instance.settings(tip)["gate"], tip, files))
    try:
        note(instance, tip, report, files)
    except EeebotError as error:
        unknown = LocalCiFeed(probe="probe_unavailable", problem=one_line(error.cause), defects=[])
        write_json(_file(instance), _Run(commit="", feed=unknown))
        raise
    return report


def note(
    instance: Instance, commit: str, report: Report, files: Collection[str] | None = None
) -> None:
    before = latest(instance) or LocalCiFeed(probe="absent", defects=[])
    feed = defects.as_feed(instance.repository, commit, report, before["defects"])
    again = Run(Sandbox(instance.repository), instance.settings(commit)["gate"], commit, files)
    if flaky := _flaky(instance, again, report, before, feed):
        feed["defects"] = [defect for defect in feed["defects"] if defect["test"] not in flaky]
        feed["flaky"] = sorted(flaky)[: defects.MAX_DEFECTS]
    whole_at = last.get("whole_at") if (last := _last_run(instance)) else None
    passed_at = {defect["test"]: defect.get("passed_at") for defect in before["defects"]}
    for defect in feed["defects"]:
        if green := passed_at.get(defect["test"], whole_at):
            defect["passed_at"] = green
    whole_at = commit if files is None else whole_at
    write_json(_file(instance), _Run(commit=commit, feed=feed, whole_at=whole_at))
    if files is None:
        timing.note_whole_run(instance.private, report.seconds)


def _flaky(
    instance: Instance, again: Run, report: Report, before: LocalCiFeed, now: LocalCiFeed
) -> set[str]:
    """A new failure is repeated before it counts. What was flaky is so until main moves."""
    was_failing, is_failing = ({d["test"] for d in feed["defects"]} for feed in (before, now))
    flaky = set(before.get("flaky", []))
    doubted = [
        name for name in report.failures() if function_of(name) in is_failing - was_failing - flaky
    ]
    if (last := _last_run(instance)) and last["commit"] == again.tree:
        doubted += (name for name in report.passes() if function_of(name) in was_failing)
    else:
        doubted += (name for name in report.tests if function_of(name) in flaky)
        flaky = {
            name for name in flaky if again.files is not None and file_of(name) not in again.files
        }
    varying = unsteady(again, report, doubted).all
    steady = set(map(function_of, report.failures().keys() & set(doubted) - varying))
    return flaky | set(map(function_of, varying)) - steady


def recheck(instance: Instance) -> None:
    """If main has moved, test it again: all of a quick suite, the defects of a slow one."""
    if is_current(instance):
        return
    feed = latest(instance)
    is_known = feed is not None and feed["probe"] == "present" and _last_run(instance)
    if not is_known or timing.whole_run_takes_under(instance.private, RECHECK_ALL_UNDER_SECONDS):
        run(instance, "demand")
    elif feed and feed["defects"]:
        run(instance, "demand", {file_of(defect["test"]) for defect in feed["defects"]})


def strike(instance: Instance, fixed: Collection[str]) -> None:
    """Forget the defects that the gate saw fixed."""
    if run := _last_run(instance):
        run["feed"]["defects"] = [d for d in run["feed"]["defects"] if d["test"] not in fixed]
        write_json(_file(instance), run)


def publish(instance: Instance, edit: Edit) -> None:
    if run := _last_run(instance):
        feeds.put(edit, "local-ci", run["feed"])


def _last_run(instance: Instance) -> _Run | None:
    run: _Run | None = read_json(_file(instance))
    return run


def _file(instance: Instance) -> Path:
    return instance.private / "local-ci.json"
