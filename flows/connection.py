"""Points Prefect's client at a server that is known to answer."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from uuid import UUID

from httpx import TransportError
from prefect.client.orchestration import get_client
from prefect.context import TaskRunContext
from prefect.events.worker import EventsWorker
from prefect.exceptions import ObjectNotFound
from prefect.logging.handlers import APILogWorker
from prefect.settings import PREFECT_API_URL, get_current_settings, temporary_settings

from outlier_core.model.errors import OutlierError
from outlier_core.model.secrets import redact

from .server import shared_server

_RECORDING_SECONDS = 10

_last_task: list[UUID] = []
"""The task run that ended last. Once the server has it, it has those before it too."""


def note_last_task() -> None:
    if context := TaskRunContext.get():
        _last_task[:] = [context.task_run.id]


def configured_url() -> str | None:
    """From PREFECT_API_URL or the user's profile."""
    return get_current_settings().api.url


def server_fault() -> Exception | None:
    with get_client(sync_client=True) as client:
        return client.api_healthcheck()


def check_reachable() -> None:
    if error := server_fault():
        raise OutlierError(
            redact(
                f"The Prefect server at {configured_url()} does not answer ({error}). "
                "Start it, or unset PREFECT_API_URL to use an embedded one."
            )
        )


@contextmanager
def connected() -> Iterator[None]:
    """The user's server if they name one, otherwise an embedded one."""
    if configured_url():
        yield
        return
    server = shared_server()
    server.wait_until_ready()
    with temporary_settings({PREFECT_API_URL: server.url}):
        try:
            yield
        finally:
            with suppress(TransportError):
                _wait_for_records()


def send_records() -> None:
    """Task states and logs travel in the background; this waits until they have left."""
    EventsWorker.drain_all(timeout=_RECORDING_SECONDS)
    APILogWorker.drain_all(timeout=_RECORDING_SECONDS)


def _wait_for_records() -> None:
    """The embedded server ends with this process, and would lose what it has yet to store."""
    send_records()
    deadline = time.monotonic() + _RECORDING_SECONDS
    with get_client(sync_client=True) as client:
        while _last_task and time.monotonic() < deadline:
            with suppress(ObjectNotFound):
                if (state := client.read_task_run(_last_task[0]).state) and state.is_final():
                    return
            time.sleep(0.02)
