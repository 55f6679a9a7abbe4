"""Every test's result on a tree, and the lines that it ran, with no more running than is needed.

The results on one tree follow from those on another, and from a run of the tests that the
difference can reach. So what the gate ran on the tree that landed serves as the next base.
"""

import zlib
from collections.abc import Collection
from dataclasses import replace
from difflib import SequenceMatcher
from typing import NamedTuple

from eeebot.base.text import digest
from eeebot.checks.running import Checks
from eeebot.checks.suite import Run, last_whole_run
from eeebot.git.repository import Repository
from eeebot.runners.report import OUTSIDE, Lines, Report, add_lines, is_among

RUN_ALL_UNDER_SECONDS = 10
KEPT_MAPS = 4
MAX_ALWAYS_RUN = 200
_MAX_COMPARED_LINES = 20_000


class TestMap(NamedTuple):
    tree: str
    report: Report  # Of all one runner's tests.
    is_measured: bool  # Whether each of them ran on this very tree.
    pending: list[str]  # Those that a change could reach, but that were left out.


def is_quick(checks: Checks) -> bool:
    """To choose among the tests of a quick suite would cost more than it saves."""
    return last_whole_run(checks.cache)["seconds"] < RUN_ALL_UNDER_SECONDS


def runs_of(checks: Checks, tree: str) -> list[Run]:
    return [Run(checks, tree, runner=runner) for runner in Run(checks, tree).check.runners]


def whole(checks: Checks, tree: str) -> Report:
    """The report on all of a tree's tests."""
    report = Report()
    for run in runs_of(checks, tree):
        report.add((None if is_quick(checks) else derived(run)) or run.recall())
    return report


def latest_known(checks: Checks, tree: str) -> Report:
    """The same, as far as that needs no run."""
    report = Report()
    for run in runs_of(checks, tree):
        known = _on_its_tree(run)
        report.add(known.report if known else checks.known(run.check, tree) or Report())
    return report


def remember(run: Run, report: Report) -> None:
    """Take a run of all of a runner's tests on main as the map."""
    can_select = run.runner and run.runner.selects_by_lines and report.lines is not None
    if can_select and not report.could_not_run:
        _store(run, TestMap(run.tree, report, is_measured=True, pending=[]), is_latest=True)


def derived(run: Run) -> Report | None:
    """The report on all of a runner's tests, or None if there is no map to go by."""
    known = _on_its_tree(run) or _latest(run)
    if known is None:
        return None
    stale = _stale(run, known)
    if stale == set() and _is_about(known, run):
        if run.checks.cache.get("latest map", _family(run)) != _key(run):
            _store(run, known, is_latest=True)
        return known.report
    fresh = run._replace(files=stale).recall() if stale is None or stale else Report()
    if stale and _fail_for_want_of_others(run, known, fresh):
        stale, fresh = None, run.recall()
    if fresh.could_not_run:
        return None
    if stale is None or (stale and fresh.lines is None):
        remember(run, fresh)
        return fresh if stale is None else None
    report = _merged(run, known, stale, fresh)
    _store(run, TestMap(run.tree, report, is_measured=False, pending=[]), is_latest=True)
    return report


def selected(run: Run, report: Report, tree: str) -> set[str] | None:
    """The files and tests that going from the tree of `run` to `tree` can reach, or None."""
    assert run.runner
    checks, is_built = run.checks, "prepare" in run.checks.gate
    names = run.runner.select(checks.repository, checks.cache, run.tree, tree, report, is_built)
    return None if names is None else names | set(checks.cache.get("always run", "") or [])


def carry_over(base: Run, run: Run, report: Report) -> None:
    """Keep what the gate ran on a candidate, for the day that it lands."""
    if (known := _on_its_tree(base)) and report.lines is not None and not report.could_not_run:
        ran = known.report.tests.keys() if run.files is None else run.files
        merged = _merged(run, known, ran, report)
        left_out = [name for name in run.skip if is_among(name, ran)]
        _store(run, TestMap(run.tree, merged, False, left_out), is_latest=False)


def mispredicted(run: Run, report: Report) -> set[str]:
    """The tests that fail in a run of all, though the map had them down as safe from a change."""
    known = _on_its_tree(run) or _latest(run)
    if known is None or (known.is_measured and _is_about(known, run)):
        return set()
    stale = _stale(run, known)
    failed = report.failures().keys() & known.report.passes()
    return set() if stale is None else {name for name in failed if not is_among(name, stale)}


def always_run(checks: Checks, names: Collection[str]) -> None:
    known = checks.cache.get("always run", "") or []
    checks.cache.put("always run", "", list(dict.fromkeys([*names, *known]))[:MAX_ALWAYS_RUN])


def _fail_for_want_of_others(run: Run, known: TestMap, fresh: Report) -> bool:
    """Whether tests that fail anew did so before the change too, when run on their own."""
    failing = sorted(fresh.failures().keys() & known.report.passes())
    return bool(failing and run._replace(tree=known.tree).first_failures(failing))


def _is_about(known: TestMap, run: Run) -> bool:
    return not run.checks.repository.changes(known.tree, run.tree)


def _stale(run: Run, known: TestMap) -> set[str] | None:
    if _is_about(known, run):
        return set(known.pending)
    names = selected(run._replace(tree=known.tree), known.report, run.tree)
    return None if names is None else names | set(known.pending)


def _merged(run: Run, known: TestMap, ran: Collection[str], fresh: Report) -> Report:
    ran = set(ran)
    old = known.report.only(lambda name: not is_among(name, ran) or name in run.skip)
    changes = run.checks.repository.changes(known.tree, run.tree)
    lines = _shifted(run.checks.repository, old.lines or {}, known.tree, run.tree)
    add_lines(lines, fresh.lines or {})
    warnings = {
        at: each for at, each in old.warnings.items() if at.rpartition(":")[0] not in changes
    }
    merged = replace(old, lines=None, warnings=warnings, survey={}, rewritten=[])
    merged.add(replace(fresh, lines=None))
    read_outside = {*old.reads.get(OUTSIDE, []), *fresh.reads.get(OUTSIDE, [])}
    survey = old.survey | fresh.survey
    if doctests := {*old.survey.get("doctests", []), *fresh.survey.get("doctests", [])}:
        survey["doctests"] = sorted(doctests)  # A run that collects a few files sees a few.
    return replace(
        merged,
        lines=lines,
        reads=merged.reads | {OUTSIDE: sorted(read_outside)},
        survey=survey,
        found=len(merged.tests),
        seconds=known.report.seconds,
        rewritten=sorted({*old.rewritten, *fresh.rewritten}),
    )


def _shifted(repository: Repository, lines: Lines, old: str, new: str) -> Lines:
    """The same lines, under the numbers that they have in the tree `new`."""
    shifted = {test: dict(files) for test, files in lines.items()}
    for path, change in repository.changes(old, new).items():
        users = [files for files in shifted.values() if path in files]
        sides = [repository.read(e.id).splitlines() if users and e else [] for e in change]
        places, done = _new_places(*sides), {}
        for files in users:
            numbers = files[path]
            if id(numbers) not in done:
                done[id(numbers)] = sorted({n for each in numbers for n in places.get(each, ())})
            files[path] = done[id(numbers)]
    return shifted


def _new_places(before: list[bytes], after: list[bytes]) -> dict[int, range]:
    """A line that was rewritten may be any of those that took its place."""
    places = {}
    matcher = SequenceMatcher(None, before, after, autojunk=len(after) > _MAX_COMPARED_LINES)
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        for offset in range(end - start):
            first = new_start + offset + 1
            span = (first, first + 1) if kind == "equal" else (new_start + 1, new_end + 1)
            places[start + offset + 1] = range(*span)
    return places


def _family(run: Run) -> str:
    return digest(run.runner and run.runner.name, run.checks.conditions)


def _key(run: Run) -> str:
    return digest(_family(run), sorted(run.checks.repository.children(run.tree).items()))


def _store(run: Run, known: TestMap, is_latest: bool) -> None:
    cache, fields = run.checks.cache, [known.tree, known.report.to_json(), *known[2:]]
    kind = "map" if is_latest else "map of a candidate"  # Many candidates never land.
    cache.put(kind, _key(run), [digest(fields), fields], keep=KEPT_MAPS)
    if is_latest:
        cache.put("latest map", _family(run), _key(run), keep=KEPT_MAPS)


def _on_its_tree(run: Run) -> TestMap | None:
    return _load(run, _key(run))


def _latest(run: Run) -> TestMap | None:
    key = run.checks.cache.get("latest map", _family(run))
    return _load(run, key) if isinstance(key, str) else None


def _load(run: Run, key: str) -> TestMap | None:
    cache = run.checks.cache
    try:
        checksum, fields = cache.get("map", key) or cache.get("map of a candidate", key)
        if checksum != digest(fields) or not run.checks.repository.has(fields[0]):
            return None
        return TestMap(fields[0], Report.from_json(fields[1]), *fields[2:])
    except (TypeError, ValueError, zlib.error):
        return None
