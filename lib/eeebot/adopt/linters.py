"""Finds the linters that a project has configured, and keeps those that run in the sandbox."""

from collections.abc import Iterator
from typing import NamedTuple

from eeebot.adopt import commit_hooks
from eeebot.base.progress import Progress
from eeebot.base.text import count, one_line
from eeebot.checks import project
from eeebot.checks.running import Checks
from eeebot.runners.linters import LINTERS, Tree
from eeebot.runners.table import RUNNERS
from eeebot.settings.checks import MAX_CHECKS, CheckSettings
from eeebot.settings.instance import GateSettings
from eeebot.state.instance import Instance

MAX_SECONDS = 300  # Every gate would wait as long.


class Choice(NamedTuple):
    checks: list[CheckSettings]
    notes: list[str]  # On old findings, and on what was left out.


def choose(instance: Instance, commit: str, gate: GateSettings) -> Choice:
    """Adds to the checks in `gate`. Each is tried on the commit, as the gate would run it."""
    checks = Checks(instance, gate | {"timeout_seconds": MAX_SECONDS})
    choice = Choice([*gate["checks"]], [])
    for found in _configured(Tree(instance.repository, commit)):
        if isinstance(found, commit_hooks.LeftOut):
            choice.notes.append(f"Left out of gate.checks: {found.what}, since {found.why}.")
        elif all(found["name"].casefold() != each["name"].casefold() for each in choice.checks):
            _try(checks, commit, found, choice)
    return choice


def _configured(tree: Tree) -> Iterator[CheckSettings | commit_hooks.LeftOut]:
    linters = [*(each for runner in RUNNERS for each in runner.linters()), *LINTERS]
    config = tree.text(commit_hooks.CONFIG)
    hooks = {hook.id for hook in commit_hooks.listed(config) if not hook.is_local}
    for linter in linters:
        if linter.is_configured(tree) or hooks.intersection(linter.hooks):
            run = linter.run if isinstance(linter.run, str) else linter.run(tree)
            yield CheckSettings(name=linter.name, run=run, format=linter.format)
    covered = {name for linter in linters for name in linter.hooks}
    yield from commit_hooks.of_pre_commit(config, covered)
    yield from commit_hooks.of_git(tree.repository, tree.id)


def _try(checks: Checks, commit: str, check: CheckSettings, choice: Choice) -> None:
    with Progress("init", f"trying {check['name']}"):
        report = project.report_on(checks, check, commit)
        if check["format"] == "exit" and report.tests:  # Its old findings may yet be told apart.
            check = check | {"format": "lines"}
            report = project.report_on(checks, check, commit)
    found, why = project.findings_in(report), None
    if report.could_not_run:
        is_missing = report.could_not_run.cause == "no_tool"
        why = "it is not installed" if is_missing else f"it {report.problem}"
    elif any(not each.path for each in found):
        said = one_line(report.output, 150)
        why = f"it fails already, and names no file{f' ({said})' if said else ''}"
    elif len(choice.checks) == MAX_CHECKS:
        why = f"there can be only {MAX_CHECKS}"
    if why:
        left_out = f"{check['name']} (`{one_line(check['run'], 80)}`)"
        choice.notes.append(f"Left out of gate.checks: {left_out}, since {why}.")
        return
    choice.checks.append(check)
    if found:
        old = count(len(found), "finding")
        choice.notes.append(f"{check['name']} has {old} already. Only new ones block.")
