"""Angles laid out on a line, where ordinary statistics hold, and put back on the circle."""

from dataclasses import replace

import numpy as np

from ..checks.base import Band, Readings
from ..model.arrays import Floats, Ints
from . import grouped

_GUIDE = 5
"""Readings on either side whose mean direction a series is unrolled along."""


def nearest_turn(angles: Floats, guide: Floats | float, period: float) -> Floats:
    """The same angles, each within half a turn of its guide."""
    return angles - period * np.round((angles - guide) / period)


def about_centre(readings: Readings) -> Readings:
    """Cuts each group's circle opposite its mean direction."""
    if (period := readings.period) is None:
        return readings
    values, offsets = grouped.select(readings.values, readings.offsets, readings.learn)
    radians = values * (2 * np.pi / period)
    east, north = (grouped.means(part(radians), offsets) for part in (np.sin, np.cos))
    centre = np.nan_to_num(np.arctan2(east, north)) * (period / (2 * np.pi))
    guide = grouped.each(nearest_turn(centre, _middles(readings, period), period), readings.offsets)
    return replace(readings, values=nearest_turn(readings.values, guide, period))


def along_series(readings: Readings) -> Readings:
    """Follows a series round and round. Its guide is a mean, so that no spike adds a turn."""
    if (period := readings.period) is None:
        return readings
    offsets, rows = readings.offsets, np.arange(len(readings))
    first, end = grouped.each(offsets[:-1], offsets), grouped.each(offsets[1:], offsets)
    arrows = np.exp(2j * np.pi / period * readings.values)
    nearby = sum(arrows[np.clip(rows + by, first, end - 1)] for by in range(-_GUIDE, _GUIDE + 1))
    guide = np.angle(nearby) / (2 * np.pi)
    turns = np.cumsum(np.round(np.diff(guide, prepend=0)))
    guide = (guide - (turns - turns[first])) * period
    return replace(readings, values=nearest_turn(readings.values, guide, period))


def wrap_band(band: Band, readings: Readings, rows: Ints) -> Band:
    """In the group's own convention. Bounds that take in the whole circle are no bounds."""
    if (period := readings.period) is None:
        return band
    parts = np.array(band)
    parts[1:, band.upper - band.lower >= period] = np.nan
    start = _middles(readings, period)[readings.group_of(rows)] - period / 2
    return Band(*(parts - period * np.floor((parts - start) / period + 1e-12)))


def _middles(readings: Readings, period: float) -> Floats:
    """Angles run from minus to plus half a turn in a group with negative ones, else from 0."""
    lowest = grouped.reduce(np.minimum, readings.values, readings.offsets)
    return np.where(lowest < 0, 0, period / 2)
