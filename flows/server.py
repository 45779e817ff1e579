"""Finds the Prefect server that the user has named, or starts one on loopback."""

import os
import socket
import subprocess
import sys
import tempfile
from functools import cache

from outlier_core.model.errors import OutlierError

# By default the server spends longer storing a small dataset's task events than the tasks take.
_SETTINGS = {
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "200",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
    "PREFECT_SERVER_UI_API_URL": "/api",
}
_SHORT_LIVED = {
    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_ENABLED": "false",
    "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": "false",
}


class EmbeddedServer:
    """Starts at once, in a process of its own. With `port` it has the UI and runs schedules."""

    def __init__(self, port: int | None = None) -> None:
        self.port = _free_port(port)
        self.url = f"http://127.0.0.1:{self.port}/api"
        self._ready = False
        # Behind a company's proxy, Prefect's client would send even these requests to it.
        direct = os.environ.get("no_proxy", os.environ.get("NO_PROXY", ""))
        os.environ["no_proxy"] = f"{direct},127.0.0.1".lstrip(",")
        self._log = tempfile.TemporaryFile()  # noqa: SIM115  (as long-lived as the server)
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.server_process", str(self.port)]
            + (["--full"] if port is not None else []),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=_SETTINGS | (_SHORT_LIVED if port is None else {}) | dict(os.environ),
            # Ctrl-C must leave it up until the runs are recorded. The second is for Windows.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    def wait_until_ready(self) -> None:
        assert self.process.stdout
        if not self._ready and b"ready" not in map(bytes.strip, self.process.stdout):
            self._log.seek(0)
            cause = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise OutlierError(f"The embedded Prefect server did not start: {cause}")
        self._ready = True

    def stop(self) -> None:
        self.process.communicate()
        self._log.close()


@cache
def shared_server() -> EmbeddedServer:
    """One for the life of this process."""
    return EmbeddedServer()


def start_early() -> None:
    """Lets the server start while this process is still importing."""
    if not os.environ.get("PREFECT_API_URL"):
        shared_server()


def _free_port(wanted: int | None) -> int:
    try:
        with socket.create_server(("127.0.0.1", wanted or 0)) as probe:
            return int(probe.getsockname()[1])
    except (OSError, OverflowError):
        raise OutlierError(
            f"Port {wanted} is taken or not allowed. Choose another with --port, "
            "or set PREFECT_API_URL to use a server that is already running."
        ) from None
