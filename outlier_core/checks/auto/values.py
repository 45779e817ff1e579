"""A measured column: as a series where its rows form one, and otherwise as a set of values."""

from collections.abc import Iterator

import numpy as np

from ...model.arrays import Floats, Ints, Mask
from ...stats import batches, grouped
from ...stats.readings import Readings
from ..scoring import Fit
from .column import Column
from .motion import MOTIONS
from .parts import CERTAIN, CUTOFFS, overlay
from .series import NO_SERIES, Series
from .slips import name_slips, plain_powers
from .spikes import LONGEST_BURST
from .stuck import HABIT, add_stuck

_PLATEAU = 3
"""How many times the column's limit a stretch must lie out."""
_AS_SET = "A set of values, as {}: a fault must lie beyond a gap that the tail cannot explain."
_AS_SERIES = "A series, and {}: a fault must jump away from its neighbours and back, or freeze."


def fit_values(readings: Readings, cutoff: float) -> Fit:
    column, series = Column.of(readings, cutoff), Series.of(readings, cutoff)
    score, is_series = series.score, series.kind != NO_SERIES
    by_column = np.isnan(score)

    def fill(start: int) -> None:
        rows = start + np.flatnonzero(by_column[start : start + batches.ROWS])
        score[rows] = column.scores(rows)

    batches.in_threads(fill, range(0, len(score), batches.ROWS))
    for rows, far in _wrong_together(column):
        missed = (np.abs(far) > np.abs(score[rows])) & (np.abs(score[rows]) <= cutoff)
        score[rows[missed]], by_column[rows[missed]] = far[missed], True

    why = "it has no time" if readings.time is None else "neighbours in time say little about it"
    models = {_AS_SET.format(why): np.flatnonzero(~is_series & ~np.isnan(column.limits[0, 0]))}
    for kind, motion in enumerate(MOTIONS):
        models[_AS_SERIES.format(motion)] = np.flatnonzero(series.kind == kind)
    fit = Fit(score, cutoff, series.band, series.explain, CUTOFFS, column.untested, models)
    fit = overlay(fit, by_column, column.band, column.explain)
    if not readings.period:
        fit = _add_slips(fit, column, series, by_column)
    return fit if readings.time is None else add_stuck(fit, column, is_series)


def _wrong_together(column: Column) -> Iterator[tuple[Ints, Floats]]:
    """Rows that vouch for each other: a stretch far out, or a batch unlike its reference."""
    readings, rows = column.readings, column.suspects()
    wrong = (np.abs(_column_powers(column, rows)) >= 2) | _are_plateaus(column, rows)
    if readings.learn is not None:
        wrong |= ~readings.learn[rows] & ~_trends(column)[readings.group_of(rows)]
    yield rows[wrong], column.scores(rows[wrong])
    if readings.learn is not None and not readings.period:
        rows = _slipped_batches(column, readings.learn)
        yield rows, CERTAIN * np.sign(column.scores(rows))


def _are_plateaus(column: Column, rows: Ints) -> Mask:
    """Which `rows` form stretches that leap far out, stay there, and leap back."""
    readings, group = column.readings, column.readings.group_of(rows)
    opens = np.flatnonzero(np.diff(rows + group, prepend=-2) > 1)
    offsets = np.append(opens, len(rows))
    size = np.abs(column.scores(rows))
    lowest, highest = (grouped.reduce(pick, size, offsets) for pick in (np.minimum, np.maximum))
    before, after = rows[opens] - 1, rows[offsets[1:] - 1] + 1
    inside = (before >= readings.offsets[group[opens]]) & (
        after < readings.offsets[group[opens] + 1]
    )
    is_plateau = inside & (lowest > _PLATEAU) & (lowest > 0.7 * highest)
    is_plateau &= np.diff(offsets) > LONGEST_BURST
    # What recurs is a way of working, such as a weekly batch.
    count = np.bincount(group[opens], is_plateau)[group[opens]]
    return grouped.each(is_plateau & (count < HABIT), offsets)


def _add_slips(fit: Fit, column: Column, series: Series, by_column: Mask) -> Fit:
    values = column.readings.values
    rows = np.flatnonzero((fit.score > fit.cutoff) | (fit.score < -fit.cutoff))
    power, spikes = _column_powers(column, rows), rows[~by_column[rows]]
    expected, lower, upper = series.band(spikes)
    # A correction must fit as well as a good reading would, not merely escape being flagged.
    low, high = ((expected + bound) / 2 for bound in (lower, upper))
    power[~by_column[rows]] = plain_powers(values[spikes], expected, low, high)
    return name_slips(fit, values, rows, power)


def _column_powers(column: Column, rows: Ints) -> Floats:
    readings, group = column.readings, column.readings.group_of(rows)
    if readings.period:
        return np.full(len(rows), np.nan)
    median = column.median[group]
    # The bulk leaves out a tenth of the real values, so it is widened to take them in.
    low, high = (median * (edge[group] / median) ** 2 for edge in column.bulk)
    low = np.where(column.bulk[0][group] * column.bulk[1][group] > 0, low, np.nan)
    return plain_powers(readings.values[rows], median, low, high)


def _trends(column: Column) -> Mask:
    """Whether each reference ends far from where it began, so that its range bounds nothing."""
    readings = column.readings
    values, offsets = grouped.select(readings.values, readings.offsets, readings.learn)
    third = 3 * grouped.places(offsets) // grouped.each(np.diff(offsets), offsets)
    early, late = (grouped.quantiles(values, offsets, third == which, 0.5)[0] for which in (0, 2))
    return np.abs(late - early) > 0.6 * (column.bulk[1] - column.bulk[0])


def _slipped_batches(column: Column, learn: Mask) -> Ints:
    """The rows of batches that lie wholly outside their reference, by a power of ten."""
    readings = column.readings
    rows, offsets = grouped.select(np.arange(len(learn)), readings.offsets, ~learn)
    lowest, highest = (grouped.each(edge, offsets) for edge in column.extremes)
    values = readings.values[rows]
    outside = (values < lowest) | (values > highest)
    power = plain_powers(grouped.medians(values, offsets), column.median, *column.bulk)
    slipped = (grouped.counts(outside, offsets) > 0.9 * np.diff(offsets)) & (np.diff(offsets) >= 3)
    return rows[outside & grouped.each(slipped & ~np.isnan(power), offsets)]
