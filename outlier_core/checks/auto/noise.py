"""How large a series' unexplained steps usually are, reading by reading.

Noise is one size for the group, times a factor for each circumstance that proves to matter:
the level, the stretch of time, the phase of the cycle, and the time since the last reading.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ...model.arrays import Floats, Ints
from ...stats import grouped
from .steps import Singles, Steps

_KINDS = 12
"""A circumstance sorts a group's rows into this many kinds."""
_CHUNK, _CHUNKS = 16, 4
"""A stretch of time is so many chunks of so many rows."""
_QUIETEST = 0.02
_CLIP = 2.5
_MEAN_ROOT, _CLIPPED_MEAN = 0.822, 0.794
"""Of the sizes of standard normal values."""
_SWITCH = 8
"""A step of so many deviations is a switch of level and no noise, though it keeps to one hour."""

Pooling = Callable[[Floats], Floats]
"""From sums by key to one or more lines of sums over each key's pool."""


def noise_of(misses: Singles, steps: Steps, level: Singles, phase: Floats) -> Floats:
    """The standard deviation of the steps into and out of each reading."""
    offsets, group = steps.offsets, grouped.numbers(steps.offsets)
    # Beside a rest, the only steps are the first after it, and spikes.
    weight = (steps.counted & ~np.roll(steps.rests, 1) & ~np.roll(steps.rests, -1)).astype(float)
    size, floor = np.abs(misses) * weight, 0.6 * steps.notch
    overall = np.fmax(_typical(size, weight, group, len(floor))[0][0], floor)
    noise, floor = grouped.each(overall, offsets), np.maximum(floor, _QUIETEST * overall)

    edges = grouped.quantiles(level, offsets, weight > 0, 0.02, *np.arange(1, _KINDS) / _KINDS)
    rank = np.zeros(len(level), np.int8)
    for edge in edges[1:]:
        rank += level > grouped.each(edge.astype(np.float32), offsets)
    noise = noise * _growth(size / noise, weight, level, rank, edges, offsets)
    noise *= _stretches(size / noise, weight, offsets)
    pause = np.clip(2 * np.log2(steps.stride.clip(0.1)) + 6.5, 0, _KINDS - 1)
    for kind in (rank, phase * _KINDS, pause):
        key, calm = group * _KINDS + kind.astype(np.int8), weight * (size < _SWITCH * noise)
        noise *= _factors(*_typical(size * calm / noise, calm, key, len(floor) * _KINDS))[0][key]

    into = np.maximum(noise, grouped.each(floor, offsets)) ** 2
    return np.sqrt((into + np.where(np.roll(steps.linked, -1), np.roll(into, -1), into)) / 2)


def _growth(
    size: Floats,
    weight: Floats,
    level: Singles,
    rank: NDArray[np.int8],
    edges: list[Floats],
    offsets: Ints,
) -> Floats:
    """Noise often grows as a power of the level: its root for counts, all of it for sales."""
    least, low, middle, high = (edges[_KINDS * sixths // 6] for sixths in (0, 1, 3, 5))
    key = grouped.numbers(offsets) * 3 + rank // (_KINDS // 3)
    thirds = _factors(*_typical(size, weight, key, 3 * len(low)))[0]
    power = np.nan_to_num(np.log(thirds[2::3] / thirds[::3]) / np.log(high / low)).clip(0, 1)
    ratio = np.maximum(level, grouped.each(least, offsets)) / grouped.each(middle, offsets)
    return ratio ** grouped.each(power * (least > 0), offsets)


def _stretches(size: Floats, weight: Floats, offsets: Ints) -> Floats:
    """Where noise sets in or dies down, a row goes by the louder side, unless plainly quiet."""
    # Empty chunks between groups keep their stretches apart.
    chunks = grouped.offsets_of(np.diff(offsets) // _CHUNK + _CHUNKS + 1)
    chunk = grouped.places(offsets) // _CHUNK + grouped.each(chunks[:-1], offsets)
    quiet, loud = np.sort(
        _factors(*_typical(size, weight, chunk, chunks[-1], _before_and_after)), axis=0
    )
    own = np.pad(np.nan_to_num(_typical(size, weight, chunk, chunks[-1])[0][0]), 1)
    nearest = np.maximum(np.maximum(own[:-2], own[2:]), own[1:-1])
    return np.where((loud > 2 * quiet) & (nearest < 1.7 * quiet), quiet, loud)[chunk]


def _before_and_after(sums: Floats) -> Floats:
    padded = np.pad(sums, _CHUNKS - 1)
    pooled = np.sum([padded[by : by + len(sums) + _CHUNKS - 1] for by in range(_CHUNKS)], axis=0)
    return np.array([pooled[: len(sums)], pooled[_CHUNKS - 1 :]])


def _typical(
    size: Floats, weight: Floats, key: Ints, keys: int, pool: Pooling = np.atleast_2d
) -> tuple[Floats, Floats]:
    """For each key's pools, a standard deviation that spikes hardly move, and a count."""

    def total(values: Floats) -> Floats:
        return pool(np.asarray(np.bincount(key, values, keys), float))

    count = total(weight)
    rough = (total(np.sqrt(np.minimum(size, 100))) / count / _MEAN_ROOT) ** 2
    ceiling = _CLIP * np.nan_to_num(rough).max(axis=0)
    return total(np.minimum(size, ceiling[key])) / count / _CLIPPED_MEAN, count


def _factors(typical: Floats, count: Floats) -> Floats:
    """An effect within what chance gives is dropped, and a clear one is kept nearly whole."""
    effect = np.log(np.maximum(typical, _QUIETEST))
    chance = np.where(effect > 0, 2, 3) ** 2 / count
    return np.exp(np.nan_to_num(effect * np.maximum(1 - chance / effect**2, 0)))
