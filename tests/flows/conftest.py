import os

import httpx
import pytest
from outlier_flows.server import EmbeddedServer


@pytest.fixture(scope="session", autouse=True)
def prefect_home(tmp_path_factory):
    """Keeps the tests away from the user's own Prefect profile, server and database."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("PREFECT_")]:
            if "ANALYTICS" not in name:
                patch.delenv(name)
        home = tmp_path_factory.mktemp("prefect")
        patch.setenv("PREFECT_HOME", str(home))
        yield home


@pytest.fixture(scope="session")
def running_server(prefect_home):
    server = EmbeddedServer()
    server.wait_until_ready()
    yield server
    server.stop()


@pytest.fixture
def prefect(running_server, monkeypatch):
    """Points commands at a real server, and gives a way to list its records."""
    monkeypatch.setenv("PREFECT_API_URL", running_server.url)
    newest_first = {
        "flow_runs": "START_TIME_DESC",
        "logs": "TIMESTAMP_DESC",
        "task_runs": "END_TIME_DESC",
    }

    def records(kind):
        body = {"sort": newest_first[kind]} if kind in newest_first else {}
        return httpx.post(f"{running_server.url}/{kind}/filter", json=body, timeout=60).json()

    return records
