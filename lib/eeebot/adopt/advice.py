"""What `init` noticed about a project that its maintainer should know."""

import json
from collections.abc import Iterator

from eeebot.adopt.detection import Trial, surface_for
from eeebot.base.paths import is_within
from eeebot.checks.running import Checks
from eeebot.runners import table
from eeebot.settings.instance import SETTINGS_FILE
from eeebot.state.instance import Instance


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
        surface = json.dumps(surface_for(paths, report))
        yield f"No code is in the surface. In {SETTINGS_FILE}, commit `surface: {surface}`."
    for runner in table.of_tree(paths):
        yield from runner.advice(Checks(instance).sandbox, paths, report)
    if ".gitmodules" in paths:
        yield "Submodules are empty in the sandbox. If the tests need one, add it to gate.carry."
