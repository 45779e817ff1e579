"""Runs on Dask. A dataset goes to one worker, or, if it is grouped Parquet, to all of them."""

import logging
import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from contextvars import copy_context
from functools import partial
from typing import Any, Self, TypeVar

from outlier_core.config.file import Config
from outlier_core.model import secrets
from outlier_core.model.errors import ConfigError, OutlierError
from outlier_core.model.summary import Summary
from outlier_core.pipeline.partitions import can_split
from outlier_core.pipeline.run import run_dataset
from outlier_core.pipeline.runner import Refusing, Runner

from .progress import progress_of
from .tasks import Sealed, TaskRunner, stage_task

try:
    from distributed import KilledWorker
    from prefect_dask.task_runners import DaskTaskRunner
except ImportError:
    raise ConfigError(
        "--cluster needs Dask. Install it: pip install 'outlier-core[dask]'"
    ) from None

P = TypeVar("P")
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
        with ThreadPoolExecutor(self.threads) as pool:
            futures = [pool.submit(copy_context().run, work, name) for name in names]
            return [future.result() for future in futures]

    def run(self, config: Config, name: str, dry_run: bool) -> Summary:
        if can_split(config.datasets[name]):
            return run_dataset(config, name, _Splitting(self, name), dry_run=dry_run)
        progress_of(name)("running on a worker")
        whole = partial(run_dataset, config, name, dry_run=dry_run)
        try:
            return self.gather(self.submit("run", whole))  # type: ignore[no-any-return]
        except OutlierError as error:
            return run_dataset(config, name, Refusing(error), dry_run=dry_run)

    def submit(self, name: str, work: Callable[[], Any]) -> Any:
        sealed = Sealed(partial(_on_worker, secrets.remembered(), work))
        return self.dask.submit(stage_task(name), {"work": sealed})

    def gather(self, future: Any) -> Any:
        try:
            return future.result().content
        except KilledWorker:
            message = "Workers kept dying on this dataset. Its largest group may not fit in memory."
            raise OutlierError(message) from None


def _on_worker(known: dict[str, str], work: Callable[[], T]) -> T:
    for secret, stand_in in known.items():
        secrets.remember(secret, stand_in)
    return work()


class _Splitting(TaskRunner):
    """Coordinates here, and sends the partitions to the workers."""

    splits = True

    def __init__(self, cluster: Cluster, dataset: str) -> None:
        super().__init__(progress_of(dataset))
        self.cluster = cluster

    def part_count(self, rows: int, columns: int) -> int:
        needed = rows * (_BYTES_A_ROW + _BYTES_A_VALUE * columns) / self.cluster.bytes_a_thread
        return self.cluster.threads * max(1, math.ceil(needed / self.cluster.threads))

    def each(self, name: str, work: Callable[[P, Runner], T], parts: Sequence[P]) -> list[T]:
        futures = [self.cluster.submit(name, partial(work, part, Runner())) for part in parts]
        for done, future in enumerate(futures):  # all must end before a failure is tidied away
            self.progress(name, done / len(futures))
            future.wait()
        return [self.cluster.gather(future) for future in futures]
