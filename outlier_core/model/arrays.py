"""Names for the NumPy arrays that stages hand to one another."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Texts = NDArray[np.object_]

NO_TIME = np.iinfo(np.int64).min
"""A missing time. Times are microseconds since 1970, so this is NaT in `datetime64[us]`."""

SECOND = 1_000_000
DAY = 86_400 * SECOND


def distinct(*parts: ArrayLike) -> NDArray[Any]:
    """Each value once, rising. `np.unique` hashes first, which is fifty times slower on rows."""
    values = np.sort(np.concatenate(parts))
    return values.compress(np.append(True, values[1:] != values[:-1])[: len(values)])


def mask_of(rows: Ints, size: int, start: int = 0) -> Mask:
    """Which of `size` rows from `start` are among `rows`, which rise."""
    first, stop = np.searchsorted(rows, [start, start + size])
    mask = np.zeros(size, bool)
    mask[rows[first:stop] - start] = True
    return mask
