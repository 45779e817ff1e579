"""A spike jumps away from a series and, within a few readings, jumps back.

A level shift makes only one jump, a smooth event none, and a spike's neighbour only one.
"""

from functools import reduce

import numpy as np

from ...model import wording
from ...model.arrays import DAY, Floats, Ints, Mask
from ...stats import batches
from ...stats.baseline import SLOPE
from ...stats.readings import Band
from .extremes import IMPOSSIBLE
from .flags import LONGEST_BURST, LOWEST_CUTOFF, Flags
from .series import Series, lesser

_REACH = LONGEST_BURST + 3
_AROUND = np.arange(-_REACH, _REACH + 1)
_SAME_LEVEL = 1 / 3
"""Readings that differ by less than this share of a jump are on one level."""
_PLAIN, _PLAIN_IF_HEAVY = 1.15, 1.3
"""A spike is a fault from this score, or twice it where a reading covers a day or more.

Such a reading can hold a whole event, such as a holiday, with no build-up.
"""
_SHORT = 200
"""A history of fewer such readings has not yet shown what events can do to it."""


def spike_scores(series: Series) -> Floats:
    """Each reading's height above or below both neighbours, in limits."""

    def heights(part: slice) -> Floats:
        steps = np.append(series.residuals(slice(part.start, min(part.stop + 1, size))), 0)
        return lesser(steps[:-1], -steps[1:])[: part.stop - part.start] / series.limit[part]

    size = len(series.readings)
    return batches.by_rows(heights, size)


def large_steps(series: Series, least: float = LOWEST_CUTOFF) -> Ints:
    """The rows whose step is so many limits large."""

    def within(part: slice) -> Ints:
        limit = np.minimum(series.limit[part], np.roll(series.limit[part], 1))
        return part.start + np.flatnonzero(np.abs(series.residuals(part)) > least * limit)

    return np.concatenate(batches.in_threads(within, batches.slices(len(series.readings))))


def spikes(series: Series, cutoff: float) -> Flags:
    starts = large_steps(series)
    found = [_bursts(series, starts[part]) for part in batches.slices(len(starts))]
    rows, height = (
        np.concatenate(parts) for parts in zip(*found, _ends(series, starts), strict=True)
    )
    order = np.lexsort((-np.abs(height), rows))
    order = order[np.diff(rows[order], prepend=-1) > 0]
    rows, height = rows[order], height[order]
    is_spike = np.abs(height) > LOWEST_CUTOFF * series.limit[rows]
    rows, height = rows[is_spike], height[is_spike]
    is_spike = ~_has_company(series, rows, height)
    rows, height = rows[is_spike], height[is_spike]

    values, score = series.readings.values[rows], height / series.limit[rows]
    expected = _between_good(series, rows, rows[np.abs(score) > 1])
    expected = np.where((values - expected) / height >= 0.5, expected, values - height)
    limit = (values - expected) / score
    grade = np.where(np.abs(score) > _plain_from(series, rows, expected), "fault", "suspect")
    reasons = wording.sentences(
        "{} is {} {} the {} that its neighbours suggest, where up to {} is normal.",
        wording.exact(values),
        wording.rounded(np.abs(values - expected), cutoff * limit),
        wording.sides(score),
        wording.rounded(expected, values),
        wording.rounded(cutoff * limit, np.abs(values - expected), digits=2),
    )
    return Flags.of(
        rows,
        score=score,
        expected=expected,
        limit=limit,
        cause="spike",
        grade=grade,
        reason=reasons,
    )


def _plain_from(series: Series, rows: Ints, expected: Floats) -> Floats:
    """The score from which a spike cannot be real."""
    readings, group = series.readings, series.readings.group_of(rows)
    first, end = readings.offsets[group], readings.offsets[group + 1]
    interval = (readings.moments[end - 1] - readings.moments[first]) / (end - first - 1)
    plain = np.where(series.is_light[group], _PLAIN, _PLAIN_IF_HEAVY)
    is_slow = interval > DAY / 2
    plain = np.where(is_slow, 2 * plain, plain)
    impossible = IMPOSSIBLE * np.maximum(np.abs(expected) / series.limit[rows], 1 / 3)
    return np.where(is_slow & (end - first < _SHORT), impossible, plain)


def series_band(series: Series, rows: Ints, flagged: Ints, cutoff: float) -> Band:
    expected = np.concatenate(
        [_between_good(series, rows[part], flagged) for part in batches.slices(len(rows))]
    )
    reach = cutoff * series.limit[rows]
    return Band(expected, expected - reach, expected + reach)


def _around(series: Series, rows: Ints) -> tuple[Ints, Floats]:
    """The rows around each, and what they suggest for it. NaN past the series' ends."""
    near = np.clip(rows[:, None] + _AROUND, 0, len(series.readings) - 1)
    climb = np.cumsum(series.expected[near], axis=1, dtype=float)
    breaks = np.cumsum(~series.linked[near], axis=1)
    inside = (breaks == breaks[:, _REACH, None]) & (near == rows[:, None] + _AROUND)
    levels = series.readings.values[near] - (climb - climb[:, _REACH, None])
    return near, np.where(inside, levels, np.nan)


def _between_good(series: Series, rows: Ints, flagged: Ints) -> Floats:
    """What the nearest good reading on either side suggests, the nearer one counting more."""
    near, level = _around(series, rows)
    good = ~np.isnan(level) & ~np.isin(near, flagged)
    every, (total, weights) = np.arange(len(rows)), np.zeros((2, len(rows)))
    for side in (-1, 1):
        distance = 1 + good[:, _REACH + side :: side].argmax(axis=1)
        place = every, _REACH + side * distance
        weight = good[place] / distance
        total, weights = total + np.nan_to_num(level[place]) * weight, weights + weight
    return total / weights


def _bursts(series: Series, starts: Ints) -> tuple[Ints, Floats]:
    """The members of the runs that begin with these jumps, each with its run's lowest height."""
    near, level = _around(series, starts)
    raw = series.readings.values[near] + 0 * level
    rows, heights = [], []
    for length in range(1, LONGEST_BURST + 1):
        run = slice(_REACH - 2, _REACH + length + 2)  # with two readings on either side
        height, raw_height = _height(level[:, run].T), _height(raw[:, run].T)
        is_event = _is_gradual(level[:, run].T, series.scale[starts])
        # A baseline that follows an event's flanks hides them, so the bare readings count too.
        is_event |= (
            (raw_height / height > 1 - _SAME_LEVEL)
            & _is_gradual(raw[:, run].T, series.scale[starts])
            & _is_sloped(series, starts)
        )
        kept = ~is_event & (np.abs(height) > 0)
        rows += [starts[kept] + place for place in range(length)]
        heights += [height[kept]] * length
    return np.concatenate(rows), np.concatenate(heights)


def _is_sloped(series: Series, rows: Ints) -> Mask:
    return series.baseline[series.readings.group_of(rows)] == SLOPE


def _height(run: Floats) -> Floats:
    return reduce(lesser, (member - side for member in run[2:-2] for side in (run[1], run[-2])))


def _is_gradual(run: Floats, scale: Floats) -> Mask:
    """Whether a run builds up or dies away: the steps beside its two jumps are large too."""
    steps = np.nan_to_num(np.diff(run, axis=0))
    edges, outer, inner = steps[[1, -2]], steps[[0, -1]], steps[[2, -3]]
    least = _SAME_LEVEL * np.abs(edges) + scale
    leads_on = (outer * np.sign(edges) > least).any(axis=0)
    is_rounded = (inner * np.sign(edges) > least).all(axis=0)
    return np.logical_or(leads_on, is_rounded)


def _has_company(series: Series, rows: Ints, height: Floats) -> Mask:
    """Whether a reading only looks like a spike."""
    near, level = _around(series, rows)
    own, size = series.readings.values[rows, None], _SAME_LEVEL * np.abs(height[:, None])
    # Good readings between two spikes jump too, but most readings around are level with them.
    alike = np.abs(level - own) < size
    unlike = np.cumsum(~alike, axis=1)
    between_spikes = (alike & (unlike != unlike[:, _REACH, None])).sum(axis=1) > _REACH - 2
    # So do those between a level shift and a spike, and then one side is level with them.
    between_spikes |= alike[:, : -_REACH - LONGEST_BURST].all(axis=1) | alike[
        :, _REACH + LONGEST_BURST :
    ].all(axis=1)
    # Where a cycle's usual move fails to come, as on a holiday, the readings just carry on.
    flat = (np.abs(series.readings.values[near] - own) < size) & ~np.isnan(level)
    moved = np.cumsum(~flat, axis=1)
    return np.logical_or(
        between_spikes, (flat & (moved == moved[:, _REACH, None])).sum(axis=1) > LONGEST_BURST
    )


def _ends(series: Series, starts: Ints) -> tuple[Ints, Floats]:
    """A first or last reading has one step, which must outdo any lasting step of its series."""
    linked, readings = series.linked, series.readings
    steps = series.residuals(starts)
    is_first, is_last = ~linked[starts - 1], ~linked[(starts + 1) % len(linked)]
    before, after = (series.residuals((starts + by) % len(linked)) for by in (-1, 1))
    is_spiky = np.minimum(np.abs(steps + before), np.abs(steps + after)) < _SAME_LEVEL * np.abs(
        steps
    )
    lasting = np.zeros(len(readings.offsets))
    np.maximum.at(
        lasting, readings.group_of(starts), np.abs(steps) * ~(is_spiky | is_first | is_last)
    )
    at = np.flatnonzero((is_first | is_last) & ~is_spiky)
    rows, steps = starts[at] - is_first[at], np.where(is_first[at], -steps[at], steps[at])
    least = np.maximum(series.limit[rows], lasting[readings.group_of(rows)])
    return rows, steps * (1 - _SAME_LEVEL) * series.limit[rows] / least
