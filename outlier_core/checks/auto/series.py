"""Values in time order: each is compared with its neighbours, after the series' usual motion."""

from dataclasses import dataclass

import numpy as np

from ...model import wording
from ...model.arrays import Floats, Ints, Mask
from ...stats import batches, grouped
from ...stats.readings import Band, Readings
from ..base import Explanation
from . import spikes
from .motion import SLOPE, best_motion, nearby_medians, surprise
from .noise import noise_of
from .parts import LOWEST_CUTOFF
from .spikes import REACH, Course
from .steps import Singles, Steps, singles
from .tolerance import LIGHT_TAIL, spike_limits

NO_SERIES = -1
_FEWEST_MOVES = 10
_FEWEST_FOR_A_TAIL = 200
_OVERLAP = 64


@dataclass(frozen=True)
class Series:
    """The groups that form series. The others' scores are NaN."""

    readings: Readings
    cutoff: float
    course: Course
    score: Floats
    limit: Singles
    """How high a spike may be at normal sensitivity."""
    kind: Ints
    """Each group's motion, or NO_SERIES."""

    @classmethod
    def of(cls, readings: Readings, cutoff: float) -> "Series":
        size, sizes = len(readings), np.diff(readings.offsets)
        course = Course(readings.values, np.zeros(size, np.float32), np.zeros(size, bool))
        kind = np.full(len(sizes), NO_SERIES)
        series = cls(
            readings, cutoff, course, np.full(size, np.nan), np.zeros(size, np.float32), kind
        )
        if readings.time is not None:
            for groups, kinds in batches.in_threads(series._fill, _pieces(readings.offsets)):
                np.maximum.at(kind, groups, kinds)
        return series

    def _fill(self, pieces: Ints) -> tuple[Ints, Ints]:
        """Judges pieces of groups, each with some rows of overlap, and stores their own rows."""
        group, start, end = pieces
        first = np.maximum(start - _OVERLAP, self.readings.offsets[group])
        sizes = np.minimum(end + _OVERLAP, self.readings.offsets[group + 1]) - first
        offsets = grouped.offsets_of(sizes)
        course, score, limit, kind = _judge(
            self.readings.take(grouped.ranges(first, sizes), offsets)
        )
        rows = grouped.ranges(start, end - start)
        own = grouped.ranges(offsets[:-1] + start - first, end - start)
        self.score[rows], self.limit[rows] = score[own], limit[own]
        self.course.expected_steps[rows] = course.expected_steps[own]
        self.course.linked[rows] = course.linked[own]
        return group, kind

    def band(self, rows: Ints) -> Band:
        parts = np.array_split(rows, len(rows) // batches.ROWS + 1)
        expected = np.concatenate([self._expected(part) for part in parts])
        reach = self.cutoff * self.limit[rows]
        return Band(expected, expected - reach, expected + reach)

    def _expected(self, rows: Ints) -> Floats:
        """What the nearest good reading on either side suggests, the nearer one counting more."""
        near, level = self.course.around(rows)
        good = ~np.isnan(level) & ~(np.abs(self.score[near]) > self.cutoff)
        every, (total, weights) = np.arange(len(rows)), np.zeros((2, len(rows)))
        for side in (-1, 1):
            distance = 1 + good[:, REACH + side :: side].argmax(axis=1)
            place = every, REACH + side * distance
            weight = good[place] / distance
            total, weights = total + np.nan_to_num(level[place]) * weight, weights + weight
        return total / weights

    def explain(self, rows: Ints, shown: Floats, band: Band) -> Explanation:
        reasons = wording.sentences(
            "{} jumps {} the {} that its neighbours suggest, when up to {} off is normal.",
            wording.exact(shown),
            wording.sides(self.score[rows]),
            wording.rounded(band.expected, shown),
            wording.rounded(self.cutoff * self.limit[rows].astype(float), digits=2),
        )
        return Explanation(["spike"] * len(rows), reasons)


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


def _judge(readings: Readings) -> tuple[Course, Floats, Floats, Ints]:
    """The course, the scores and limits, and each group's motion."""
    steps, offsets = Steps.of(readings), readings.offsets
    unit, linked = grouped.each(steps.unit, offsets), steps.linked
    motion = best_motion(steps, readings.clock)
    misses = (steps.sizes - motion.steps) * linked
    course = Course(readings.values / unit, motion.steps, linked)
    noise = noise_of(misses, steps, nearby_medians(singles(course.values), offsets), motion.phase)

    heights, peaks = spikes.heights_of(
        misses, noise, course, grouped.each(motion.kind == SLOPE, offsets)
    )
    limit, heaviness = spike_limits(peaks, noise, misses, offsets, steps.counted)
    # An end has one neighbour, so it must jump further than the series ever shifts its level.
    ends, legs, shift = spikes.ends(
        np.abs(misses), np.abs(heights) > LOWEST_CUTOFF * limit, linked, offsets
    )
    heights[ends] = np.where(ends == legs, misses[legs], -misses[legs])
    limit[ends] = 1.5 * np.maximum(limit[ends], shift)
    spikes.confirm(heights, course, np.flatnonzero(np.abs(heights) > LOWEST_CUTOFF * limit))

    is_series = _form_series(steps, course.values, misses, heaviness < LIGHT_TAIL)
    judged = grouped.each(is_series, offsets) & (linked | np.roll(linked, -1))
    return (
        Course(readings.values, singles(motion.steps * unit), linked),
        np.where(judged, heights / limit, np.nan),
        limit * unit,
        np.where(is_series, motion.kind, NO_SERIES),
    )


def _form_series(steps: Steps, values: Floats, misses: Singles, is_light: Mask) -> Mask:
    """Whether neighbours in time predict a reading better than other readings do."""
    values, offsets = grouped.select(values, steps.offsets, steps.counted)
    count = np.diff(offsets)
    # Squares of the golden ratio pair the rows off with no pattern, and with no random numbers.
    scatter = grouped.places(offsets) ** 2 * 0.6180339887498949 + 0.5
    partner = (scatter - np.floor(scatter)) * grouped.each(count, offsets)
    others = values[partner.astype(np.int64) + grouped.each(offsets[:-1], offsets)]
    unordered = grouped.reduce(np.add, np.sqrt(np.abs(values - others)), offsets)
    is_ordered = surprise(misses, steps) < (0.95 - 1 / np.sqrt(count)) * unordered
    # Even noise with no order suits this model, if it surely has no skew or long tail.
    is_noise = ~is_ordered & is_light & (count >= _FEWEST_FOR_A_TAIL)
    if is_noise.any():
        low, median, high = grouped.quantiles(values, offsets, None, 0.05, 0.5, 0.95)
        is_noise &= np.abs(low + high - 2 * median) < (high - low) / 4
    return (
        (is_ordered | is_noise)
        & (grouped.counts(steps.counted & (steps.sizes != 0), steps.offsets) >= _FEWEST_MOVES)
        & (grouped.counts(steps.stride > 0, steps.offsets) > np.diff(steps.offsets) / 2)
    )
