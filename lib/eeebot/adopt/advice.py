"""What `init` noticed about a project that its maintainer should know."""

import json
from collections.abc import Iterator

from eeebot.adopt import test_commands
from eeebot.adopt.detection import Trial, surface_for
from eeebot.base.paths import is_within
from eeebot.checks.running import Checks
from eeebot.forge import setup as forge
from eeebot.runners import table
from eeebot.runners.runner import reader
from eeebot.settings.instance import SETTINGS_FILE
from eeebot.state.instance import Instance

_NAME_A_COMMAND = (
    f"In {SETTINGS_FILE}, under `gate:`, commit "
    "`checks: [{name: test, run: YOUR COMMAND, tests: [tests/]}]`."
)


def how_to_carry(trial: Trial) -> str:
    patterns = json.dumps(trial.gate["carry"] + trial.to_carry)
    return f"Under `gate:` in {SETTINGS_FILE}, commit `carry: {patterns}`."


def notes(instance: Instance, trial: Trial) -> Iterator[str]:
    repository, settings, report = instance.repository, instance.settings(), trial.report
    paths = repository.files(instance.tip())
    if not set(trial.to_carry) <= set(settings["gate"]["carry"]):
        yield f"More tests would run with some ignored files. {how_to_carry(trial)}"
    code = [path for path in paths if table.of_file(path)]
    if code and not any(is_within(path, settings["surface"]) for path in code):
        surface = json.dumps(surface_for(paths, report, settings["gate"]))
        yield f"No code is in the surface. In {SETTINGS_FILE}, commit `surface: {surface}`."
    runners = table.of_tree(paths, settings["gate"])
    can_start = any(table.of_file(path) is table.RUNNERS[0] for path in code)
    if not report.tests and not can_start:
        yield f"No tests were found, so a change to code needs a person. {_NAME_A_COMMAND}"
    elif table.DECLARED not in runners:
        tests = list(filter(test_commands.NAMED_A_TEST.search, test_commands.unknown_tests(paths)))
        yield from (f"eeebot does not run {path}. {_NAME_A_COMMAND}" for path in tests[:1])
    read = reader(repository, paths)
    for runner in runners if report.tests or can_start else ():
        is_stuck = report.could_not_run and report.could_not_run.runner == runner.name
        if why := runner.why_not_ready(instance.root, paths, read) or (is_stuck and report.problem):
            way_out = f"Or commit `without: [{runner.name}]` under `gate:` in {SETTINGS_FILE}."
            yield f"Some tests cannot run: {why}. {runner.how_to_install} {way_out}"
        yield from runner.advice(Checks(instance).sandbox, paths, report)
    yield from trial.notes
    yield from forge.hint(instance)
    if ".gitmodules" in paths:
        yield "Submodules are empty in the sandbox. If the tests need one, add it to gate.carry."
