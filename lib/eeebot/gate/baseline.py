"""The latest run of main's tests, kept for an hour so that a cycle need not make it again."""

import time
from dataclasses import asdict

from eeebot.base.files import read_json, write_json
from eeebot.base.text import digest
from eeebot.checks.suite import Run
from eeebot.runners.report import Report, TestResult

KEPT_SECONDS = 3600


def report_of(run: Run) -> Report:
    kept = read_json(run.sandbox.repository.private / "baseline.json")
    if not kept or kept["key"] != _key(run) or not 0 <= time.time() - kept["at"] < KEPT_SECONDS:
        return fresh(run)
    report = Report(**kept["report"])
    report.tests = {name: TestResult(*result) for name, result in report.tests.items()}
    return report


def fresh(run: Run) -> Report:
    report, private = run.report(), run.sandbox.repository.private
    if not report.problem:
        kept = {"key": _key(run), "at": time.time(), "report": asdict(report)}
        write_json(private / "baseline.json", kept)
        if run.files is None:
            write_json(private / "suite-failures.json", list(report.failures()))
    return report


def is_unlike_the_whole(run: Run, report: Report) -> bool:
    """Whether a selection fails tests that the last whole run did not.

    They may need others to run first, and would then hide what a candidate does to them.
    """
    usual = read_json(run.sandbox.repository.private / "suite-failures.json") or []
    return not report.failures().keys() <= set(usual)


def _key(run: Run) -> str:
    """Installing or removing a package changes the time of its folder."""
    interpreter = run.sandbox.interpreter
    installed = [folder.stat().st_mtime_ns for folder in interpreter.package_folders()]
    files = None if run.files is None else sorted(run.files)
    return digest(run.tree, files, run.settings, str(interpreter.program), installed)
