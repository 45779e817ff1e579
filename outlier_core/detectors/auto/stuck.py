"""A sensor that freezes: a run of one value that the column's own habits cannot explain."""

import numpy as np

from ...arrays import Floats, Ints, Mask
from .. import grouped
from ..base import Band, Explanation, Readings
from ..flatline import explain_runs, runs
from ..scoring import Fit, unknown_band
from .parts import LOWEST_CUTOFF, mask_of, overlay

_LONGEST_BY_CHANCE = 5
_CHANCE = 1e-9
_NEARBY = 12
_HABIT = 3
"""A value at which a column rests so many times is a setting, a floor or a ceiling."""


def add_stuck(
    fit: Fit, readings: Readings, column_extremes: tuple[Floats, Floats], moving: Mask
) -> Fit:
    """Looks in the groups that are `moving`. A run's first reading is taken to be real."""
    values, offsets = readings.values, readings.offsets
    starts, sizes = runs(values, offsets)
    group = readings.group_of(starts)
    inside = (values[starts] > column_extremes[0][group]) & (
        values[starts] < column_extremes[1][group]
    )
    starts, sizes, group = (part[inside & moving[group]] for part in (starts, sizes, group))
    if not (sizes > LOWEST_CUTOFF * _LONGEST_BY_CHANCE).any():
        return fit

    score = sizes / _longest_runs(sizes, np.searchsorted(starts, offsets), np.diff(offsets))[group]
    long = score > LOWEST_CUTOFF
    long[long] = _moves_nearby(readings, starts[long], sizes[long])
    long[long] = _rests(values[starts], sizes, group, long) < _HABIT
    starts, sizes, score = starts[long], sizes[long], score[long]
    rows, score = grouped.ranges(starts + 1, sizes - 1), np.repeat(score, sizes - 1)
    fit.score[rows] = score

    def explain(at: Ints, shown: Floats, band: Band) -> Explanation:
        return explain_runs(shown, sizes[np.searchsorted(starts, at) - 1])

    return overlay(fit, mask_of(rows, len(values)), unknown_band(readings), explain)


def _longest_runs(sizes: Ints, offsets: Ints, rows: Ints) -> Floats:
    """The longest run that each group's other runs make believable."""
    count = np.diff(offsets)
    ordered = grouped.sort(sizes.astype(float), offsets)
    moves = rows - grouped.reduce(np.add, sizes - 1, offsets, 0)
    # The longest few runs may be the faults themselves.
    spared = np.maximum(3, moves // 100)
    long = grouped.quantile(ordered, offsets, 1.0, np.maximum(count - spared, 0))
    by_chance = 1 + np.log(_CHANCE) / np.log((count + 1) / (moves + 2))
    return np.fmax(np.maximum(by_chance, _LONGEST_BY_CHANCE), 4 * long)


def _moves_nearby(readings: Readings, starts: Ints, sizes: Ints) -> Mask:
    """Whether the readings around each run go up and down, unlike a total's or a calm spell's."""
    group, reach = readings.group_of(starts), np.arange(_NEARBY + 1)
    first, last = readings.offsets[group, None], readings.offsets[group + 1, None] - 1
    sides = np.array([starts[:, None] - reach[::-1], (starts + sizes - 1)[:, None] + reach]).clip(
        first, last
    )
    steps, real = np.diff(readings.values[sides]), (np.diff(sides) > 0).sum(axis=(0, 2))
    moves: Mask = (steps != 0).sum(axis=(0, 2)) > real / 2
    falls = grouped.counts(
        readings.values[1:] < readings.values[:-1], np.maximum(readings.offsets - 1, 0)
    )
    return moves & (falls > 0.02 * np.diff(readings.offsets) + 1)[group]


def _rests(values: Floats, sizes: Ints, group: Ints, asked: Mask) -> Ints:
    """How many notable runs of its group have each `asked` run's value."""
    notable = asked | (sizes >= _LONGEST_BY_CHANCE)
    _, same, count = np.unique(
        group[notable] + 1j * values[notable], return_inverse=True, return_counts=True
    )
    return count[same][asked[notable]]
