"""Runs the tests on main, and keeps what they say.

The latest run is private. The feed in the state takes it up with the next commit, so that
checking a defect again never makes a commit of its own.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NotRequired, TypedDict

from eeebot.base import clock
from eeebot.base.errors import EeebotError
from eeebot.base.files import read_note, write_json
from eeebot.base.progress import Progress
from eeebot.base.text import count, digest, one_line
from eeebot.checks import defects, results
from eeebot.checks.running import Check, Checks, Failure
from eeebot.checks.suite import Run, last_whole_run, note_whole_run, open_to_chance, unsteady
from eeebot.runners import table
from eeebot.runners.report import Report, file_of, function_of
from eeebot.state import feeds
from eeebot.state.feed_records import LOCAL_CI, Defect, LocalCiFeed
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle, Demand
from eeebot.state.store import Edit, Snapshot

NAME = LOCAL_CI
FEED = "feeds/local-ci.yaml"
RECHECK_ALL_UNDER_SECONDS = 60
_WORDS = {
    "failed": "fails",
    "hung": "hangs",
    "crashed": "crashes {}",
    "uncollectable": "cannot be collected",
}


class _Run(TypedDict):
    commit: str
    feed: LocalCiFeed
    at: NotRequired[str]
    whole_at: NotRequired[str | None]  # The last commit on which every test ran.


def latest(instance: Instance) -> LocalCiFeed | None:
    committed = feeds.read(instance.store.snapshot(), NAME)
    if committed:
        committed.setdefault("defects", [])  # A malformed feed has only its problem.
    return run["feed"] if (run := _last_run(instance)) else committed


def failures(instance: Instance) -> Iterator[Failure]:
    """Each cause for which tests fail on main is one defect."""
    feed = latest(instance)
    found = feed["defects"] if feed else []
    # One commit often breaks many tests, and one run can answer for them all.
    files = {file_of(defect["test"]) for defect in found if "passed_at" in defect}

    def check(tree: str) -> Check:
        return Run(Checks(instance), tree, files).check

    def known(test: str, tree: str) -> Report | None:
        """Of a commit that the loop landed, the gate has often run every test."""
        run = Run(Checks(instance), tree, runner=table.of_test(test))
        return run.checks.known(run.check, tree)

    tests = {defect["test"] for defect in found}
    for defect in (each for each in found if each.get("same_cause_as") not in tests):
        test = defect["test"]
        has_tests = table.of_test(test).covered_by(test).startswith(test)  # Not mere fixtures.
        passed_at = defect.get("passed_at") if has_tests else None
        yield Failure(
            as_demand(defect), test, test, check, defect["seen_at"], passed_at, partial(known, test)
        )


def as_demand(defect: Defect) -> Demand:
    cases = f" ({count(defect['cases'], 'case')})" if defect["cases"] > 1 else ""
    ending = _WORDS[defect["status"]].format(table.of_test(defect["test"]).tool)
    others = ", and others with it" if "others" in defect else ""
    return Demand(
        id=f"defect-{digest(defect['test'])}",
        kind="defect",
        title=f"{defect['test']} {ending}{cases}{others}",
        source=FEED,
        evidence="\n\n".join(filter(None, [defect["evidence"], defect.get("others")])),
        fingerprint=defect["fingerprint"],
        check={"tests": [defect["test"]]},
    )


def confirmations(state: Snapshot, cycles: Sequence[Cycle]) -> Iterator[tuple[str, str]]:
    feed = feeds.present(state, NAME)
    if not feed:
        return  # Whether a test has stayed green is unknown.
    unsound = {defect["test"] for defect in feed["defects"]} | set(feed.get("flaky", []))
    for cycle in cycles:
        for test in cycle.get("effect", {}).get("mended_tests", []):
            if test not in unsound:
                yield cycle["id"], f"{test} went from red to green"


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
    if misses := feed.get("selection_misses"):
        caveats.append(f"the selection of tests has missed {count(misses, 'failure')}")
    text = count(found, "defect") if found else "no defects"
    return f"{text}, but {'; '.join(caveats)}" if caveats else text


def last_tested(instance: Instance) -> tuple[str, str | None] | None:
    """The commit and the time of this host's latest run."""
    run = _last_run(instance)
    return (run["commit"], run.get("at")) if run and run["commit"] else None


def is_current(instance: Instance) -> bool:
    run = _last_run(instance)
    return run is not None and run["commit"] == instance.tip()


def run(instance: Instance, label: str, files: Collection[str] | None = None) -> Report:
    """Run the tests on main's tip, whatever is known of them."""
    tip, checks = instance.tip(), Checks(instance)
    checks.sandbox.require()
    report, missed = Report(), set()
    with Progress(label, f"running the tests on {instance.main}"):
        for each in results.runs_of(checks, tip):
            part = each._replace(files=files).report()
            report.add(part)
            if files is None:
                missed |= set() if results.is_quick(checks) else results.mispredicted(each, part)
                results.remember(each, part)
    _note_or_fail(instance, tip, report, files, missed=missed)
    return report


def _note_or_fail(
    instance: Instance,
    commit: str,
    report: Report,
    files: Collection[str] | None,
    is_derived: bool = False,
    missed: Collection[str] = (),
) -> None:
    """A broken environment is an error, and leaves the feed unknown."""
    try:
        _note(instance, commit, report, files, is_derived, missed)
    except EeebotError as error:
        unknown = LocalCiFeed(probe="probe_unavailable", problem=one_line(error.cause), defects=[])
        write_json(_file(instance), _Run(commit="", feed=unknown))
        raise


def note(
    instance: Instance, commit: str, report: Report, files: Collection[str] | None = None
) -> None:
    """Take a run that was made elsewhere as main's."""
    runs = results.runs_of(Checks(instance, instance.settings(commit)["gate"]), commit)
    if files is None and len(runs) == 1:
        results.remember(runs[0], report)
    _note(instance, commit, report, files, is_derived=False, missed=())


def _note(
    instance: Instance,
    commit: str,
    report: Report,
    files: Collection[str] | None,
    is_derived: bool,
    missed: Collection[str],
) -> None:
    before = latest(instance) or LocalCiFeed(probe="absent", defects=[])
    feed = defects.as_feed(instance, commit, report, before["defects"])
    again = Run(Checks(instance, instance.settings(commit)["gate"]), commit, files)
    if flaky := _flaky(instance, again, report, before, feed):
        feed["defects"] = [defect for defect in feed["defects"] if defect["test"] not in flaky]
        feed["flaky"] = sorted(flaky)[: defects.MAX_DEFECTS]
    misses = set(map(function_of, missed)) - flaky
    if misses:
        results.always_run(again.checks, sorted(misses))
    if total := before.get("selection_misses", 0) + len(misses):
        feed["selection_misses"] = total
    whole_at = last.get("whole_at") if (last := _last_run(instance)) else None
    passed_at = {defect["test"]: defect.get("passed_at") for defect in before["defects"]}
    for defect in feed["defects"]:
        if green := passed_at.get(defect["test"], whole_at):
            defect["passed_at"] = green
    is_whole = files is None and not is_derived
    whole_at = commit if is_whole else whole_at
    write_json(_file(instance), _Run(commit=commit, feed=feed, whole_at=whole_at, at=clock.stamp()))
    if is_whole:
        note_whole_run(instance.cache, report)


def _flaky(
    instance: Instance, again: Run, report: Report, before: LocalCiFeed, now: LocalCiFeed
) -> set[str]:
    """A new failure that could be chance is repeated before it counts.

    What was flaky is so until main moves.
    """
    was_failing, is_failing = ({d["test"] for d in feed["defects"]} for feed in (before, now))
    flaky = set(before.get("flaky", []))
    new = is_failing - was_failing - flaky
    doubted = open_to_chance(again, report, [n for n in report.failures() if function_of(n) in new])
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
    """If main has moved, bring the results up to date, and run only what is not known."""
    if is_current(instance):
        return None
    tip, checks = instance.tip(), Checks(instance)
    checks.sandbox.require()
    is_quick, report = results.is_quick(checks), Report()
    for each in results.runs_of(checks, tip):
        with Progress("demand", f"running the tests on {instance.main}"):
            part = each.recall() if is_quick else results.derived(each)
        part = part or checks.known(each.check, tip)
        if part is None:
            return _recheck_without_a_map(instance)
        if is_quick:
            results.remember(each, part)
        report.add(part)
    return _note_or_fail(instance, tip, report, None, is_derived=not is_quick)


def _recheck_without_a_map(instance: Instance) -> None:
    """All of a suite that takes under a minute, and only the defects of a slower one."""
    feed = latest(instance)
    is_known = feed is not None and feed["probe"] == "present" and _last_run(instance)
    if not is_known or last_whole_run(instance.cache)["seconds"] < RECHECK_ALL_UNDER_SECONDS:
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
        feeds.put(edit, NAME, run["feed"])


def _last_run(instance: Instance) -> _Run | None:
    run: _Run | None = read_note(_file(instance), "commit", "feed")
    return run


def _file(instance: Instance) -> Path:
    return instance.private / "local-ci.json"
