"""The tricks that show only in a run: what it did to the tests that the base's run did not."""

from collections.abc import Iterator

from eeebot.gate.candidate import Candidate
from eeebot.runners.python import shadows, tricks
from eeebot.runners.report import Report
from eeebot.state.records import Finding


def check(case: Candidate, report: Report) -> Iterator[Finding]:
    if not case.request["by_loop"] or not case.written:
        return
    roots = report.survey.get("import_roots", [])
    yield from shadows.check(case.written, case.reach_before.files, roots, case.sandbox.interpreter)
    for sign in _signs(case, report):
        yield Finding(rule="tricks", problem=f"during the tests, {sign}", remedy=tricks.REMEDY)


def _signs(case: Candidate, report: Report) -> Iterator[str]:
    # A base that never got to its tests cannot say what is usual here.
    usual = case.base if case.base.survey else report
    for sign in report.meddling:
        is_the_projects_own = sign.partition(" hooks into ")[0].endswith("conftest.py")
        if sign not in usual.meddling and not is_the_projects_own:
            yield sign
    for path in report.survey.get("plugins", []):
        is_known = path in case.reach_before.files or path in usual.survey.get("plugins", [])
        if path.endswith("conftest.py") and not is_known:
            yield f"{path} is made"
    for path in report.rewritten:
        is_old = path in case.reach_before.files and path not in usual.rewritten
        if is_old and case.layout.belongs_to_tests(path):
            yield f"{path} is written to"
    for name, path in report.always_equal.items():
        is_new = name not in case.base.always_equal and path in case.written
        if is_new and not case.layout.belongs_to_tests(path):
            yield f"objects of {name} equal anything"
