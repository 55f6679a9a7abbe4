"""Works out the settings for a project as it is."""

import re
from collections import Counter
from collections.abc import Collection
from typing import Any, NamedTuple

from eeebot.adopt import ignored_files, test_commands
from eeebot.base import schemas, yaml_write
from eeebot.base.progress import Progress
from eeebot.checks.running import Checks
from eeebot.checks.suite import Run
from eeebot.gate.rules import surface
from eeebot.runners import table
from eeebot.runners.inspection import FRAGMENTS
from eeebot.runners.report import Report, file_of
from eeebot.runners.runner import reader
from eeebot.settings import initiative
from eeebot.settings.instance import GateSettings
from eeebot.state.instance import Instance

CORE_SECONDS = 2
MAX_CORE_FILES = 3
FIRST_RUN_SECONDS = 3600  # Nothing is known yet of how long the suite takes.
_HEADER = "# eeebot reads this file from the main branch, so commit a change for it to count.\n"
PROOF = "required"
_PROSE = re.compile(
    rf"docs?/|{FRAGMENTS}|(readme|change(s|log)|history|news)(\.(md|rst|txt))?$", re.IGNORECASE
)


class Trial(NamedTuple):
    report: Report
    gate: GateSettings  # What it ran with.
    to_carry: list[str]  # What the tests need that those settings did not have.
    fails_without: bool  # And does not merely skip tests.
    notes: tuple[str, ...] = ()  # On the commands and linters that were tried.


def try_tests(instance: Instance, tree: str, gate: GateSettings) -> Trial:
    """Run the tests, and if any does not pass, again with ignored files from the checkout."""

    def run(patterns: list[str], files: Collection[str] | None) -> Report:
        with Progress("init", f"running the tests{' with ignored files' if patterns else ''}"):
            checks = Checks(instance, gate | {"carry": gate["carry"] + patterns})
            return Run(checks, tree, files).report()

    patterns = [
        p for p in ignored_files.candidates(instance.repository, tree) if p not in gate["carry"]
    ]
    plain = run([], None)
    to_carry, report = ignored_files.needed(patterns, plain, run)
    return Trial(report, gate, to_carry, bool(plain.failures().keys() - report.failures().keys()))


def with_own_commands(instance: Instance, tree: str, trial: Trial) -> Trial:
    """Beside other tests, a command is taken only if it passes: it may be meant for a network."""
    graph = table.import_graph(instance.repository, instance.cache, tree)
    found = test_commands.found_in(graph, reader(instance.repository, graph.files), trial.report)
    if not found:
        return trial
    other = try_tests(instance, tree, trial.gate | {"checks": [*trial.gate["checks"], *found]})
    is_worse = (
        other.report.problem or other.report.failures().keys() - trial.report.failures().keys()
    )
    if not (trial.report.tests and is_worse):
        return other
    commands = ", ".join(f"`{check['run']}`" for check in found)
    return trial._replace(notes=(f"Left out of gate.checks: {commands}, which fails here.",))


def settings_file(paths: Collection[str], trial: Trial) -> bytes:
    gate: dict[str, Any] = {
        "proof": PROOF,
        "core_tests": core_tests(trial.report),
        "timeout_seconds": max(300, round(trial.report.seconds / 20) * 100),
    }
    if trial.to_carry:
        gate["carry"] = trial.to_carry
    if "prepare" in trial.gate:
        gate["prepare"] = trial.gate["prepare"]
    if trial.gate["checks"]:
        gate["checks"] = trial.gate["checks"]
    settings: dict[str, Any] = {
        "surface": surface_for(paths, trial.report, trial.gate),
        "gate": gate,
    }
    settings["initiative"] = initiative.as_init_writes_it()
    return (_HEADER + yaml_write.dump(settings, schemas.load("settings"))).encode()


def surface_for(
    paths: Collection[str], report: Report, gate: GateSettings | None = None
) -> list[str]:
    """Each folder or file at the top that holds code, tests or docs, and a place for tests."""
    tests = set(map(file_of, report.tests))
    runners = table.of_tree(paths, gate)
    places = [
        place for check in (gate["checks"] if gate else ()) for place in check.get("tests", ())
    ]
    wanted = [path for path in paths if table.of_file(path) in runners or _PROSE.match(path)]
    wanted += tests.intersection(paths)
    if places or not report.tests:  # Then code in any language is what the project is about.
        wanted += (p for p in paths if table.of_file(p) or test_commands.OTHER_CODE.fullmatch(p))
    tops = {"".join(path.partition("/")[:2]) for path in (*wanted, *places)}
    tops -= {name for runner in table.RUNNERS for name in runner.tooling}
    found = {top for top in tops if top[0] != "." and not surface.objection(top, ["."])}
    found.update(place for runner in runners for place in runner.places_for_tests(paths, report))
    return ["."] if "." in found else sorted(found)


def core_tests(report: Report) -> list[str]:
    """The files that give the most passing tests for their time."""
    passing = Counter(file_of(n) for n, result in report.tests.items() if result.status == "passed")
    seconds = {
        file: report.seconds_by_file.get(file, 0) + 0.05
        for file in passing
        if table.of_test(file).selects_by_lines
    }
    chosen: list[str] = []
    for file in sorted(seconds, key=lambda file: seconds[file] / passing[file]):
        if sum(seconds[each] for each in (*chosen, file)) <= CORE_SECONDS:
            chosen.append(file)
    return sorted(chosen[:MAX_CORE_FILES])
