"""`outliers run`."""

from argparse import Namespace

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

    config = checked_config(options)
    names = config.select(options.only)

    from httpx import TransportError

    from outlier_core.model.errors import OutlierError
    from outlier_core.model.summary import Summary
    from outlier_core.pipeline.run import refuse_all

    from .. import progress
    from ..connection import check_reachable, connected, send_records
    from ..pipeline import RunFailed, run_config
    from .output import conclude

    progress.shown.set(not options.verbose)
    output = str(config.output) if options.output else None
    try:
        with connected():
            check_reachable()
            try:
                path = str(options.config.absolute())
                results = run_config(path, options.only, output, options.dry_run, options.cluster)
            except RunFailed as failure:
                results = failure.summaries
            send_records()
    except TransportError as error:
        raise OutlierError(
            f"The Prefect server stopped answering during the run ({error}). "
            "`outliers history` shows which datasets finished."
        ) from None
    except OutlierError as error:
        if error.exit_code != OutlierError.exit_code:
            raise
        return conclude(refuse_all(config, names, error, options.dry_run), as_json=options.json)
    return conclude([Summary(**result) for result in results], as_json=options.json)
