"""Sorts a test report's failures into defects, and faults of the environment."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath

from eeebot.base.errors import EeebotError
from eeebot.base.redaction import redact
from eeebot.base.text import clip, digest, one_line
from eeebot.git.folders import Ignores
from eeebot.git.repository import Repository
from eeebot.runners.python import diagnosis
from eeebot.runners.report import Report, TestResult, function_of
from eeebot.runners.table import belongs_to_tests
from eeebot.state.records import Defect, LocalCiFeed

MAX_DEFECTS = 50
_REMEDY = (
    "Install pytest and the project's test dependencies into its .venv, "
    "or set EEEBOT_PYTHON to an interpreter that has them."
)
_MISSING_MODULE = re.compile(r"^E +ModuleNotFoundError: No module named '(\w+)", re.MULTILINE)
_MISSING_FIXTURE = re.compile(r"^E +fixture '(\w+)' not found", re.MULTILINE)
_FRAME = re.compile(r"^(\S+):\d+: in ", re.MULTILINE)
_DECLARES_PACKAGES = re.compile(r"pyproject\.toml|setup\.(py|cfg)|tox\.ini|.*requirements.*\.txt")
_CHANGES_BETWEEN_RUNS = re.compile(r"0x[0-9a-f]+|/tmp/\S+|\d+")


def as_feed(
    repository: Repository, commit: str, report: Report, earlier: Sequence[Defect]
) -> LocalCiFeed:
    if report.problem and not report.tests:
        last_words = one_line(" ".join(report.output.strip().splitlines()[-4:]), 300)
        cause = f"the tests cannot run: {report.problem}" + (
            f" ({last_words})" if last_words else ""
        )
        if report.problem.startswith("gate.prepare"):
            raise EeebotError(cause, "Mend that command. It runs in the sandbox, with no network.")
        slow = "stopped" in report.problem
        raise EeebotError(cause, "Raise gate.timeout_seconds in eeebot.yaml." if slow else _REMEDY)
    paths = list(repository.files(commit))
    declared = b" ".join(
        repository.read_path(commit, p) or b"" for p in paths if _DECLARES_PACKAGES.fullmatch(p)
    )
    own_modules = {part.removesuffix(".py") for p in paths for part in PurePosixPath(p).parts}
    cases: defaultdict[str, list[TestResult]] = defaultdict(list)
    lacking: set[str] = set()
    ignored, remedy = Ignores(repository, commit), _REMEDY
    for name, result in sorted(report.failures().items()):
        if lack := diagnosis.what_is_missing(result.detail, paths, ignored):
            lacking.add(lack)
            remedy = diagnosis.REMEDY
        elif lack := _what_is_lacking(
            result.detail, own_modules, declared.decode(errors="replace")
        ):
            lacking.add(lack)
        else:
            cases[function_of(name)].append(result)
    if lacking and all(result.status != "passed" for result in report.tests.values()):
        raise EeebotError(f"no test can run: {', '.join(sorted(lacking)[:5])}", remedy)

    # A defect that fails as before keeps its words, so that the feed does not churn.
    known = {(defect["test"], defect["fingerprint"]): defect for defect in earlier}
    found = [_defect(test, results, commit) for test, results in cases.items()]
    feed = LocalCiFeed(
        probe="present" if report.found or report.tests else "present_uninitialized",
        defects=[known.get((d["test"], d["fingerprint"]), d) for d in found[:MAX_DEFECTS]],
    )
    if report.problem:
        feed["problem"] = report.problem
    if len(found) > MAX_DEFECTS:
        feed["more_defects"] = len(found) - MAX_DEFECTS
    if lacking:
        feed["environment"] = sorted(lacking)[:MAX_DEFECTS]
    return feed


def _what_is_lacking(detail: str, own_modules: set[str], declared: str) -> str | None:
    if fixture := _MISSING_FIXTURE.search(detail):
        return f"no pytest plugin provides the fixture {fixture[1]}"
    missing = _MISSING_MODULE.search(detail)
    if not missing or missing[1] in own_modules:
        return None
    # An import in the code of something that the project never asks for is most likely a typo.
    importer = (_FRAME.findall(detail) or ["/"])[-1]
    by_own_code = not importer.startswith(("/", ".")) and not belongs_to_tests(importer)
    is_declared = missing[1].lower() in declared.lower().replace("-", "_")
    return f"the module {missing[1]} is not installed" if is_declared or not by_own_code else None


def _defect(test: str, results: list[TestResult], commit: str) -> Defect:
    first = results[0]
    errors = re.findall(r"^E +(.*)", first.detail, re.MULTILINE)
    gist = _CHANGES_BETWEEN_RUNS.sub("", errors[0]) if errors else ""
    lines = clip(redact(first.detail), 2000).strip().splitlines()
    return Defect(
        test=test,
        status=first.status,
        cases=len(results),
        seen_at=commit,
        fingerprint=digest(first.status, len(results), gist),
        evidence="\n".join(line.rstrip() for line in lines),
    )
