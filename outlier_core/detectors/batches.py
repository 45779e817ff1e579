"""Large inputs are worked through in batches that fit the cache, on all cores."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

ROWS = 1 << 17
_MOST_THREADS = 8

Batch = TypeVar("Batch")
Result = TypeVar("Result")


def in_threads(work: Callable[[Batch], Result], batches: Iterable[Batch]) -> list[Result]:
    # A new thread does not inherit NumPy's silence about the NaNs of untested groups.
    quietly = np.errstate(all="ignore")(work)
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        return list(pool.map(quietly, batches))
