"""The steps by which a series changes its level."""

from dataclasses import dataclass

import numpy as np

from ...model.arrays import Floats, Ints, Mask
from ...stats import grouped
from .flags import LOWEST_CUTOFF
from .series import Series
from .spikes import large_steps

_STEP_LIMITS = 1.5
"""One large step is likelier than a spike's two, so it needs so many times the limit."""


@dataclass(frozen=True)
class Jumps:
    """A jump may take several steps in a row."""

    first: Ints
    last: Ints
    group: Ints
    size: Floats
    limit: Floats
    is_sharp: Mask
    """Whether it has no build-up, as the flank of a flood has."""

    @classmethod
    def of(cls, series: Series, spiky: Ints) -> "Jumps":
        readings = series.readings
        rows = large_steps(series, LOWEST_CUTOFF * _STEP_LIMITS)
        rows = rows[~np.isin(rows, spiky) & ~np.isin(rows - 1, spiky)]
        rows = rows[np.abs(series.lasting_steps(rows)) > np.abs(series.residuals(rows)) / 2]
        steps = series.residuals(rows)
        turns = np.diff(np.sign(steps), prepend=0) != 0
        edges = np.append(np.flatnonzero(turns | (np.diff(rows, prepend=-2) > 1)), len(rows))
        first, last = rows[edges[:-1]], rows[edges[1:] - 1]
        limit = _STEP_LIMITS * np.minimum(series.limit[first - 1], series.limit[last])
        size = grouped.reduce(np.add, steps, edges)
        beside = series.residuals(np.array([first - 1, (last + 1) % len(readings)]))
        climb = np.abs(size) + (beside * np.sign(size)).clip(0).sum(axis=0)
        is_sharp = grouped.reduce(np.maximum, np.abs(steps), edges) > 0.6 * climb
        return cls(first, last, readings.group_of(first), size, limit, is_sharp)

    def like(self, heights: Floats, groups: Ints, weights: Floats) -> Floats:
        """The weight of a group's jumps that are like each height. Smaller ones count in part."""
        starts, ends = (np.searchsorted(self.group, groups, side) for side in ("left", "right"))
        return np.array(
            [
                np.minimum(np.abs(self.size[start:end] / height), 1) ** 2 @ weights[start:end]
                for start, end, height in zip(starts, ends, heights, strict=True)
            ]
        )
