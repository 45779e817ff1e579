"""The flows: one for a config, and a subflow for each of its datasets.

Prefect stores flow parameters in clear, so they are only ever paths and names.
"""

from contextlib import ExitStack, nullcontext, suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from httpx import HTTPError
from prefect import Flow, flow
from prefect.context import FlowRunContext

from outlier_core.config.file import Config, load_config
from outlier_core.model.errors import ConfigError, OutlierError
from outlier_core.model.summary import Summary
from outlier_core.pipeline.examine import Examined
from outlier_core.pipeline.index import write_index
from outlier_core.pipeline.lifecycle import RunFailed, running
from outlier_core.pipeline.opening import Opened
from outlier_core.pipeline.refusals import refuse_all, refuse_config
from outlier_core.store.runs import RunStore
from outlier_core.store.sequel import forget_sequel

from . import placement, tasks
from .artifact import create_artifact
from .connection import check_reachable, connected
from .cores import on_all_cores

__all__ = ["RunFailed", "run_config"]


def run_stages(config: Config, name: str, dry_run: bool) -> Summary:
    """The pipeline."""
    with running(config, name, dry_run=dry_run) as run:
        examined = _examine(tasks.open_source(run))
        figures = tasks.draw.submit(examined)
        try:
            judged = tasks.judge(examined, tasks.validate(examined))
        finally:
            figures.wait()
        return tasks.publish(tasks.report(judged, figures.result()))


def _examine(opened: Opened) -> Examined:
    """The table is freed when this returns."""
    loaded = tasks.load(opened)
    if opened.plan.resamples_first:
        loaded = tasks.resample(loaded)
    return tasks.profile(tasks.clean(tasks.detect(loaded)))


@flow(name="outliers-dataset", flow_run_name="{dataset}", persist_result=False)
def run_one(config: str, dataset: str, output: str | None, dry_run: bool) -> dict[str, Any]:
    """Checks, cleans and publishes one dataset."""
    execute = placement.elsewhere.get() or run_stages
    try:
        summary = execute(load_config(config, output), dataset, dry_run)
    except RunFailed as failure:
        summary = Summary(**failure.summaries[0])
    with suppress(Exception):  # the run is stored, and Prefect's copy is a courtesy
        create_artifact(summary, load_config(config, output).report_url)
    if summary.exit_code:
        raise RunFailed([summary.model_dump(mode="json")])
    return summary.model_dump(mode="json")


class _SelfHosted(Flow[..., list[dict[str, Any]]]):
    """A flow that brings its own server if it needs one, and records the loss of any."""

    def __call__(  # type: ignore[override]
        self,
        config: str | Path,
        only: Any = None,
        output: Any = None,
        dry_run: bool = False,
        *args: Any,
        **kwargs: Any,
    ) -> Any:
        started = datetime.now(UTC)
        try:
            with nullcontext() if FlowRunContext.get() else connected():
                check_reachable()
                return super().__call__(config, only, output, dry_run, *args, **kwargs)
        except (RunFailed, ConfigError):
            raise
        except (HTTPError, OutlierError) as error:
            lost = OutlierError(f"The Prefect server stopped answering during the run ({error}).")
            cause = error if isinstance(error, OutlierError) else lost
        loaded = load_config(config, output)
        summaries = refuse_all(loaded, loaded.select(only), cause, dry_run, since=started)
        if not any(summary.exit_code for summary in summaries):
            raise OutlierError(f"{cause} Every dataset had finished by then.")
        raise RunFailed([summary.model_dump(mode="json") for summary in summaries])


@partial(_SelfHosted, name="outliers", persist_result=False)
def run_config(
    config: str | Path,
    only: list[str] | str | None = None,
    output: str | Path | None = None,
    dry_run: bool = False,
    cluster: str | None = None,
    full: bool = False,
) -> list[dict[str, Any]]:
    """Runs a config's datasets, as `outliers run` does.

    Parameters
    ----------
    config : path
    only : str or list of str
        The datasets to run. Default: all.
    output : path
        In place of the config's output folder.
    dry_run : bool
        Report, but publish, alert and record nothing.
    cluster : str
        "local", or the address of a Dask scheduler.
    full : bool
        Read and write all of an incremental dataset.

    Returns each dataset's summary. Tries them all, then raises `RunFailed` if any did not pass.
    """
    try:
        loaded = load_config(config, output)
    except ConfigError as error:
        if not dry_run:
            refuse_config(Path(config), output, [only] if isinstance(only, str) else only, error)
        raise

    def attempt(name: str) -> dict[str, Any]:
        if full and not dry_run:
            forget_sequel(RunStore(loaded.output / name))
        try:
            return run_one(str(config), name, str(output) if output else None, dry_run)
        except RunFailed as failure:
            return failure.summaries[0]

    names = loaded.select(only)
    with ExitStack() as afterwards:
        if not dry_run:
            afterwards.callback(write_index, loaded.output, loaded)
        if cluster:
            from .cluster import Cluster

            summaries = afterwards.enter_context(Cluster(cluster)).side_by_side(attempt, names)
        else:
            summaries = on_all_cores(attempt, names, loaded)
    if any(summary["exit_code"] for summary in summaries):
        raise RunFailed(summaries)
    return summaries
