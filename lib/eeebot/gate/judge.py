"""The gate: its rules in order, stopping at the first that finds something."""

import platform
from collections.abc import Iterable, Iterator
from itertools import islice

from eeebot.base.redaction import redact
from eeebot.base.text import clip, one_line
from eeebot.gate import verdicts
from eeebot.gate.candidate import Candidate
from eeebot.gate.rules import secrets, skill_files, surface
from eeebot.gate.test_comparison import TestComparison
from eeebot.gate.verdicts import Request
from eeebot.git.repository import Repository
from eeebot.runners.python import compiling, hardcoding, shadows, tricks, weakening
from eeebot.runners.python.pytest_run import prepare
from eeebot.runners.report import function_of
from eeebot.state.instance import Instance
from eeebot.state.records import Finding, Verdict

MAX_FINDINGS = 5
MAX_LISTED_TESTS = 50


def judge(instance: Instance, request: Request) -> Verdict:
    """The verdict on a tree. It is kept, so that asking again cannot turn red into green."""
    if verdict := verdicts.kept(instance.private, request):
        return verdict
    case = Candidate(instance, request)
    case.sandbox.require()
    verdict = Verdict(result="green", base=request["base"], tree=request["tree"])
    for rule in _rules(case, verdict):
        if findings := _first_of(rule):
            verdict = _red(request["base"], request["tree"], findings)
            break
    # A verdict on a base whose tests cannot run is about the host, which may be mended.
    if request["by_loop"] and not ("on_base" in vars(case) and case.base.problem):
        verdicts.keep(instance.private, request, verdict)
    return verdict


def leak_in(repository: Repository, base: str, tree: str) -> Verdict | None:
    """The red verdict on a tree that brings a secret, and that must never become a commit."""
    findings = list(secrets.check(repository, repository.changes(base, tree)))
    return _red(base, tree, findings) if findings else None


def _red(base: str, tree: str, findings: Iterable[Finding]) -> Verdict:
    kept = list(map(_fit_to_keep, islice(findings, MAX_FINDINGS)))
    return Verdict(result="red", base=base, tree=tree, findings=kept)


def _rules(case: Candidate, verdict: Verdict) -> Iterator[Iterable[Finding]]:
    """Each is made only once those before it have found nothing."""
    repository, written = case.repository, case.written
    if case.request["by_loop"]:
        yield surface.check(repository, written, case.settings["surface"])
        yield surface.check_size(repository, written)
        yield secrets.check(repository, written)
        roots = case.base.survey.get("import_roots", [])
        yield shadows.check(written, case.reach_before.files, roots, case.sandbox.interpreter)
        yield case.decay.check()
        yield skill_files.check(repository, case.request, written)
        yield _readable(_weakened_tests(case))
        yield _readable(tricks.check(case.before, case.after, written))
        failing = set(map(function_of, case.base.failures()))
        yield _readable(hardcoding.check(case.before, case.after, written, failing))
    yield compiling.check(case.sandbox, written, case.settings["gate"]["timeout_seconds"])
    if case.request["by_loop"]:
        yield _unread(case)
    trial = TestComparison(case)
    yield trial.check()
    yield _check_command(case)
    _note_results(trial, verdict)


def _weakened_tests(case: Candidate) -> Iterator[Finding]:
    yield from case.weakening.check(may_go=case.decay.owns)
    old = [
        path for path, change in case.changes.items() if change.old and not case.may_change(path)
    ]
    with_examples = [path for path in old if b">>>" in case.before.read(path)]
    yield from case.doctests.check(list(filter(case.layout.has_doctests, with_examples)))
    for path in case.changed_data:
        if path not in case.grown_data:
            yield weakening.finding(f"{path} is data for the tests, and was changed", path)
    for path, user in case.command_judges().items():
        if path in old and path not in case.guarded:
            yield weakening.finding(f"{user} relies on {path}, which was changed", path)


def _readable(rule: Iterator[Finding]) -> Iterator[Finding]:
    try:
        yield from rule
    except RecursionError:
        problem = "the changed Python is nested too deeply to be checked"
        yield Finding(rule="size", problem=problem, remedy="Break its longest expressions up.")


def _unread(case: Candidate) -> Iterator[Finding]:
    """The rules that read Python pass by what they cannot parse, and yet it may compile."""
    for path in case.written:
        is_unread = path.endswith(".py") and case.after.syntax(path) is None
        if is_unread and (path in case.guarded or case.before.syntax(path) is not None):
            yield Finding(
                rule="py_compile",
                problem=f"{path} compiles, but is too deeply nested or too new to be checked",
                remedy="Break its longest expressions up, and keep to the syntax of Python "
                f"{platform.python_version()}. Or an operator can run eeebot on a newer one.",
            )


def _check_command(case: Candidate) -> Iterator[Finding]:
    if not (command := case.request["check"].get("command")):
        return
    gate = case.settings["gate"]
    with case.sandbox.scratch(case.request["tree"], gate["carry"]) as scratch:
        result = prepare(scratch, gate) or scratch.shell(command, gate["timeout_seconds"])
    if result.status != 0:
        yield Finding(
            rule="check",
            problem=f"the check `{one_line(command, 100)}` {result.ending}",
            remedy="The operator asked for it. Change the code so that it succeeds.",
            output=result.output,
        )


def _note_results(trial: TestComparison, verdict: Verdict) -> None:
    passed, flaky = trial.report.passes(), set(map(function_of, trial.flaky))
    failed_before = trial.base.failures().keys() - trial.flaky
    collect_again = {name for name in failed_before if "::" not in name} - trial.report.tests.keys()
    failing = {function_of(name) for name in failed_before - passed - collect_again}
    failing |= set(map(function_of, trial.report.failures().keys() - trial.flaky))
    fixed = set(map(function_of, failed_before)) - failing
    verdict["tests_passed"] = len(passed)
    if fixed:
        verdict["fixed"] = _listed(fixed)
    if failing:
        verdict["already_failing"] = _listed(failing)
    if flaky:
        verdict["flaky"] = _listed(flaky)


def _listed(names: set[str]) -> list[str]:
    return [one_line(redact(name), 1000) for name in sorted(names)[:MAX_LISTED_TESTS]]


def _first_of(rule: Iterable[Finding]) -> list[Finding]:
    found: dict[str, Finding] = {}
    for finding in rule:
        found.setdefault(finding["problem"], finding)
        if len(found) == MAX_FINDINGS:
            break
    return list(found.values())


def _fit_to_keep(finding: Finding) -> Finding:
    finding["problem"] = one_line(redact(finding["problem"]), 300)
    finding["remedy"] = one_line(redact(finding["remedy"]), 500)
    if output := clip(redact(finding.pop("output", "")), 1500).strip("\n"):
        finding["output"] = output
    return finding
