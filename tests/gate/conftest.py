import pytest

from support.shop import FILES, gate_of


@pytest.fixture(scope="session")
def shop(plain_host, tmp_path_factory):
    """Its main never moves, so that all the tests can share it."""
    with gate_of(tmp_path_factory.mktemp("shop"), FILES) as gate:
        yield gate
