import os

import pytest

from support import gitea, openapi
from support.github import GitHubStandIn


@pytest.fixture(scope="session")
def gitea_server(plain_host):
    if not gitea.PROGRAM:
        pytest.skip(gitea.MISSING)
    with gitea.Gitea() as server:
        yield server


@pytest.fixture
def on_gitea(gitea_server):
    return gitea.GiteaRepository(gitea_server, f"shelf-{os.urandom(3).hex()}")


@pytest.fixture
def github(tmp_path):
    if not openapi.DESCRIPTION.exists():
        pytest.skip(openapi.MISSING)
    with GitHubStandIn(tmp_path) as stand_in:
        yield stand_in


@pytest.fixture(params=["on_gitea", "github"])
def forge(request):
    return request.getfixturevalue(request.param)
