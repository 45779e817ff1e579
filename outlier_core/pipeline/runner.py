"""How stages get called. Here they are plain calls; `outlier_flows` makes each a task."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import Protocol, TypeVar

P = TypeVar("P")
T = TypeVar("T")


class Progress(Protocol):
    def __call__(self, stage: str, share: float = 0.0) -> None: ...


def _unseen(stage: str, share: float = 0.0) -> None:
    pass


class Runner:
    """Runs one dataset's stages in this process, and times them."""

    splits = False
    """Whether a dataset's groups are checked apart, and written as a Parquet folder."""

    def __init__(self, progress: Progress = _unseen) -> None:
        self.progress = progress
        self.timings: dict[str, float] = defaultdict(float)

    def stage(self, name: str, work: Callable[[], T]) -> T:
        self.progress(name)
        return self.timed(name, lambda: self.call(name, work))

    def timed(self, name: str, work: Callable[[], T]) -> T:
        started = time.perf_counter()
        try:
            return work()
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

    def part_count(self, rows: int, columns: int) -> int:
        """Into how many parts a table of this size should be split."""
        return 1

    def each(self, name: str, work: Callable[[P, "Runner"], T], parts: Sequence[P]) -> list[T]:
        """The work's result for every part. The work must pickle, to reach a cluster."""
        return [work(part, self) for part in parts]


class Refusing(Runner):
    """Ends a run at once with an error from outside it, so that it is recorded and alerted."""

    def __init__(self, error: Exception) -> None:
        super().__init__()
        self.error = error

    def call(self, name: str, work: Callable[[], T]) -> T:
        raise self.error
