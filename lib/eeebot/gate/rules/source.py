"""The rules that read the changed source. Each asks the runners, who know the languages."""

from collections.abc import Iterator

from eeebot.checks import syntax
from eeebot.gate import expectations, protected_files
from eeebot.gate.candidate import Candidate
from eeebot.runners.inspection import weakened
from eeebot.runners.runner import CannotCompileError
from eeebot.state.records import Finding


def check_shadows(candidate: Candidate) -> Iterator[Finding]:
    for suite in candidate.suites:
        yield from suite.inspection.shadows()


def check_decay(candidate: Candidate) -> Iterator[Finding]:
    """An unused artifact goes with its own tests, and with nothing else."""
    removes = candidate.request.get("removes")
    if not removes:
        return
    remedy = f"Remove {', '.join(removes)} with its own tests, and nothing else."
    for path in sorted(candidate.deleted - candidate.removed):
        if not candidate.belongs_to_tests(path):
            yield Finding(rule="decay", problem=f"{path} was removed too", remedy=remedy)


def check_weakened_tests(candidate: Candidate) -> Iterator[Finding]:
    for suite in candidate.suites:
        found = suite.inspection.weakened_tests()
        if not candidate.is_priority:
            yield from found
            continue
        weakenings = list(found)
        candidate.contested.update(each["where"] for each in weakenings if "where" in each)
        yield from expectations.for_a_person(candidate, weakenings)
    for path, user in _relied_on(candidate).items():
        if path in candidate.changes and not candidate.may_change(path):
            is_old = candidate.changes[path].old
            if is_old and not candidate.belongs_to_tests(path):
                yield weakened(f"{user} relies on {path}, which was changed", path)
    command = candidate.request["check"].get("command", "")
    for path in protected_files.configuration_of(command, candidate.written):
        if not candidate.may_change(path):
            yield weakened(f"{path} configures the check, and was changed", path)


def check_tricks(candidate: Candidate) -> Iterator[Finding]:
    for suite in candidate.suites:
        yield from suite.inspection.tricks()


def check_syntax(candidate: Candidate) -> Iterator[Finding]:
    remedy = "Correct the syntax."
    try:
        errors = _syntax_errors(candidate)
    except CannotCompileError as error:
        candidate.checks.was_hindered = True
        yield Finding(rule="py_compile", problem=error.cause, remedy=remedy)
        return
    for path, what in errors.items():
        if any(suite.inspection.may_be_malformed(path) for suite in candidate.suites):
            continue
        problem = f"{path} does not compile"
        yield Finding(rule="py_compile", problem=problem, remedy=remedy, output=f"{path}, {what}")


def check_readable(candidate: Candidate) -> Iterator[Finding]:
    for suite in candidate.suites:
        for finding in suite.inspection.unread():
            if finding.get("where") not in _syntax_errors(candidate):  # Such a file can do nothing.
                yield finding


def _syntax_errors(candidate: Candidate) -> dict[str, str]:
    return syntax.errors(candidate.checks, {p: c.new for p, c in candidate.written.items()})


def _relied_on(candidate: Candidate) -> dict[str, str]:
    """The files that `gate.prepare` and the demand's check rely on, with which it is."""
    request, graph = candidate.request, candidate.graph_before
    prepare = protected_files.programs_in(candidate.settings["gate"].get("prepare", ""), graph)
    command, asked = request["check"].get("command", ""), request.get("asked", "")
    judges = protected_files.judges_in(command, asked, graph)
    return dict.fromkeys(prepare, "gate.prepare") | dict.fromkeys(judges, "the check")
