"""Large inputs are worked through in batches that fit the cache, on all cores."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from ..model.arrays import Floats, Ints

ROWS = 1 << 17
_MOST_THREADS = 8

Batch = TypeVar("Batch")
Result = TypeVar("Result")


def in_threads(work: Callable[[Batch], Result], batches: Iterable[Batch]) -> list[Result]:
    # A new thread does not inherit NumPy's silence about the NaNs of untested groups.
    quietly = np.errstate(all="ignore")(work)
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        return list(pool.map(quietly, batches))


def one_behind(work: Callable[[Batch], object], batches: Iterable[Batch]) -> None:
    """Works on each batch, in order, while the next one is being made."""
    with ThreadPoolExecutor(1) as pool:
        running = None
        for batch in batches:
            if running:
                running.result()
            running = pool.submit(work, batch)
        if running:
            running.result()


def by_rows(work: Callable[[slice], Floats], size: int) -> Floats:
    """A result for each row, from a formula whose temporaries would be slow at full size."""
    first = work(slice(0, min(ROWS, size)))
    if size <= ROWS:
        return first
    result = np.empty((size, *first.shape[1:]))
    result[:ROWS] = first

    def fill(part: slice) -> None:
        result[part] = work(part)

    in_threads(fill, slices(size)[1:])
    return result


def offsets_in(part: slice, offsets: Ints) -> Ints:
    """The groups' offsets within some rows."""
    return offsets.clip(part.start, part.stop) - part.start


def slices(size: int) -> list[slice]:
    """They cover so many rows: at least one slice, even if there are none."""
    return [slice(start, min(start + ROWS, size)) for start in range(0, size or 1, ROWS)]
