"""The embedded Prefect server: `python -m outlier_flows.server_process PORT [--full]`.

It says "ready" on standard output, and stops when standard input closes. So it cannot outlive the
process that started it, however that ends.
"""

import asyncio
import gc
import os
import sys
import threading
from contextlib import nullcontext
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from starlette.types import ASGIApp, Receive, Scope, Send


async def _serve(port: int, full: bool) -> None:
    from prefect.settings import get_current_settings

    settings = get_current_settings()
    if settings.api.url:  # started on a guess, before the user's profile was read
        return

    import uvicorn
    from filelock import FileLock
    from prefect.server.api.server import create_app

    from .pruning import keep_pruning

    app = create_app(final=True) if full else _in_turn(create_app(ephemeral=True, final=True))
    config = uvicorn.Config(app, "127.0.0.1", port, log_level="error", timeout_graceful_shutdown=1)
    server = uvicorn.Server(config)
    settings.home.mkdir(parents=True, exist_ok=True)
    with FileLock(settings.home / "migrations.lock"):  # two first starts would race on them
        serving = asyncio.create_task(server.serve())
        while not (server.started or serving.done()):
            await asyncio.sleep(0.01)
    if server.started:
        gc.freeze()
        gc.enable()
        print("ready", flush=True)
        pruning = asyncio.create_task(keep_pruning())
        serving.add_done_callback(lambda _: pruning.cancel())
    await serving


def _in_turn(app: "ASGIApp") -> "ASGIApp":
    """Queues requests. Those that meet at SQLite's lock would sleep for longer than they work."""
    turn = asyncio.Lock()

    async def queued(scope: "Scope", receive: "Receive", send: "Send") -> None:
        async with turn if scope["type"] == "http" else nullcontext():
            await app(scope, receive, send)

    return queued


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)  # the database is transactional, and Prefect's own shutdown takes seconds


if __name__ == "__main__":
    gc.disable()  # start-up makes many objects and no garbage
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    asyncio.run(_serve(int(sys.argv[1]), "--full" in sys.argv))
