"""The rules for `gate.checks`: no new finding, and no change to what does the finding."""

import re
from collections import Counter
from collections.abc import Iterator

from eeebot.base.text import count
from eeebot.checks import project
from eeebot.checks.project import Found
from eeebot.gate import protected_files
from eeebot.gate.candidate import Candidate
from eeebot.git.repository import Entry
from eeebot.runners.formats import suppressions
from eeebot.settings.checks import CheckSettings
from eeebot.state.records import Finding

RULE = "project checks"
_HIDES_FILES = re.compile(r"(.*/)?\.(rg)?ignore")  # Ruff and others skip what these list.


def check_locked(candidate: Candidate) -> Iterator[Finding]:
    for check in candidate.settings["gate"]["checks"]:
        for path in sorted(_relied_on(candidate, check).intersection(candidate.written)):
            if not candidate.may_change(path):
                yield Finding(
                    rule="weakened tests",
                    problem=f"the check `{check['name']}` relies on {path}, which was changed",
                    remedy="Leave that file as it was, and change the code instead.",
                    where=path,
                )


def check(candidate: Candidate) -> Iterator[Finding]:
    """One finding for each linter, so that the model hears of them all in one round."""
    project.require_runnable(candidate.checks, candidate.request["base"])
    linters = project.linters(candidate.settings["gate"])
    if not linters or candidate.before_reverted:  # A revert may bring old findings back.
        return
    for linter in linters:
        yield from _compare(candidate, linter)
    for path, line, mark in new_suppressions(candidate):
        yield Finding(
            rule=RULE,
            problem=f"a new `{mark}` at {path}:{line} silences a check",
            remedy="Mend what the check objects to, if you can.",
            where=f"{path}:{line}",
            needs_person=True,
        )


def new_suppressions(candidate: Candidate) -> Iterator[tuple[str, int, str]]:
    """The path, line and text of each. One that only moved is not new."""
    spare: Counter[str] = Counter()
    doubted = []
    for path, (old, new) in candidate.written.items():
        if candidate.is_only_words(path) and path.endswith((".md", ".rst", ".txt")):
            continue
        before = Counter(_lines(candidate, old))
        for number, line in enumerate(_lines(candidate, new), 1):
            before[line] -= 1
            if before[line] < 0:
                doubted += [(path, number, mark) for mark in suppressions.find(line)]
        spare.update(mark for line in before.elements() for mark in suppressions.find(line))
    for path, number, mark in doubted:
        spare[mark] -= 1
        if spare[mark] < 0:
            yield path, number, mark


def _compare(candidate: Candidate, linter: CheckSettings) -> Iterator[Finding]:
    checks, name = candidate.checks, f"the check `{linter['name']}`"
    report = project.report_on(checks, linter, candidate.request["tree"])
    if report.could_not_run:
        problem, remedy = f"{name} {report.problem}", "It runs on the base. Mend what stops it."
        if report.could_not_run.cause == "prepare":
            problem = report.could_not_run.why
        yield Finding(rule=RULE, problem=problem, remedy=remedy, output=report.output)
        return
    before = project.findings(checks, linter, candidate.request["base"])
    new = _new(candidate, project.findings_in(report), before)
    remedy = f"Mend the code, and silence nothing. To see it again, run: {linter['run']}"
    if new and not new[0].path:
        yield Finding(rule=RULE, problem=f"{name} fails", remedy=remedy, output=report.output)
    elif new:
        yield Finding(
            rule=RULE,
            problem=f"{name} has {count(len(new), 'new finding')}",
            remedy=remedy,
            output="\n".join(each.shown for each in new),
            where=f"{new[0].path}:{new[0].line}" if new[0].line else new[0].path,
        )
    elif any(not each.path for each in project.findings_in(report)):
        candidate.verdict.setdefault("already_failing", []).append(f"check:{linter['name']}")


def _new(candidate: Candidate, after: list[Found], before: list[Found]) -> list[Found]:
    """A file that was renamed takes its findings along."""
    added = {path for path, change in candidate.changes.items() if not change.old}
    texts = {
        path: (set(_lines(candidate, old)), _lines(candidate, new))
        for path, (old, new) in candidate.changes.items()
    }

    def is_on_a_new_line(found: Found) -> bool:
        old, new = texts.get(found.path, (set(), []))
        return bool(found.line) and not old.issuperset(new[(found.line or 1) - 1 : found.line])

    new = project.beyond(sorted(after, key=is_on_a_new_line), before)
    spare = Counter(each.text for each in before if each.path in candidate.deleted)
    unexplained = []
    for each in new:
        if each.path in added and spare[each.text]:
            spare[each.text] -= 1
        else:
            unexplained.append(each)
    return unexplained


def _relied_on(candidate: Candidate, check: CheckSettings) -> set[str]:
    """Its scripts, and the settings of the tools that it or its scripts call."""
    graph, command, base = candidate.graph_before, check["run"], candidate.request["base"]
    scripts = protected_files.programs_in(command, graph)
    scripts |= protected_files.judges_in(command, "", graph)
    callers = [*scripts, *(["Makefile"] if re.search(r"\bmake\b", command) else [])]
    text = b" ".join(candidate.repository.read_path(base, path) or b"" for path in callers)
    words = " ".join(["true", *sorted(set(re.findall(r"\w+", text.decode(errors="replace"))))])
    return {
        *(path for path in scripts if not candidate.belongs_to_tests(path)),
        *protected_files.configuration_of(command, candidate.written),
        *protected_files.configuration_of(words, candidate.written),
        *filter(_HIDES_FILES.fullmatch, candidate.written),
    }


def _lines(candidate: Candidate, entry: Entry | None) -> list[str]:
    content = candidate.repository.read(entry.id) if entry and entry.is_file else b""
    return [line.strip() for line in content.decode(errors="replace").split("\n")]
