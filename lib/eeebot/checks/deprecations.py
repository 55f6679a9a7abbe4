"""Deprecation warnings as a check: those that the project's own code causes under test."""

import re
from collections import defaultdict

from eeebot.base.text import count, one_line
from eeebot.checks.repair import Judgement, Repair, refused, silenced
from eeebot.checks.results import whole
from eeebot.checks.running import Checks
from eeebot.git.repository import Repository
from eeebot.runners import table
from eeebot.runners.report import Report
from eeebot.runners.surveyor import FILTERING
from eeebot.settings.instance import Settings
from eeebot.state.records import Proof, Target

TASK = (
    "Replace what is deprecated, so that this warning is gone and behaviour stays as it is. "
    "Do not filter or catch the warning."
)


def found_in(repository: Repository, tree: str, report: Report) -> dict[tuple[str, str], list[str]]:
    """By path and message, each line that causes it, as `path:line: code`."""
    found = defaultdict(list)
    places = ((*place.rsplit(":", 1), text) for place, text in report.warnings.items())
    for path, number, text in sorted((path, int(line), text) for path, line, text in places):
        lines = (repository.read_path(tree, path) or b"").splitlines()
        if not table.belongs_to_tests(path) and 0 < number <= len(lines):
            code = one_line(lines[number - 1].decode(errors="replace"))
            if not table.surveyor(path).is_own_warning(code):
                found[path, _gist(text)].append(f"{path}:{number}: {code}")
    return found


def _gist(text: str) -> str:
    return one_line(re.sub(r" at 0x[0-9a-f]+", "", text), 300)


def holds(checks: Checks, settings: Settings, tree: str, target: Target) -> bool:
    found = found_in(checks.repository, tree, whole(checks, tree))
    return (target["path"], target["subject"]) in found


def judge(repair: Repair, target: Target) -> Judgement:
    if hidden := list(silenced(repair, re.compile(FILTERING).findall)):
        return Judgement(hidden)
    path, text, checks = target["path"], target["subject"], repair.checks
    before = whole(checks, repair.base)
    had = found_in(checks.repository, repair.base, before).get((path, text))
    if not had:
        return refused(f"main no longer shows this warning in {path}", "Call `give_up`.")
    # It must not merely have moved to another file, or be blamed on a caller.
    elsewhere = {p.rpartition(":")[0] for p, t in before.warnings.items() if _gist(t) == text}
    left = [
        place
        for place, each in repair.after.warnings.items()
        if _gist(each) == text and place.rpartition(":")[0] not in elsewhere - {path}
    ]
    if left or path not in repair.changes:
        problem = f"the warning is still there, at {left[0] if left else path}"
        return refused(problem, "Use what the warning says to use instead.", text)
    summary = f"the tests no longer meet `{one_line(text, 100)}` at {count(len(had), 'place')}"
    return Judgement([], Proof(kind="check", summary=f"{summary} in {path}"))
