import shutil

import pytest

from eeebot.adopt.init import init
from support.project import Project
from support.surveying import FILES, survey


@pytest.fixture(scope="session")
def surveyed_till(plain_host, tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("till"), FILES)
    init(project.root)
    survey(project)
    return project.root


@pytest.fixture
def till(surveyed_till, tmp_path):
    """A green project with a finding from every source but `flaky`."""
    return Project(shutil.copytree(surveyed_till, tmp_path / "till", symlinks=True))
