"""How stages get called. Here they are plain calls; `outlier_flows` makes each a task."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from ..io.snapshot import Snapshot

P = TypeVar("P")
T = TypeVar("T")


class Runner:
    """Runs one dataset's stages in this process, and times them."""

    def __init__(self) -> None:
        self.timings: dict[str, float] = defaultdict(float)

    def stage(self, name: str, work: Callable[[], T]) -> T:
        started = time.perf_counter()
        try:
            return self.call(name, work)
        finally:
            self.timings[name] += time.perf_counter() - started

    def alongside(self, name: str, work: Callable[[], T]) -> Future[T]:
        """Starts a stage while the caller goes on."""
        pool = ThreadPoolExecutor(1)
        future = pool.submit(copy_context().run, self.stage, name, work)
        pool.shutdown(wait=False)
        return future

    def call(self, name: str, work: Callable[[], T]) -> T:
        return work()

    def part_count(self, snapshot: Snapshot) -> int:
        """Into how many parts the source should be split."""
        return 1

    def each(self, name: str, work: Callable[[P, "Runner"], T], parts: Sequence[P]) -> list[T]:
        """The work's result for every part. The work must pickle, to reach a cluster."""
        return [work(part, self) for part in parts]
