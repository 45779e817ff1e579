"""`outliers run`."""

import gc
from argparse import Namespace
from contextlib import nullcontext

from outlier_core.model.errors import ConfigError

from ..server import shared_server, start_early


def run(options: Namespace) -> int:
    start_early()
    try:
        return _run(options)
    finally:
        if shared_server.cache_info().currsize:
            shared_server().stop()


def _run(options: Namespace) -> int:
    from .check import checked_config

    try:
        config = checked_config(options)
    except ConfigError as error:
        from outlier_core.pipeline.refusals import refuse_config

        if not options.dry_run:
            refuse_config(options.config, options.output, options.only, error)
        raise
    config.select(options.only)

    from outlier_core.model.summary import Summary

    from ..connection import send_records
    from ..pipeline import RunFailed, run_config
    from ..progress import showing_progress
    from .output import conclude

    gc.freeze()  # the libraries are loaded, and the collector need never look at them
    path, output = str(options.config.absolute()), str(config.output) if options.output else None
    with nullcontext() if options.verbose else showing_progress():
        try:
            results = run_config(
                path, options.only, output, options.dry_run, options.cluster, options.full
            )
        except RunFailed as failure:
            results = failure.summaries
        send_records()
    return conclude([Summary(**result) for result in results], as_json=options.json)
