"""Values in time order: each is compared with its neighbours, after the series' usual motion."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...arrays import Floats, Ints, Mask
from .. import batches, cycles, grouped, wording
from ..base import Band, Explanation, Readings
from ..scoring import ROUNDING
from . import spikes
from .motion import best_motion, nearby_medians, surprise
from .noise import KINDS, noise_of
from .parts import LOWEST_CUTOFF
from .spikes import REACH, Course

NO_SERIES = -1
_FEWEST_MOVES = 10
_OVERLAP = 64

P = dict(T0=3.6, small=3.0, g=2.0, ref=1.62, cap=6.0, heavy=3.0, h0=1.0, h1=1.3, floor=5.0)
DEBUG = {}


@dataclass(frozen=True)
class Series:
    """The groups that form series. The others' scores are NaN."""

    readings: Readings
    cutoff: float
    course: Course
    score: Floats
    limit: NDArray[np.float32]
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
        every, total, weights = np.arange(len(rows)), 0.0, 0.0
        for side in (-1, 1):
            distance = 1 + good[:, REACH + side :: side].argmax(axis=1)
            place = every, REACH + side * distance
            weight = good[place] / distance
            total, weights = total + np.nan_to_num(level[place]) * weight, weights + weight
        return np.asarray(total / weights)

    def explain(self, rows: Ints, shown: Floats, band: Band) -> Explanation:
        reasons = wording.sentences(
            "{} jumps {} the {} that its neighbours suggest, where this series strays by {} at most.",
            wording.exact(shown),
            wording.sides(self.score[rows]),
            wording.rounded(band.expected, shown),
            wording.rounded(self.cutoff * self.limit[rows].astype(float), digits=2),
        )
        return Explanation(["spike"] * len(rows), reasons)


def _pieces(offsets: Ints) -> list[Ints]:
    """Batches of (group, start, end). A long group is cut evenly, whatever other groups there are."""
    sizes = np.diff(offsets)
    counts = np.where(sizes > _FEWEST_MOVES, -(-sizes // batches.ROWS), 0)
    cuts = grouped.offsets_of(counts)
    group, place = grouped.numbers(cuts), grouped.places(cuts)
    start, end = (offsets[group] + sizes[group] * (place + by) // counts[group] for by in (0, 1))
    batch = np.cumsum(end - start) // batches.ROWS
    pieces = np.split(np.array([group, start, end]), np.flatnonzero(np.diff(batch)) + 1, axis=1)
    return [part for part in pieces if part.size]


def _judge(readings: Readings) -> tuple[Course, Floats, Floats, Ints]:
    values, offsets = readings.values, readings.offsets
    time, clock = readings.moments, readings.clock
    interval = cycles.usual_intervals(time, offsets)
    stride = grouped.steps(time, offsets) / grouped.each(np.nan_to_num(interval, nan=1), offsets)
    linked = stride >= 0
    linked[offsets[:-1]] = False
    steps = grouped.steps(values, offsets)
    moves = linked & (np.abs(steps) > ROUNDING * np.abs(values))
    counted = linked & _learnt(readings)
    notch, unit = grouped.quantiles(np.abs(steps), offsets, moves & counted, 0, 0.5)
    # Rest, such as solar power at night, says nothing of noise. A coarse sensor's stillness does.
    rests = ~moves & ~(np.roll(moves, 1) & np.roll(moves, -1))
    counted &= ~(rests & grouped.each(unit > 2.5 * notch, offsets))

    # In units of the usual step, single precision is ample, and twice as fast.
    each_unit = grouped.each(np.nan_to_num(unit, nan=1), offsets)
    steps = (steps * moves / each_unit).clip(-1e30, 1e30).astype(np.float32)
    motion = best_motion(steps, stride * linked, clock, offsets, interval, counted)
    misses = (steps - motion.steps) * linked
    scaled = (values - grouped.each(grouped.medians(values, offsets), offsets)) / each_unit
    course = Course(scaled, motion.steps, linked)

    circumstances = [_levels(scaled, offsets), (motion.phase * KINDS).astype(np.int64)]
    circumstances.append(
        np.clip(2 * np.log2(stride.clip(0.1)) + 6.5, 0, KINDS - 1).astype(np.int64)
    )
    noise = noise_of(misses, offsets, counted, 0.6 * notch / unit, circumstances)
    jumps = np.flatnonzero(np.abs(misses) > 2.5 * noise)
    noise = np.maximum(noise, _next(noise, linked))
    heights = spikes.lone_spikes(misses).astype(float)
    spikes.add_bursts(heights, course, jumps)
    limit, heaviness = _limits(heights, noise, steps, offsets, counted)
    _add_ends(heights, misses, limit, linked, offsets)
    spikes.confirm(heights, course, np.flatnonzero(np.abs(heights) > LOWEST_CUTOFF * limit))

    count = grouped.counts(counted, offsets)
    ordered = surprise(misses, offsets, counted) / count
    # Even noise with no order suits this model, if it has no long tail.
    is_series = (ordered < (0.95 - 1 / np.sqrt(count)) * _disorder(scaled, offsets, counted)) | (
        (heaviness < 1.15) & (count >= 200)
    )
    is_series &= grouped.counts(moves & counted, offsets) >= _FEWEST_MOVES
    is_series &= grouped.counts(stride > 0, offsets) > np.diff(offsets) / 2
    DEBUG.update(
        heaviness=heaviness,
        order=ordered / _disorder(scaled, offsets, counted),
        heights=heights,
        noise=noise,
        steps=steps,
        limit=limit,
        counted=counted,
    )
    judged = grouped.each(is_series, offsets) & (linked | _next(linked, linked))
    return (
        Course(values, (motion.steps * each_unit).astype(np.float32), linked),
        np.where(judged, heights / limit, np.nan),
        limit * each_unit,
        np.where(is_series, motion.kind, NO_SERIES),
    )


def _learnt(readings: Readings) -> Mask:
    """The rows to learn from. A piece that lies past its reference's end has only itself."""
    if readings.learn is None:
        return np.ones(len(readings), bool)
    lacking = grouped.counts(readings.learn, readings.offsets) == 0
    return readings.learn | grouped.each(lacking, readings.offsets)


def _next(values: NDArray[Any], linked: Mask) -> NDArray[Any]:
    """The next reading's entry. A series' last has its own."""
    return np.where(np.roll(linked, -1), np.roll(values, -1), values)


def _levels(values: Floats, offsets: Ints) -> Ints:
    """How high in its group's range the series runs at each row."""
    level = nearby_medians(values.clip(-1e30, 1e30).astype(np.float32), offsets)
    edges = grouped.quantiles(level, offsets, None, *np.arange(1, KINDS) / KINDS)
    rank = np.zeros(len(values), np.int8)
    for edge in edges:
        rank += level > grouped.each(edge.astype(np.float32), offsets)
    return rank.astype(np.int64)


def _disorder(values: Floats, offsets: Ints, counted: Mask) -> Floats:
    """The mean surprise of steps between readings that are not neighbours."""
    values, offsets = grouped.select(values, offsets, counted)
    scatter = grouped.places(offsets) ** 2 * 0.6180339887498949 + 0.5
    partner = (scatter - np.floor(scatter)) * grouped.each(np.diff(offsets), offsets)
    others = values[partner.astype(np.int64) + grouped.each(offsets[:-1], offsets)]
    return grouped.means(np.sqrt(np.abs(values - others)), offsets)


def _limits(
    heights: Floats, noise: Floats, steps: NDArray[Any], offsets: Ints, counted: Mask
) -> tuple[Floats, Floats]:
    count = grouped.counts(counted, offsets)
    rare = np.clip(8 / count, 0.025, 0.3)
    size = np.abs(heights)
    [high] = grouped.quantiles((size / noise).astype(np.float32), offsets, counted, 1 - rare)
    heaviness = high / (0.85 * np.sqrt(-np.log(rare)) * 1.2 - 0.55)
    [large_step] = grouped.quantiles(np.abs(steps), offsets, counted, 1 - np.maximum(rare, 0.1))
    [large_spike] = grouped.quantiles(size.astype(np.float32), offsets, counted, 1 - rare)
    base = P["T0"] * (1 + P["small"] / np.sqrt(count))
    limit = noise * grouped.each(base * np.maximum(heaviness, 1) ** P["g"], offsets)
    return limit, heaviness


def _add_ends(
    heights: Floats, misses: NDArray[Any], limit: Floats, linked: Mask, offsets: Ints
) -> None:
    """An end has one neighbour, so it must jump further than the series ever shifts its level."""
    goes_on = np.roll(linked, -1)
    first, last = np.flatnonzero(~linked & goes_on), np.flatnonzero(linked & ~goes_on)
    spiky = np.abs(heights) > LOWEST_CUTOFF * limit
    shifts = np.abs(misses) * ~(spiky | np.roll(spiky, 1))
    shifts[first + 1] = shifts[last] = 0
    largest = grouped.each(grouped.reduce(np.maximum, shifts, offsets), offsets)
    for rows, jump in ((first, -misses[first + 1]), (last, misses[last])):
        heights[rows] = jump
        limit[rows] = 1.5 * np.maximum(limit[rows], largest[rows])
