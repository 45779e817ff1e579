"""Robust straight lines, one for each group."""

import numpy as np

from ..model.arrays import Floats, Ints, Mask
from . import grouped

_MOST_ROWS = 50_000
"""Of a group. More would not move its line."""
_GOLDEN_RATIO = 0.6180339887498949


def fit_lines(x: Floats, y: Floats, offsets: Ints, among: Mask) -> tuple[Floats, Floats, Floats]:
    """Slope, intercept and correlation of the rows `among`, less the quarter that fits worst."""
    rows, offsets = _sample(np.flatnonzero(among), offsets)
    x, y = x[rows], y[rows]

    def least_squares(weight: Floats) -> tuple[Floats, Floats, Floats]:
        def mean(values: Floats) -> Floats:
            return grouped.reduce(np.add, values * weight, offsets) / total

        total = grouped.reduce(np.add, weight, offsets)
        centre_x, centre_y = mean(x), mean(y)
        dx, dy = x - grouped.each(centre_x, offsets), y - grouped.each(centre_y, offsets)
        both, across, up = mean(dx * dy), mean(dx * dx), mean(dy * dy)
        return both / across, centre_y - both / across * centre_x, both / np.sqrt(across * up)

    # It starts from the rows that are ordinary in both, as far ones would tilt the line.
    inside = np.ones(len(x), bool)
    for values in (x, y):
        low, high = grouped.quantiles(values, offsets, None, 0.25, 0.75)
        inside &= np.abs(values - grouped.each((low + high) / 2, offsets)) <= grouped.each(
            2 * (high - low), offsets
        )
    slope, intercept, correlation = least_squares(inside * 1.0)
    for _ in range(2):
        sizes = np.abs(y - grouped.each(slope, offsets) * x - grouped.each(intercept, offsets))
        [most] = grouped.quantiles(sizes, offsets, None, 0.75)
        slope, intercept, _ = least_squares((inside & (sizes <= grouped.each(most, offsets))) * 1.0)
    return slope, intercept, correlation


def _sample(rows: Ints, offsets: Ints) -> tuple[Ints, Ints]:
    """All of a group's rows, or else some from all over it, in step with no cycle."""
    starts = np.searchsorted(rows, offsets)
    sizes = np.diff(starts)
    if sizes.max(initial=0) <= _MOST_ROWS:
        return rows, starts
    offsets = grouped.offsets_of(np.minimum(sizes, _MOST_ROWS))
    places, stride = grouped.places(offsets), np.maximum(sizes / _MOST_ROWS, 1)
    places = ((places + places * _GOLDEN_RATIO % 1) * grouped.each(stride, offsets)).astype(
        np.int64
    )
    return rows[grouped.each(starts[:-1], offsets) + places], offsets
