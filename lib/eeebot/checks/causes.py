"""Groups the failing tests that most likely have one cause.

A group that is too large costs little. Only its first test must pass for a fix to land, and those
that still fail are then grouped anew.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from eeebot.checks import spectrum
from eeebot.runners import table
from eeebot.runners.report import Report, function_of

MAX_GROUPS = 50
_PLACE = re.compile(r"^([^\s:]+):(\d+): in ", re.MULTILINE)


def groups(report: Report, functions: Collection[str]) -> Iterator[list[str]]:
    """Each group of two or more among these failing test functions."""
    cases: defaultdict[str, list[str]] = defaultdict(list)
    for name in sorted(report.failures()):
        if function_of(name) in functions:
            cases[function_of(name)].append(name)
    for _ in range(MAX_GROUPS):
        if len(cases) < 2:
            return
        group = _sharing_a_line(report, cases) or list(cases)[:1]
        places = {_raised_at(report, cases[function][0]) for function in group} - {None}
        group += (
            function
            for function, names in cases.items()
            if function not in group and _raised_at(report, names[0]) in places
        )
        for function in group:
            del cases[function]
        if len(group) > 1:
            yield sorted(group)


def _sharing_a_line(report: Report, cases: dict[str, list[str]]) -> list[str]:
    """Those that run the likeliest line, if most tests that run it fail."""
    failing = [name for names in cases.values() for name in names]
    suspects = spectrum.ranked(report, failing)
    jumps = (each for each in spectrum.ranked(report, failing, by_jumps=True) if each.then)
    telling = (each for each in (*suspects, *jumps) if each.failing > each.passing)
    best = max(telling, key=lambda each: each.score, default=None)
    if best is None:
        return []
    ran = {f: [spectrum.lines_of(report, name) for name in names] for f, names in cases.items()}
    group = [f for f in cases if any(map(best.is_run_by, ran[f]))]
    # A module that only some of them use, and no passing test does, is a likelier cause.
    vouched = {each.path for each in suspects if each.passing}
    unvouched = {each.path for each in suspects} - vouched
    alike = defaultdict(list)
    for function in group:
        used = unvouched.intersection(path for files in ran[function] for path in files)
        alike[frozenset(used)].append(function)
    return max(alike.values(), key=len)


def _raised_at(report: Report, name: str) -> tuple[str, str, str] | None:
    """The innermost frame that is the project's, with the kind of error, unless it is a test's."""
    detail = report.of(name).detail
    places = _PLACE.findall(detail)
    own = [place for place in places if not re.match(r"[./<]", place[0])]
    if not own and report.of(name).status == "uncollectable":  # One error, a package's files.
        return "", "", detail
    if places and not own:  # Before the test began, as in a package's set-up.
        return places[-1][0], places[-1][1], table.of_test(name).gist(detail)
    if not own or table.belongs_to_tests(own[-1][0]):
        return None
    return own[-1][0], own[-1][1], table.of_test(name).gist(detail).partition(":")[0]
