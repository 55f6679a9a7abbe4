"""What `init` noticed about a project that its maintainer should know."""

import json
import sys
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath

from eeebot.adopt.detection import Trial, surface_for
from eeebot.base.errors import EeebotError
from eeebot.base.paths import is_within
from eeebot.sandbox.scratch import Sandbox
from eeebot.settings import host
from eeebot.settings.instance import SETTINGS_FILE
from eeebot.state.instance import Instance

_PACKAGING = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt")


def require_no_stale_copy(sandbox: Sandbox, paths: Collection[str]) -> None:
    """Tests that import an installed copy pass whatever a cycle does to the code.

    The top folder and `src/` come first on the sandbox's import path, so those are safe.
    """
    for path in map(PurePosixPath, paths):
        if path.name != "__init__.py" or len(path.parts) != 3 or path.parts[0] == "src":
            continue
        package = path.parent.name
        copies = (f.glob(f"lib/*/site-packages/{package}") for f in sandbox.interpreter.folders)
        for copy in (each for found in copies for each in found):
            if _was_installed_from(sandbox.repository.root, copy):
                raise EeebotError(
                    f"the tests would import {copy}, a copy of {path.parent}, and miss any change",
                    "Install the project with `pip install -e .` instead.",
                )


def _was_installed_from(root: Path, package: Path) -> bool:
    return any(
        root.as_uri().encode() in origin.read_bytes()
        and f"{package.name}/__init__.py" in origin.with_name("RECORD").read_text()
        for origin in package.parent.glob("*.dist-info/direct_url.json")
    )


def how_to_carry(trial: Trial) -> str:
    patterns = json.dumps(trial.gate["carry"] + trial.to_carry)
    return f"Under `gate:` in {SETTINGS_FILE}, commit `carry: {patterns}`."


def notes(instance: Instance, trial: Trial) -> Iterator[str]:
    repository, settings, report = instance.repository, instance.settings(), trial.report
    paths = repository.files(instance.tip())
    if not set(trial.to_carry) <= set(settings["gate"]["carry"]):
        yield f"More tests would run with some ignored files. {how_to_carry(trial)}"
    code = [path for path in paths if path.endswith(".py")]
    if code and not any(is_within(path, settings["surface"]) for path in code):
        surface = json.dumps(surface_for(paths, report))
        yield f"No code is in the surface. In {SETTINGS_FILE}, commit `surface: {surface}`."
    if not report.found and not report.tests:
        yield _without_tests(paths)
    is_packaged = any(name in paths for name in _PACKAGING)
    if is_packaged and host.test_python(instance.root) == Path(sys.executable):
        yield "With no .venv here, eeebot's own Python runs the tests. EEEBOT_PYTHON picks another."
    if host.variable("EEEBOT_PYTHON"):
        yield "Set EEEBOT_PYTHON also wherever cycles run, and where you merge."
    if ".gitmodules" in paths:
        yield "Submodules are empty in the sandbox. If the tests need one, add it to gate.carry."


def _without_tests(paths: Collection[str]) -> str:
    overlooked = [path for path in paths if PurePosixPath(path).name in ("test.py", "tests.py")]
    if overlooked:
        return (
            f"pytest does not collect {overlooked[0]}. To have it run, commit a pytest.ini with "
            f"`[pytest]` and `python_files = {PurePosixPath(overlooked[0]).name} test_*.py`."
        )
    return "With no tests, each change to Python must bring a test of its own to pass the gate."
