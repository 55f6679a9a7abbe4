"""The test commands in `gate.checks`, as one runner that knows no language.

A report need not say which file holds a test, so each check stands in for a file: its tests are
named `check:NAME::title`. A failure that belongs to no one test is named `check:NAME`.
"""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from eeebot.base.text import one_line
from eeebot.runners.report import CouldNotRun, Report, file_of, outcome
from eeebot.runners.runner import Runner
from eeebot.sandbox.scratch import Scratch
from eeebot.settings.checks import CheckSettings, runs_tests
from eeebot.settings.instance import GateSettings

if TYPE_CHECKING:
    from eeebot.runners.formats.commands import Outcome
    from eeebot.runners.inspection import Inspection, Work

PREFIX = "check:"


class Declared(Runner):
    tool = "a test command of gate.checks"
    suffixes = ()
    how_to_install = "A command of gate.checks must run in the sandbox, with no network."
    probe = "true"

    def applies_to(self, paths: Collection[str]) -> bool:
        return False  # The settings say so, and not the files.

    def toolchain(self, root: Path, chosen: Path | None) -> None:
        return None

    def is_test_module(self, path: str) -> bool:
        return False

    def run_tests(
        self,
        scratch: Scratch,
        settings: GateSettings,
        files: Collection[str] | None = None,
        skip: Collection[str] = (),
    ) -> Report:
        report = Report()
        for check in filter(runs_tests, settings["checks"]):
            if files is None or PREFIX + check["name"] in map(file_of, files):
                report.add(_run(scratch, check, settings["timeout_seconds"]))
        return report

    def inspect(self, work: "Work") -> "Inspection":
        from eeebot.runners.declared_inspection import DeclaredInspection

        return DeclaredInspection(self, work)


def _run(scratch: Scratch, check: CheckSettings, seconds: float) -> Report:
    from eeebot.runners.formats import commands

    ran, file = commands.run(scratch, check, seconds), PREFIX + check["name"]
    result = ran.result
    if check["format"] == "exit":
        status = "passed" if result.status == 0 else "failed"
        report = Report({f"{file}::exit status": outcome(status, ran.said)}, found=1)
        trouble = ran.hindrance(has_findings=commands.misses_own_module(scratch, ran))
    else:
        report = _parsed(scratch, check, ran)
        trouble = ran.hindrance(bool(report.tests)) or report.could_not_run
    if trouble:
        why = f"the check `{check['name']}` {trouble.why}"
        report = Report(could_not_run=trouble._replace(why=why))
    elif result.status != 0 and not report.failures():  # Some tools leave a failure out.
        detail = f"It {result.ending}, though no test failed.\n{ran.said}"
        report.tests[file] = outcome("failed", detail)
    root = f"{scratch.seen_at}/"  # The model knows a file by its path from the top.
    for name, each in report.failures().items():
        report.tests[name] = each._replace(detail=each.detail.replace(root, ""))
    report.output = "" if trouble and trouble.cause == "no_tool" else ran.said
    report.seconds = result.seconds
    report.seconds_by_file = {file: result.seconds}
    return report


def _parsed(scratch: Scratch, check: CheckSettings, ran: "Outcome") -> Report:
    from eeebot.runners.formats import cases, junit, tap

    file, root = PREFIX + check["name"], f"{scratch.seen_at}/"
    files_of_the_tree: set[str] = set()

    def name(titles: Sequence[str]) -> str:
        titles = [one_line(title.replace(root, ""), 300) for title in titles] or ["unnamed"]
        test = f"{file}::{' > '.join(titles)}"
        if cases.is_file_in(scratch.tree, titles[-1]):
            files_of_the_tree.add(test)
        return test

    if not ran.reports:
        return _broken(f"wrote no {check['report']}")
    read = tap.read if check["format"] == "tap" else junit.read
    report = cases.report_of(read, ran.reports, name)
    has_died = report.problem and ran.result.status and read is tap.read
    if has_died and any(map(tap.is_unfinished, ran.reports)):
        detail = f"It {ran.result.ending} in the middle of its tests.\n{ran.said}"
        return Report({file: outcome("failed", detail)})
    if report.problem or not report.tests:
        return _broken(f"gave no result: {report.problem or 'the report has no tests'}")
    # A file that does not load, or a broken fixture, is listed only while it fails.
    outside = [
        test
        for test, result in report.failures().items()
        if result.status == "crashed" or test in files_of_the_tree
    ]
    if outside:
        parts = (f"{n.partition('::')[2]}\n{report.tests.pop(n).detail}" for n in outside)
        report.tests[file] = outcome("failed", "\n".join(parts))
    return report


def _broken(why: str) -> Report:
    return Report(could_not_run=CouldNotRun("broken", why))
