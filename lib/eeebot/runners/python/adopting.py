"""What `init` checks and notices about a Python project."""

import sys
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath

from eeebot.base.errors import EeebotError
from eeebot.runners.python import configuration
from eeebot.runners.report import Report
from eeebot.sandbox.scratch import BareSandbox
from eeebot.settings import host

_PACKAGING = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt")


def advice(sandbox: BareSandbox, paths: Collection[str], report: Report) -> Iterator[str]:
    if not report.found and not report.tests:
        yield _without_tests(paths)
    if unread := configuration.passed_over(sandbox.repository.root, paths):
        yield (
            f"pytest runs once, from the top, and does not read {', '.join(unread[:3])}. "
            "Move the settings to the top, or run that folder's tests under gate.checks."
        )
    is_packaged = any(name in paths for name in _PACKAGING)
    if is_packaged and host.test_python(sandbox.repository.root) == Path(sys.executable):
        yield "With no .venv here, eeebot's own Python runs the tests. EEEBOT_PYTHON picks another."
    if host.variable("EEEBOT_PYTHON"):
        yield "Set EEEBOT_PYTHON also wherever cycles run, and where you merge."


def require_no_stale_copy(sandbox: BareSandbox, paths: Collection[str]) -> None:
    """Tests that import an installed copy pass whatever a cycle does to the code.

    The top folder and `src/` come first on the sandbox's import path, so those are safe.
    """
    for path in map(PurePosixPath, paths):
        if path.name != "__init__.py" or len(path.parts) != 3 or path.parts[0] == "src":
            continue
        package = path.parent.name
        copies = (
            f.glob(f"lib/*/site-packages/{package}") for f in sandbox.toolchains["python"].folders
        )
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


def _without_tests(paths: Collection[str]) -> str:
    overlooked = [path for path in paths if PurePosixPath(path).name in ("test.py", "tests.py")]
    if overlooked:
        return (
            f"pytest does not collect {overlooked[0]}. To have it run, commit a pytest.ini with "
            f"`[pytest]` and `python_files = {PurePosixPath(overlooked[0]).name} test_*.py`."
        )
    return "With no tests, each change to Python must bring a test of its own to pass the gate."
