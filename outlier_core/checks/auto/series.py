"""A series as baseline, scale and residual, and the limit for a jump that follows from them."""

from dataclasses import dataclass

import numpy as np

from ...model.arrays import DAY, Floats, Ints, Mask
from ...stats import batches, grouped
from ...stats.baseline import best_baseline, nearby_medians, residual_size
from ...stats.noise import reading_scales
from ...stats.readings import Readings
from ...stats.steps import Floats32, Steps, to_float32
from ...stats.tails import exponential_fence
from .flags import LONGEST_BURST

NO_SERIES = -1
_FEWEST_MOVES = 10
_OVERLAP = 64
"""A long group is fitted in pieces, which share so many rows."""
_FEWEST_STEPS = 3.5
"""A limit is at least so many times the readings' resolution."""
_MOSTLY = 0.7
"""A column that rests in more rows than this share, as a rain gauge does, is no series."""
_NORMAL_FENCE = 3.4
"""In deviations of a step. Normal noise makes so high a spike at the false-alarm rate."""
_LIGHT, _HEAVY = 1.3, 1.9
"""Multiples of that fence: what sampling error reaches, and where a tail is fully heavy."""
_FAIRLY = 0.4
"""On a scale from a light tail, 0, to a heavy one, 1."""
_NORMAL_RATIO = 2.44
"""Of the ninth decile of normal sizes to their median. Passing clouds raise it."""
_SHORT = 4
"""Over the root of the number of steps, how heavy a tail may be without showing it."""
_HEAVY_MARGIN = 0.2
"""A heavy tail thins out more slowly than the exponential one that the fence assumes."""
_LARGE_STEPS = 6
"""A heavy-tailed series' limit is at least so many times the step that one in ten exceeds."""


@dataclass(frozen=True)
class Series:
    """A row's step leads to it from the row before."""

    readings: Readings
    expected: Floats32
    """The step that the baseline expects."""
    scale: Floats32
    limit: Floats32
    """How large a residual step may be. NaN where a group is too short."""
    linked: Mask
    """False where there is no step."""
    is_light: Mask
    """Whether a group's residuals are close to normal."""
    baseline: Ints
    """Each group's, or NO_SERIES if neighbours in time predict nothing."""

    @classmethod
    def of(cls, readings: Readings) -> "Series":
        size, groups = len(readings), len(readings.offsets) - 1
        expected, scale, limit = np.zeros((3, size), np.float32)
        limit[:] = np.nan
        series = cls(
            readings,
            expected,
            scale,
            limit,
            np.zeros(size, bool),
            np.zeros(groups, bool),
            np.full(groups, NO_SERIES),
        )
        if readings.time is not None:
            for own, baselines in batches.in_threads(series._fill, _pieces(readings.offsets)):
                np.maximum.at(series.baseline, own, baselines)
        return series

    def residuals(self, rows: Ints | slice) -> Floats:
        values = self.readings.values
        before = rows - 1 if isinstance(rows, np.ndarray) else np.arange(rows.start, rows.stop) - 1
        return (values[rows] - values[before] - self.expected[rows]) * self.linked[rows]

    def lasting_steps(self, rows: Ints) -> Floats:
        """As much of these residual steps as the readings keep up for longer than a burst."""
        near = np.clip(
            rows[:, None] + np.arange(-LONGEST_BURST, LONGEST_BURST + 1), 0, len(self.linked) - 1
        )
        levels = np.cumsum(self.residuals(near), axis=1)
        before, after = (
            np.median(levels[:, :LONGEST_BURST], axis=1),
            np.median(levels[:, LONGEST_BURST:], axis=1),
        )
        return lesser(self.residuals(rows), 2 * (after - before))

    def _fill(self, pieces: Ints) -> tuple[Ints, Ints]:
        """Fits pieces of groups, each with some rows of overlap, and stores their own rows."""
        group, start, end = pieces
        first = np.maximum(start - _OVERLAP, self.readings.offsets[group])
        sizes = np.minimum(end + _OVERLAP, self.readings.offsets[group + 1]) - first
        offsets = grouped.offsets_of(sizes)
        *by_row, is_light, baseline = _fit(
            self.readings.take(grouped.ranges(first, sizes), offsets)
        )
        rows = grouped.ranges(start, end - start)
        own = grouped.ranges(offsets[:-1] + start - first, end - start)
        for whole, part in zip(
            (self.expected, self.scale, self.limit, self.linked), by_row, strict=True
        ):
            whole[rows] = part[own]
        self.is_light[group] = is_light
        return group, baseline


def lesser(one: Floats, other: Floats) -> Floats:
    """What two signed sizes agree on: the smaller, or 0 if their signs differ."""
    return np.minimum(np.maximum(one, np.minimum(other, 0)), np.maximum(other, 0))


def _pieces(offsets: Ints) -> list[Ints]:
    """Batches of (group, start, end). A long group is cut evenly, whatever the others."""
    sizes = np.diff(offsets)
    counts = np.where(sizes > _FEWEST_MOVES, -(-sizes // batches.ROWS), 0)
    cuts = grouped.offsets_of(counts)
    group, place = grouped.numbers(cuts), grouped.places(cuts)
    start, end = (offsets[group] + sizes[group] * (place + by) // counts[group] for by in (0, 1))
    batch = np.cumsum(end - start) // batches.ROWS
    pieces = np.split(np.array([group, start, end]), np.flatnonzero(np.diff(batch)) + 1, axis=1)
    return [part for part in pieces if part.size]


def _fit(readings: Readings) -> tuple[Floats32, Floats32, Floats32, Mask, Mask, Ints]:
    steps, offsets = Steps.of(readings), readings.offsets
    unit = grouped.each(steps.unit, offsets)
    baseline, values = best_baseline(steps, readings.clock), readings.values / unit
    residuals = (steps.sizes - baseline.steps) * steps.linked
    # Rounding hides the noise of a coarse sensor, and ties hide its tail. Dither brings both back.
    dither = (_scatter(offsets) - 0.5) * grouped.each(steps.resolution, offsets)
    dithered = residuals + grouped.steps(dither.astype(np.float32), offsets)
    level = nearby_medians(to_float32(values), offsets)
    scale = reading_scales(dithered, steps, level, readings.clock % DAY / DAY, baseline.phase)
    limit, is_light = _limits(dithered, scale, steps)
    limit = np.maximum(limit, grouped.each(_FEWEST_STEPS * steps.resolution, offsets))
    kind = np.where(_is_ordered(steps, values, residuals), baseline.kind, NO_SERIES)
    expected, scale, limit = (to_float32(it * unit) for it in (baseline.steps, scale, limit))
    return expected, scale, limit, steps.linked, is_light, kind


def _scatter(offsets: Ints) -> Floats:
    """Numbers from 0 to 1 with no pattern, which depend only on a row's place in its group."""
    scatter = grouped.places(offsets) ** 2 * 0.6180339887498949 + 0.5
    return scatter - np.floor(scatter)


def _limits(residuals: Floats32, scale: Floats32, steps: Steps) -> tuple[Floats32, Mask]:
    offsets, count = steps.offsets, grouped.counts(steps.counted, steps.offsets)
    heights = np.abs(lesser(residuals, -np.roll(residuals, -1)))
    normal = _NORMAL_FENCE * (1 + 2 / np.sqrt(count))

    def fence(scale: Floats32) -> Floats:
        sizes, starts = grouped.select(heights / scale, offsets, steps.counted)
        return exponential_fence(grouped.sort(sizes, starts), starts, normal)

    # With a heavy tail, large steps come in calm hours too. A short series may hide one.
    usual, larger = grouped.quantiles(np.abs(residuals) / scale, offsets, steps.counted, 0.5, 0.9)
    unseen = _SHORT / np.sqrt(count)
    far_out = (fence(scale) / normal - _LIGHT) / (_HEAVY - _LIGHT) + unseen
    heaviness = np.fmax(
        far_out, np.minimum(larger / usual - _NORMAL_RATIO - 2 * unseen, _FAIRLY)
    ).clip(0, 1)
    [large] = grouped.quantiles(np.abs(residuals), offsets, steps.counted, 0.9)
    least = heaviness * _LARGE_STEPS * large / normal
    scale = np.fmax(scale, grouped.each(least.astype(np.float32), offsets))
    limit = fence(scale) * (1 + heaviness * _HEAVY_MARGIN)
    return scale * grouped.each(limit.astype(np.float32), offsets), heaviness < _FAIRLY


def _is_ordered(steps: Steps, values: Floats, residuals: Floats32) -> Mask:
    """Whether neighbours in time predict a reading better than other readings do."""
    values, offsets = grouped.select(values, steps.offsets, steps.counted)
    count = np.diff(offsets)
    partner = _scatter(offsets) * grouped.each(count, offsets)
    others = values[partner.astype(np.int64) + grouped.each(offsets[:-1], offsets)]
    unordered = grouped.reduce(np.add, np.sqrt(np.abs(values - others)), offsets)
    return (
        (residual_size(residuals, steps) < (0.95 - 1 / np.sqrt(count)) * unordered)
        & (grouped.counts(steps.counted & (steps.sizes != 0), steps.offsets) >= _FEWEST_MOVES)
        & (grouped.counts(steps.rests, steps.offsets) < _MOSTLY * np.diff(steps.offsets))  # showers
        & (grouped.counts(steps.stride > 0, steps.offsets) > np.diff(steps.offsets) / 2)
    )
