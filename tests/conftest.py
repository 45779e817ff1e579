from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support import Project, http_server

pytest_plugins = ["tests.servers"]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data files, which lives beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data files are not in ../shared/data")
    return folder


@pytest.fixture
def project(tmp_path):
    """A folder in which to write data and a config, and run them."""
    return Project(tmp_path)


@pytest.fixture
def serve_http():
    """Starts loopback web servers. `answer(request)` gives a status and a body."""
    with ExitStack() as servers:
        yield lambda answer: servers.enter_context(http_server(answer))
