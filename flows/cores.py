"""Runs a config's small datasets side by side, in a process for each core."""

from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextvars import copy_context
from queue import SimpleQueue
from typing import TypeVar

from outlier_core.config.file import Config
from outlier_core.model.errors import OutlierError
from outlier_core.model.summary import Summary
from outlier_core.pipeline import workers
from outlier_core.pipeline.lifecycle import refuse
from outlier_core.pipeline.processes import new_process, stop, usable_cores
from outlier_core.pipeline.stage import progress

from . import placement, tasks

T = TypeVar("T")

_FEWEST_DATASETS = 8
"""Fewer are done before the processes have started."""
_MOST_PROCESSES = 16


def on_all_cores(work: Callable[[str], T], names: list[str], config: Config) -> list[T]:
    """The others run first, one by one, as each may need all the memory."""
    small = [name for name in names if workers.is_small(config, name)]
    count = (
        min(usable_cores(), _MOST_PROCESSES, len(small) // 4)
        if len(small) >= _FEWEST_DATASETS
        else 1
    )
    if count < 2:
        return list(map(work, names))
    results = {name: work(name) for name in names if name not in small}

    # A pool of one for each core, so that a process that dies takes only its own dataset along.
    idle: SimpleQueue[Executor] = SimpleQueue()
    for _ in range(count):
        idle.put(new_process())

    def run_on_worker(name: str, dry_run: bool) -> Summary:
        """Runs all of a dataset's stages."""
        pool = idle.get()
        try:
            progress.get()(name, "run_on_worker", len(results) / len(names))
            job: Future[Summary] = pool.submit(
                workers.run_named, config.path, config.output, name, dry_run
            )
            return job.result()
        except BrokenExecutor:
            pool = new_process()
            return refuse(
                config,
                name,
                OutlierError("Its process died. It may have run out of memory."),
                dry_run,
            )
        finally:
            idle.put(pool)

    task = tasks.stage_task(run_on_worker)
    token = placement.elsewhere.set(lambda _, name, dry_run: task(name, dry_run))
    # More threads than processes, so that none of those waits for Prefect.
    threads = ThreadPoolExecutor(2 * count + 2)
    try:
        futures = {name: threads.submit(copy_context().run, work, name) for name in small}
        for name, future in futures.items():
            results[name] = future.result()
    finally:
        threads.shutdown(cancel_futures=True)
        placement.elsewhere.reset(token)
        stop([idle.get() for _ in range(idle.qsize())])
    return [results[name] for name in names]
