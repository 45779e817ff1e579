"""How large a series' unexplained steps usually are, reading by reading.

Noise is one size for the group, times a factor for each circumstance that proves to matter:
the level, the phase of the cycle, the time since the last reading, and the stretch of time.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...arrays import Floats, Ints, Mask
from .. import grouped

KINDS = 12
"""Each circumstance sorts a group's rows into this many kinds."""
_CHUNK, _CHUNKS = 16, 4
"""A stretch of time is so many chunks of so many rows."""
_CLIP = 2.5
_MEAN_ROOT, _CLIPPED_MEAN = 0.822, 0.794
"""Of the sizes of standard normal values."""


def noise_of(
    misses: NDArray[Any], offsets: Ints, counted: Mask, least: Floats, circumstances: Iterable[Ints]
) -> Floats:
    """The standard deviation of each step. It is never under its group's `least`."""
    size, weight = np.abs(misses, dtype=float) * counted, counted.astype(float)
    group, floor = grouped.numbers(offsets), grouped.each(least, offsets)
    overall, _ = _typical(size, weight, group, _alone)
    noise = np.fmax(overall[0][group], floor)
    for kind in circumstances:
        noise *= _factors(size / noise, weight, group * KINDS + kind, _alone)
    # Empty chunks between groups keep their stretches apart.
    first_chunks = grouped.offsets_of(np.diff(offsets) // _CHUNK + _CHUNKS)[:-1]
    chunk = grouped.places(offsets) // _CHUNK + grouped.each(first_chunks, offsets)
    noise *= _factors(size / noise, weight, chunk, _before_and_after)
    return np.maximum(noise, floor)


Pooling = Callable[[Floats], Floats]


def _alone(sums: Floats) -> Floats:
    return sums[None]


def _before_and_after(sums: Floats) -> Floats:
    """Where noise sets in or dies down, the louder of the two sides is the one to go by."""
    padded = np.pad(sums, _CHUNKS - 1)
    pooled = np.sum([padded[by : by + len(sums) + _CHUNKS - 1] for by in range(_CHUNKS)], axis=0)
    return np.array([pooled[: len(sums)], pooled[_CHUNKS - 1 :]])


def _typical(size: Floats, weight: Floats, key: Ints, pool: Pooling) -> tuple[Floats, Floats]:
    """For each pool of keys, a standard deviation that spikes hardly move, and its count."""
    count = pool(np.bincount(key, weight))
    rough = (pool(np.bincount(key, np.sqrt(np.minimum(size, 100)))) / count / _MEAN_ROOT) ** 2
    ceiling = _CLIP * np.nan_to_num(rough).max(axis=0)
    return pool(np.bincount(key, np.minimum(size, ceiling[key]))) / count / _CLIPPED_MEAN, count


def _factors(size: Floats, weight: Floats, key: Ints, pool: Pooling) -> Floats:
    typical, count = _typical(size, weight, key, pool)
    effect = np.log(np.maximum(typical, 0.02))
    # An effect within what chance gives is dropped, and a clear one is kept nearly whole.
    chance = np.where(effect > 0, 2, 3) ** 2 / count
    effect = np.nan_to_num(effect * np.maximum(1 - chance / effect**2, 0))
    factors: Floats = np.exp(effect.max(axis=0))[key]
    return factors
