"""Arithmetic on the circle, for directions and longitudes."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..model.arrays import Floats, Ints
from . import grouped
from .readings import Band, Readings


@dataclass(frozen=True)
class Circle:
    """A column's full turn, and where its numbering starts: at 0 or at minus half a turn."""

    period: float
    start: float

    @classmethod
    def of(cls, values: Floats, period: float, *, signed: bool = False) -> Self:
        """Numbered as most of the values are. `signed` settles a tie, as for longitudes."""
        lead = np.count_nonzero(values < 0) - np.count_nonzero(values > period / 2)
        return cls(period, -period / 2 if lead > 0 or (lead == 0 and signed) else 0.0)

    def near(self, angles: Floats, centres: Floats) -> Floats:
        """The same angles, numbered within half a turn of their centres."""
        return nearest_turn(angles, centres, self.period)

    def wrap(self, angles: Floats) -> Floats:
        # The margin keeps rounding error from turning 0 into 360.
        turns = np.floor((angles - self.start) / self.period + 1e-12)
        return np.maximum(angles - self.period * turns, self.start)

    def means(self, angles: Floats, groups: Ints, count: int) -> Floats:
        """Each group's mean direction. NaN where its angles cancel out."""
        radians = angles * (2 * np.pi / self.period)
        east, north = (np.bincount(groups, part(radians), count) for part in (np.sin, np.cos))
        means = (np.arctan2(east, north) * (self.period / (2 * np.pi))).round(11)
        return np.where(np.hypot(east, north) > 1e-9, means, np.nan)


_GUIDE = 5
"""Readings on either side whose mean direction a series is unrolled along."""


def nearest_turn(angles: Floats, guide: Floats | float, period: float) -> Floats:
    """The same angles, each within half a turn of its guide."""
    return angles - period * np.round((angles - guide) / period)


def mean_directions(readings: Readings) -> Floats | None:
    """Of each group. None for a plain column."""
    if (period := readings.period) is None:
        return None
    values, offsets = grouped.select(readings.values, readings.offsets, readings.learn)
    radians = values * (2 * np.pi / period)
    east, north = (grouped.means(part(radians), offsets) for part in (np.sin, np.cos))
    centres = np.nan_to_num(np.arctan2(east, north)) * (period / (2 * np.pi))
    return nearest_turn(centres, _middles(readings, period), period)


def about(readings: Readings, centres: Floats | None) -> Readings:
    """Lays each group's angles on a line, cutting the circle opposite its centre."""
    if centres is None or readings.period is None:
        return readings
    guide = grouped.each(centres, readings.offsets)
    return replace(readings, values=nearest_turn(readings.values, guide, readings.period))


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
