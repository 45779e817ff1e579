"""Arithmetic on the circle, for directions and longitudes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..config.dataset import Dataset
from ..model.arrays import Floats, Ints
from .circular import nearest_turn


@dataclass(frozen=True)
class Circle:
    """A column's full turn, and where its numbering starts: at 0 or at minus half a turn."""

    period: float
    start: float

    @classmethod
    def of(cls, name: str, values: Floats, dataset: Dataset) -> Self | None:
        """The column's circle, numbered as most of its values are. None for a plain column."""
        is_longitude = any(pair.lon == name for pair in dataset.geo)
        period = 360.0 if is_longitude else dataset.circular.get(name)
        if period is None:
            return None
        lead = np.count_nonzero(values < 0) - np.count_nonzero(values > period / 2)
        return cls(period, -period / 2 if lead > 0 or (lead == 0 and is_longitude) else 0.0)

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
