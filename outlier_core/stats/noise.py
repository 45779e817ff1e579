"""The scale of a series: how large its residual steps usually are, reading by reading.

It is one size for the group, times a factor for each circumstance: the stretch of time, the hour,
the phase of the cycle, the level, and the time since the last reading.
"""

import numpy as np

from ..model.arrays import Floats, Ints
from . import grouped
from .steps import Floats32, Steps

_BLOCK = 32
"""The rows that a stretch of time is measured in."""
_CLASSES = 12
"""Any other circumstance sorts a group's rows into so many classes."""
_MEAN_ROOT, _ROOT_VARIANCE = 0.64, 0.4
"""Of the smaller of two successive standard normal steps: its root's mean and relative variance."""
_LARGEST_ROOT = 4
"""A larger one counts as this, so that spikes do not pass for noise."""


def reading_scales(residuals: Floats32, steps: Steps, level: Floats32, *phases: Floats) -> Floats32:
    """The standard deviation of the steps beside each reading. A phase runs from 0 to 1."""
    offsets, group = steps.offsets, grouped.numbers(steps.offsets)
    # The smaller of a reading's two steps, so that a lasting jump does not pass for noise.
    roots = np.sqrt(np.abs(residuals))
    roots = np.minimum(roots, np.roll(roots, -1))
    counted = steps.counted & np.roll(steps.counted, -1)
    [median] = grouped.quantiles(roots, offsets, counted, 0.5)
    floor = np.sqrt(steps.resolution / 2)
    root = grouped.each(np.fmax(median / _MEAN_ROOT, floor).astype(np.float32), offsets)

    def sums(key: Ints, count: int) -> Floats:
        ratios = np.minimum(roots / root, _LARGEST_ROOT) * counted
        return np.array([np.bincount(key, it, count) for it in (ratios, counted)])

    blocks = grouped.offsets_of(np.diff(offsets) // _BLOCK + 3)  # an empty one at either end
    block = grouped.places(offsets) // _BLOCK + blocks[group] + 1
    own = sums(block, blocks[-1])
    with_next = _factors(own + np.roll(own, -1, axis=1), blocks)
    # Where noise sets in or dies down, a row goes by the louder side.
    root = root * np.maximum(with_next, np.roll(with_next, 1))[block]

    classes = np.arange(len(offsets)) * _CLASSES
    pause = np.clip(2 * np.log2(steps.stride.clip(0.1)) + _CLASSES / 2 + 0.5, 0, _CLASSES - 1)
    for kind in (*(phase * _CLASSES for phase in phases), _ranks(level, steps), pause):
        key = group * _CLASSES + kind.astype(np.int8)
        root *= _factors(sums(key, classes[-1]), classes)[key]
    return np.maximum(root, grouped.each(floor.astype(np.float32), offsets)) ** 2


def _ranks(level: Floats32, steps: Steps) -> Ints:
    rank, shares = np.zeros(len(level), np.int8), np.arange(1, _CLASSES) / _CLASSES
    for edge in grouped.quantiles(level, steps.offsets, steps.counted, *shares):
        rank += level > grouped.each(edge.astype(np.float32), steps.offsets)
    return rank.astype(np.int64)


def _factors(sums: Floats, offsets: Ints) -> Floats32:
    """Each class's mean, drawn toward its group's as far as chance explains how they differ.

    This is James-Stein shrinkage.
    """

    def by_group(values: Floats) -> Floats:
        return grouped.each(grouped.reduce(np.add, values, offsets), offsets)

    total, count = sums
    overall = by_group(total) / by_group(count)
    logs = np.nan_to_num(np.log(total / count / overall), neginf=0)
    unexplained = by_group(count * logs**2 - _ROOT_VARIANCE * (count > 0)) / by_group(count)
    trust = unexplained.clip(0) / (unexplained.clip(0) + _ROOT_VARIANCE / count)
    factors: Floats = np.nan_to_num(overall / _MEAN_ROOT * np.exp(trust * logs), nan=1)
    return factors.astype(np.float32)
