"""Runs the app on a thread of this process."""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from ipaddress import ip_address

import uvicorn

from outlier_core.config.file import Config
from outlier_core.model.errors import ConfigError, OutlierError
from outlier_core.model.secrets import remember

from .app import create_app
from .guard import is_loopback

TOKEN = "OUTLIERS_REVIEW_TOKEN"
USUAL_PORT = 4201
_SHORTEST_TOKEN = 16


@contextmanager
def serving(config: Config, host: str, port: int | None) -> Iterator[str]:
    """Gives the app's address. With no `port` it takes the usual one, or else any that is free."""
    app = create_app(config, _token(host))
    # Nothing is logged: addresses name users' data, and errors are answered in words.
    options = uvicorn.Config(
        app, log_config=None, log_level="critical", ws="none", timeout_graceful_shutdown=3
    )
    with _listen(host, port) as listener:
        server = uvicorn.Server(options)
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        address = _address(*listener.getsockname()[:2])
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join(5)


def _token(host: str) -> str | None:
    token = os.environ.get(TOKEN)
    if not token and is_loopback(host):
        return None
    if not token or len(token) < _SHORTEST_TOKEN:
        need = "The token is too short" if token else f"To listen on {host}, the app needs a token"
        raise ConfigError(f"{need}. Set {TOKEN} to at least {_SHORTEST_TOKEN} random characters.")
    remember(token)
    return token


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for tried in [USUAL_PORT, 0] if port is None else [port]:
        try:
            return socket.create_server((host, tried), family=family)
        except (OSError, OverflowError, TypeError) as error:
            cause = os.strerror(code) if (code := getattr(error, "errno", 0) or 0) > 0 else error
    raise OutlierError(
        f"The review app cannot listen on {host}, port {port or USUAL_PORT}: {cause}."
    )


def _address(host: str, port: int) -> str:
    if ip_address(host).is_unspecified:
        host = socket.gethostname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
