"""Spikes so many that their values would pass for a second mode, and their steps for noise."""

import numpy as np

from ...stats import grouped
from .extremes import Extremes
from .flags import LONGEST_BURST, Flags, runs_of
from .series import NO_SERIES, Series

_CROWD = 0.05
"""Beyond this share, spikes make up the tenth of all steps from which a limit is learnt."""


def crowd_of_spikes(column: Extremes, series: Series, cutoff: float) -> Flags:
    """Scattered values beyond a gap, if the others form a series and no cycle explains them."""
    readings = column.readings
    if readings.time is None:
        return Flags.of()
    if column.has_mode.any():
        column = Extremes.without_modes(readings)
    rows = column.beyond(column.limit)
    lengths = np.diff(runs_of(rows, readings.offsets))
    rows = rows[np.repeat(lengths <= LONGEST_BURST, lengths)]
    offsets, sizes = np.searchsorted(rows, readings.offsets), np.diff(readings.offsets)
    steps = np.abs(readings.values[rows] - readings.values[rows - 1])
    unexplained = grouped.counts(np.abs(series.expected[rows]) < steps / 2, offsets)
    is_crowd = unexplained > np.maximum(_CROWD * sizes + LONGEST_BURST, 0.8 * np.diff(offsets))
    if not is_crowd.any():
        return Flags.of()
    others, _ = readings.without(rows)
    is_crowd &= Series.of(others).baseline != NO_SERIES
    return column.flags(rows[is_crowd[readings.group_of(rows)]], cutoff)
