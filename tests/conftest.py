import os
import shutil
from functools import cache
from unittest.mock import patch

import pytest
from filelock import FileLock

from eeebot.base.errors import EeebotError
from eeebot.base.home import PACKAGE
from eeebot.sandbox.confinement import require_working_bubblewrap
from support.month import Simulation, live_a_month
from support.project import SHELF_FILES, Project
from support.scripted_model import ScriptedModel


@cache
def why_no_sandbox():
    try:
        require_working_bubblewrap()
    except EeebotError as error:
        return error.cause
    return None


def pytest_terminal_summary(terminalreporter):
    skipped = str([each.longrepr for each in terminalreporter.stats.get("skipped", [])])
    if "tests/forge/install" in skipped:
        terminalreporter.write_line(
            "Note: tests of the forge were skipped, for want of Gitea or of GitHub's API "
            "description. `sh tests/forge/install` gets them."
        )
    if why_no_sandbox():
        terminalreporter.write_line(
            f"Note: {why_no_sandbox()}. The tests' own scripts ran UNCONFINED, "
            "and the tests of the sandbox were skipped."
        )


@pytest.fixture(scope="session", autouse=True)
def plain_host(tmp_path_factory):
    """Nothing of the developer's own settings reaches a test."""
    theirs = ("EEEBOT_", "GIT_", "MAKE", "XDG_", "INSTANCE")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(theirs)}
    nowhere = str(tmp_path_factory.mktemp("git") / "config")
    environment |= {"GIT_CONFIG_GLOBAL": nowhere, "GIT_CONFIG_NOSYSTEM": "1"}
    environment["PYTHONPATH"] = str(PACKAGE.parent)  # This copy, even if another is installed.
    if why_no_sandbox():
        environment["EEEBOT_SANDBOX"] = "none"
    with patch.dict(os.environ, environment, clear=True):
        yield


@pytest.fixture(autouse=True)
def own_environment():
    with patch.dict(os.environ):
        yield


@pytest.fixture
def confined():
    if why_no_sandbox() and not os.environ.get("CI"):
        pytest.skip(why_no_sandbox())


@pytest.fixture
def model(own_environment):
    with ScriptedModel() as scripted:
        os.environ.update(EEEBOT_GATEWAY_URL=scripted.url, EEEBOT_MODEL="scripted")
        yield scripted


@pytest.fixture(scope="session")
def adopted_shelf(plain_host, tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("shelf"), SHELF_FILES)
    project.adopt()
    return project.root


@pytest.fixture
def project(adopted_shelf, tmp_path):
    """A small green instance, in a folder with an awkward name."""
    root = shutil.copytree(adopted_shelf, tmp_path / "thé $helf's", symlinks=True)
    return Project(root)


@pytest.fixture
def lived_month(tmp_path_factory, tmp_path):
    """A copy of the simulated month. It is slow to live, so all workers share one."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "lived-month"
    with FileLock(f"{folder}.lock"):
        if not (folder / "saved").exists():
            live_a_month(folder).save(folder / "saved")
    return Simulation.load(shutil.copytree(folder, tmp_path / "month", symlinks=True) / "saved")


@pytest.fixture
def broken(project):
    """The same, with one failing test that `FIX` mends."""
    project.break_the_shelf()
    return project
