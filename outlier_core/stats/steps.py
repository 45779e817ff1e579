"""The steps from each reading to the next, and which of them to learn from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..model.arrays import Floats, Ints, Mask
from . import cycles, grouped
from .readings import Readings
from .scale import ROUNDING

Floats32 = NDArray[np.float32]


@dataclass(frozen=True)
class Steps:
    """A row's step leads to it from the row before."""

    offsets: Ints
    sizes: Floats32
    """Signed, in their group's `unit`. So scaled, single precision is ample, and twice as fast."""
    unit: Floats
    """Each group's median move."""
    resolution: Floats
    """Each group's smallest move, in its unit."""
    stride: Floats32
    """The time each step took, in its group's usual `interval`."""
    interval: Floats
    linked: Mask
    """False where there is no step: at a group's start, or where a batch follows its reference."""
    counted: Mask
    """The steps to learn from."""
    rests: Mask
    """Stillness that says nothing of noise, such as solar power's at night."""

    @classmethod
    def of(cls, readings: Readings) -> "Steps":
        values, offsets = readings.values, readings.offsets
        times = grouped.steps(readings.moments, offsets)
        interval = cycles.usual_intervals(times, offsets)
        linked = links(times, offsets)
        counted, sizes = linked & _learnt(readings), grouped.steps(values, offsets)
        moves = linked & (np.abs(sizes) > ROUNDING * np.abs(values))
        resolution, unit = np.nan_to_num(
            grouped.quantiles(np.abs(sizes), offsets, moves & counted, 0, 0.5), nan=1
        )
        # A coarse sensor, whose usual move is its resolution, is still without being at rest.
        rests = linked & ~moves & ~(np.roll(moves, 1) & np.roll(moves, -1))
        rests &= grouped.each(unit > 2.5 * resolution, offsets)
        sizes = to_float32(sizes * moves / grouped.each(unit, offsets))
        stride = to_float32(times * linked / grouped.each(interval, offsets))
        return cls(
            offsets,
            sizes,
            unit,
            resolution / unit,
            stride,
            interval,
            linked,
            counted & ~rests,
            rests,
        )


def to_float32(values: Floats) -> Floats32:
    return values.clip(-1e30, 1e30).astype(np.float32)


def links(times: Ints, offsets: Ints) -> Mask:
    """Which rows follow on from the one before, given the time between them."""
    linked = times >= 0
    linked[grouped.firsts(offsets)] = False
    return linked


def _learnt(readings: Readings) -> Mask:
    """A piece of a long group that lies past its reference's end has only itself to learn from."""
    if readings.learn is None:
        return np.ones(len(readings), bool)
    return readings.learn | grouped.each(readings.learnt_sizes() == 0, readings.offsets)
