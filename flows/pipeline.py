"""The flows: one for a config, and a subflow for each of its datasets.

Prefect stores flow parameters in clear, so they are only ever paths and names.
"""

from contextlib import ExitStack, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any

from prefect import Flow, flow
from prefect.context import FlowRunContext

from outlier_core.config.file import load_config
from outlier_core.model.errors import OutlierError
from outlier_core.model.summary import Summary
from outlier_core.pipeline.index import write_index
from outlier_core.report.verdict import verdict

from . import tasks  # as a module: Dask pickles a flow's globals, and a ContextVar refuses
from .artifact import create_artifact
from .connection import connected


class RunFailed(OutlierError):
    """Some dataset did not pass. `summaries` has every dataset that was tried."""

    def __init__(self, summaries: list[dict[str, Any]]) -> None:
        super().__init__(summaries)
        self.summaries = summaries
        self.exit_code = max(summary["exit_code"] for summary in summaries)

    def __str__(self) -> str:
        failed = (Summary(**summary) for summary in self.summaries if summary["exit_code"])
        return " ".join(map(verdict, failed))

    def __repr__(self) -> str:  # Prefect logs this, and summaries quote the data
        return f"RunFailed({str(self)!r})"


@flow(name="outliers-dataset", flow_run_name="{dataset}", persist_result=False)
def run_one(config: str, dataset: str, output: str | None, dry_run: bool) -> dict[str, Any]:
    """Checks, cleans and publishes one dataset."""
    summary = tasks.execute.get()(load_config(config, output), dataset, dry_run)
    with suppress(Exception):  # the run is stored, and Prefect's copy is a courtesy
        create_artifact(summary)
    if summary.exit_code:
        raise RunFailed([summary.model_dump(mode="json")])
    return summary.model_dump(mode="json")


class _SelfHosted(Flow[..., list[dict[str, Any]]]):
    """A flow that brings its own server when it is neither given one nor part of another flow."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        with nullcontext() if FlowRunContext.get() else connected():
            return super().__call__(*args, **kwargs)


@partial(_SelfHosted, name="outliers", persist_result=False)
def run_config(
    config: str | Path,
    only: list[str] | str | None = None,
    output: str | Path | None = None,
    dry_run: bool = False,
    cluster: str | None = None,
) -> list[dict[str, Any]]:
    """Returns each dataset's summary. Tries them all, then raises `RunFailed` if any failed."""
    loaded = load_config(config, output)

    def attempt(name: str) -> dict[str, Any]:
        try:
            return run_one(str(config), name, str(output) if output else None, dry_run)
        except RunFailed as failure:
            return failure.summaries[0]

    names = loaded.select(only)
    with ExitStack() as afterwards:
        if not dry_run:
            afterwards.callback(write_index, loaded.output)
        if cluster:
            from .cluster import Cluster

            workers = afterwards.enter_context(Cluster(cluster))
            afterwards.callback(tasks.execute.reset, tasks.execute.set(workers.run))
            summaries = workers.side_by_side(attempt, names)
        else:
            summaries = [attempt(name) for name in names]
    if any(summary["exit_code"] for summary in summaries):
        raise RunFailed(summaries)
    return summaries
