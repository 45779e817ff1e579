"""Runs on Dask. A dataset goes to one worker, or, if it is grouped Parquet, to all of them."""

import logging
import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from contextvars import copy_context
from datetime import UTC, datetime
from functools import partial
from typing import Any, Self, TypeVar

from prefect import Task

from outlier_core.config.file import Config
from outlier_core.model import secrets
from outlier_core.model.errors import ConfigError, OutlierError
from outlier_core.model.summary import Summary
from outlier_core.pipeline import partitions
from outlier_core.pipeline import validate as validation
from outlier_core.pipeline.lifecycle import refuse, running
from outlier_core.pipeline.partitions import can_split
from outlier_core.pipeline.run import run_dataset
from outlier_core.pipeline.stage import Run, progress

from . import placement, tasks

try:
    from distributed import KilledWorker
    from prefect_dask.task_runners import DaskTaskRunner
except ImportError:
    raise ConfigError("--cluster needs Dask. In the clone, run: pip install '.[dask]'") from None

T = TypeVar("T")

_IDLE_WORKER_BYTES = 400e6
_BYTES_A_ROW, _BYTES_A_VALUE = 150, 20
_WAIT_SECONDS = 60


class Cluster(ExitStack):
    def __init__(self, address: str) -> None:
        super().__init__()
        self.address = address

    def __enter__(self) -> Self:
        if self.address == "local":
            options = {
                "n_workers": os.cpu_count(),
                "threads_per_worker": 1,
                "host": "127.0.0.1",
                "dashboard_address": None,
                "silence_logs": logging.CRITICAL,
            }
            dask = DaskTaskRunner(cluster_kwargs=options)
        else:
            dask = DaskTaskRunner(address=self.address, client_kwargs={"timeout": 10})
        self.dask = self.enter_context(dask)
        try:
            self.dask.client.wait_for_workers(1, timeout=_WAIT_SECONDS)
        except (OSError, ValueError) as error:
            self.close()
            raise OutlierError(f"No Dask worker answers at {self.address}: {error}") from None
        workers = self.dask.client.scheduler_info(n_workers=-1)["workers"].values()
        self.threads: int = sum(worker["nthreads"] for worker in workers)
        self.bytes_a_thread: float = min(
            max((worker["memory_limit"] or 4e9) * 0.7 - _IDLE_WORKER_BYTES, 30e6)
            / worker["nthreads"]
            for worker in workers
        )
        return self

    def side_by_side(self, work: Callable[[str], T], names: list[str]) -> list[T]:
        self.callback(placement.elsewhere.reset, placement.elsewhere.set(self.run))
        with ThreadPoolExecutor(self.threads) as pool:
            futures = [pool.submit(copy_context().run, work, name) for name in names]
            return [future.result() for future in futures]

    def run(self, config: Config, name: str, dry_run: bool) -> Summary:
        if can_split(config.datasets[name]):
            return self._run_in_parts(config, name, dry_run)
        progress.get()(name, "run_on_worker", 0)
        try:
            return self._each(
                _run_on_worker, "run", [Run(config, name, datetime.now(UTC), dry_run)]
            )[0]
        except OutlierError as error:
            return refuse(config, name, error, dry_run)

    def _run_in_parts(self, config: Config, name: str, dry_run: bool) -> Summary:
        part_count = partial(_part_count, self.threads, self.bytes_a_thread)
        with running(config, name, dry_run=dry_run) as run:
            opened = tasks.open_source(run)
            [parts] = self._each(_split, "opened", [opened], part_count=part_count)
            examined = _merge(opened, self._each(_examine, "partition", parts))
            output = validation.output_of(examined)
            results = self._each(_validate_rows, "output", output.parts(part_count(output.rows, 0)))
            results += self._each(_validate_whole, "output", [output])
            judged = tasks.judge(examined, validation.combined(output, results))
            return tasks.publish(tasks.report(judged, tasks.draw(examined)))

    def _each(
        self, task: Task[..., T], parameter: str, values: Sequence[Any], **shared: Any
    ) -> list[T]:
        """The task's result for each value, from the workers."""
        futures = [self.dask.submit(task, {parameter: value, **shared}) for value in values]
        for done, future in enumerate(futures):  # all must end before a failure is tidied away
            progress.get()(
                getattr(values[0], "run", values[0]).name, task.name, done / len(futures)
            )
            future.wait()
        try:
            return [future.result() for future in futures]
        except KilledWorker:
            message = "Workers kept dying on this dataset. Its largest group may not fit in memory."
            raise OutlierError(message) from None


def _part_count(threads: int, bytes_a_thread: float, rows: int, columns: int) -> int:
    needed = rows * (_BYTES_A_ROW + _BYTES_A_VALUE * columns) / bytes_a_thread
    return threads * max(1, math.ceil(needed / threads))


def run_on_worker(run: Run) -> Summary:
    """Runs all of a dataset's stages."""
    for secret, stand_in in run.known_secrets.items():
        secrets.remember(secret, stand_in)
    return run_dataset(run.config, run.name, dry_run=run.dry_run)


_run_on_worker = tasks.stage_task(run_on_worker)
_split = tasks.stage_task(partitions.split)
_examine = tasks.stage_task(partitions.examine)
_merge = tasks.stage_task(partitions.merge)
_validate_rows = tasks.stage_task(validation.validate_rows)
_validate_whole = tasks.stage_task(validation.validate_whole)
