"""Sensors of one logger fail together: one leaps away and back, and another jumps with it."""

import numpy as np

from ...model import wording
from ...model.arrays import Ints
from ...stats import grouped
from ...stats.readings import Consulted, Readings
from ...stats.tails import LARGEST_CROWD
from .flags import JUMP, LONGEST_BURST, LOWEST_CUTOFF, Flags
from .related import RELATED
from .series import Series

_LEAP = 10 * JUMP
"""No healthy sensor makes such a step and stays there."""
_LIMITS = 0.5
"""At a moment that is given, a smaller step is significant than at any moment."""
_MATERIAL = 0.1
"""The least offset that matters, as a share of the interquartile range."""


def incidents(series: Series, cutoff: float) -> Flags:
    others = [it for it in series.readings.consulted if abs(it.correlation) < RELATED]
    return Flags.joined(_failing_with(series, other, cutoff) for other in others)


def _failing_with(series: Series, other: Consulted, cutoff: float) -> Flags:
    start, end = _outages(series.readings, other)
    out, back = series.lasting_steps(start), series.lasting_steps(end)
    height = np.copysign(np.minimum(np.abs(out), np.abs(back)), out)
    limit = _LIMITS * np.maximum(series.limit[start - 1], series.limit[end])
    # A visit to the logger nudges every sensor, which makes no reading wrong.
    if len(start):
        low, high = grouped.quantiles(
            series.readings.values, series.readings.offsets, None, 0.25, 0.75
        )
        limit = np.maximum(limit, _MATERIAL * (high - low)[series.readings.group_of(start)])
    kept = (out * back < 0) & (np.abs(height) > LOWEST_CUTOFF * limit)
    for at in np.flatnonzero(kept).tolist():  # a column that keeps jumping has no one offset
        kept[at] = np.abs(series.residuals(slice(start[at] + 1, end[at]))).max() < abs(height[at])
    start, length, height, limit = start[kept], (end - start)[kept], height[kept], limit[kept]
    reasons = wording.sentences(
        "The readings jump {} by {} or more as {} fails, and back with it after {:,} rows, "
        "where a step of up to {} is normal.",
        wording.sides(height, "up", "down"),
        wording.rounded(np.abs(height), cutoff * limit),
        [other.name] * len(start),
        length.tolist(),
        wording.rounded(cutoff * limit, np.abs(height), digits=2),
    )
    return Flags.of_stretches(
        start, length, score=height / limit, cause="offset", grade="suspect", reason=reasons
    )


def _outages(readings: Readings, other: Consulted) -> tuple[Ints, Ints]:
    """Where the other column leaps away, and where it next leaps back."""
    values, offsets = other.at(), readings.offsets
    steps = grouped.steps(values, offsets)
    sizes = np.abs(steps)
    [large] = grouped.quantiles(sizes, offsets, sizes > 0, 0.9)
    rows = np.flatnonzero(sizes > grouped.each(_LEAP * large, offsets))
    start, end, group = rows[:-1], rows[1:], readings.group_of(rows)
    kept = (np.diff(group) == 0) & (np.abs(steps[start] + steps[end]) < sizes[start] / 2)
    kept &= (end - start > LONGEST_BURST) & (
        end - start <= LARGEST_CROWD * np.diff(offsets)[group[1:]]
    )
    # The rows between two spikes are no outage: there, the column is where it usually is.
    [usual] = grouped.quantiles(values, offsets, ~np.isnan(values), 0.5)
    kept &= np.abs(values[start] - usual[group[1:]]) > np.abs(values[start - 1] - usual[group[1:]])
    return start[kept], end[kept]
