"""A sensor that freezes: a run of one value that the column's own habits cannot explain."""

import numpy as np

from ...model.arrays import Floats, Ints, Mask, mask_of
from ...stats import grouped
from ...stats.readings import Band, Readings
from ..base import Explanation
from ..scoring import Fit, unknown_band
from ..series.flatline import explain_runs, runs
from .column import Column
from .parts import LOWEST_CUTOFF, overlay

_LONGEST_BY_CHANCE = 5
_CHANCE = 1e-9
_NEARBY = 12
HABIT = 3
"""A value at which a column rests so many times is a setting, a floor or a ceiling."""
_LEAP = 8
"""So many times the usual step nearby."""


def add_stuck(fit: Fit, column: Column, is_series: Mask) -> Fit:
    readings = column.readings
    values, offsets = readings.values, readings.offsets
    starts, sizes = runs(values, offsets)
    if not (sizes > LOWEST_CUTOFF * _LONGEST_BY_CHANCE).any():
        return fit
    group, (lowest, highest) = readings.group_of(starts), column.extremes
    inside = (values[starts] > lowest[group]) & (values[starts] < highest[group])
    longest = _longest_runs(
        sizes[inside], np.searchsorted(starts[inside], offsets), np.diff(offsets)
    )
    score = sizes / longest[group]
    long = score > LOWEST_CUTOFF
    long[long] = _rests(values[starts], sizes, group, long) < HABIT
    starts, sizes, group = starts[long], sizes[long], group[long]
    score, inside = score[long], inside[long]

    moves, leaps, is_even = _surroundings(readings, starts, sizes)
    # At the end of its range a sensor saturates, unless it leapt there.
    stuck = moves & (is_series[group] | is_even) & (inside | leaps)
    stuck &= ~_are_totals(readings)[group]
    starts, sizes, score, leaps = starts[stuck], sizes[stuck], score[stuck], leaps[stuck]
    # Without a leap, a run's first reading is the last real one.
    rows = grouped.ranges(starts + ~leaps, sizes - ~leaps)
    fit.score[rows] = np.fmax(np.abs(fit.score[rows]), np.repeat(score, sizes - ~leaps))

    def explain(at: Ints, shown: Floats, band: Band) -> Explanation:
        return explain_runs(shown, sizes[np.searchsorted(starts, at, "right") - 1])

    return overlay(fit, mask_of(rows, len(values)), unknown_band(readings), explain)


def _longest_runs(sizes: Ints, offsets: Ints, rows: Ints) -> Floats:
    """The longest run that each group's other runs make believable."""
    count = np.diff(offsets)
    ordered = grouped.sort(sizes.astype(float), offsets)
    moves = rows - grouped.reduce(np.add, sizes - 1, offsets, 0)
    # The longest few runs may be the faults themselves.
    spared = np.maximum(3, moves // 100).astype(np.int64)
    long = grouped.quantile(ordered, offsets, 1.0, np.maximum(count - spared, 0))
    by_chance = 1 + np.log(_CHANCE) / np.log((count + 1) / (moves + 2))
    return np.fmax(np.maximum(by_chance, _LONGEST_BY_CHANCE), 4 * long)


def _rests(values: Floats, sizes: Ints, group: Ints, asked: Mask) -> Ints:
    """How many notable runs of its group have each `asked` run's value."""
    notable = asked | (sizes >= _LONGEST_BY_CHANCE)
    pairs = group[notable] + 1j * values[notable]
    _, same, count = np.unique(pairs, return_inverse=True, return_counts=True)
    return count[same][asked[notable]]


def _surroundings(readings: Readings, starts: Ints, sizes: Ints) -> tuple[Mask, Mask, Mask]:
    """Whether the readings around each run move, leap into it, and come at even times."""
    group, reach = readings.group_of(starts), np.arange(_NEARBY + 1)
    sides = np.stack([starts[:, None] - reach, (starts + sizes - 1)[:, None] + reach], axis=1)
    sides = sides.clip(
        readings.offsets[group, None, None], readings.offsets[group + 1, None, None] - 1
    )
    real, steps, times = (
        np.abs(np.diff(part)).reshape(-1, 2 * _NEARBY)
        for part in (sides, readings.values[sides], readings.moments[sides])
    )
    count = real.sum(axis=1)
    moves = (steps > 0).sum(axis=1) > count / 2
    leaps = (_LEAP * steps < steps[:, :1]).sum(axis=1) - (2 * _NEARBY - count) > count / 2
    return moves, leaps, (times == times.max(axis=1, keepdims=True)).sum(axis=1) == count


def _are_totals(readings: Readings) -> Mask:
    """A running total next to never falls, and may well stand still."""
    falls = np.append(False, readings.values[1:] < readings.values[:-1])
    falls[grouped.firsts(readings.offsets)] = False
    return grouped.counts(falls, readings.offsets) < 0.02 * np.diff(readings.offsets)
