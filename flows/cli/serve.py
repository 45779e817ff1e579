"""`outliers serve`."""

import asyncio
import os
from argparse import Namespace
from contextlib import ExitStack

from filelock import FileLock, Timeout
from prefect.settings import PREFECT_API_URL, temporary_settings

from outlier_core.config.file import SERVED_AT
from outlier_core.model.errors import ConfigError, OutlierError
from outlier_core.model.secrets import redact

from ..connection import check_reachable, configured_url
from ..cron import check_cron_lines
from ..review.server import serving
from ..serve import Service, schedules_of
from ..server import EmbeddedServer
from .check import checked_config
from .output import say


def serve(options: Namespace) -> int:
    config = checked_config(options)
    check_cron_lines(config)
    if not schedules_of(config):
        example = 'schedule: {cron: "0 6 * * *"}'
        raise ConfigError(f"No dataset in {options.config} has a schedule. Add one: {example}")
    config.output.mkdir(parents=True, exist_ok=True)
    service = Service(options.config.resolve(), config.output if options.output else None, say)
    with ExitStack() as cleanup:
        try:
            cleanup.enter_context(FileLock(config.output / f".{service.tag}.lock", timeout=0))
        except Timeout:
            raise OutlierError(f"{options.config} is already being served.") from None
        server = None
        if not configured_url():
            server = EmbeddedServer(4200 if options.port is None else options.port)
            cleanup.callback(server.stop)
            server.wait_until_ready()
            cleanup.enter_context(temporary_settings({PREFECT_API_URL: server.url}))
        service.refusing(check_reachable)
        address = cleanup.enter_context(serving(config, options.host, options.review_port))
        os.environ.setdefault(SERVED_AT, address)  # for the runs, which are processes of their own
        say(f"Prefect: {redact(str(configured_url()).removesuffix('/api'))}")
        say(f"Reports: {config.output / 'index.html'}")
        say(f"Review: {address}/")
        asyncio.run(service.run(lambda: server is None or server.process.poll() is None))
    return 0
