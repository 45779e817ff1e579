"""Values with no order: a fault lies beyond a gap that the tail before it cannot explain.

Each tail is walked outward. However long it is, it is real while each value follows plausibly
from those before it. Distances from the median are compared as ratios, so skew does no harm.
"""

from dataclasses import dataclass

import numpy as np

from ...model import wording
from ...model.arrays import Floats, Ints, Mask
from ...stats import grouped
from ...stats.readings import Band, Readings
from ...stats.scale import ROUNDING, is_noise
from ..base import Explanation
from ..scoring import ALL_EQUAL, tally, too_few
from .parts import CUTOFFS, LOWEST_CUTOFF
from .slips import is_slipped_copy

FEWEST = 5
_TAIL = 30
"""How many of the outermost real values tell how fast a tail thins out."""
_THINNING = 5.5
"""How many times the tail's own pace a gap must be."""
_NARROWEST_GAP, _WIDEST_GAP = 1.5, 4.5
"""The limit lies between these multiples of the last real value's distance from the median."""
_ENOUGH = 15
"""With fewer values off the median, the limit widens."""
_MODE_ROWS, _MODE_SHARE = 8, 0.005
"""So many values close together beyond a gap are a second kind of thing, and no fault."""


@dataclass(frozen=True)
class Column:
    """What each group's values allow."""

    readings: Readings
    cutoff: float
    median: Floats
    bulk: tuple[Floats, Floats]
    """The range of the middle nine tenths."""
    extremes: tuple[Floats, Floats]
    limits: Floats
    """Distances from the median, by side (below, above), cutoff and group. NaN if untested."""
    untested: dict[str, int]

    @classmethod
    def of(cls, readings: Readings, cutoff: float) -> "Column":
        values, offsets = grouped.select(readings.values, readings.offsets, readings.learn)
        ordered, sizes = grouped.sort(values, offsets), np.diff(offsets)
        lowest, median, highest = (grouped.quantile(ordered, offsets, q) for q in (0, 0.5, 1))
        trimmed = np.clip(4 / np.maximum(sizes - 1, 1), 0.05, 0.25)
        low, high = (grouped.quantile(ordered, offsets, q) for q in (trimmed, 1 - trimmed))
        few, equal = sizes < FEWEST, is_noise(highest - lowest, median)
        tested = np.flatnonzero(~few & ~equal)
        limits = np.full((2, len(CUTOFFS), len(sizes)), np.nan)
        off_centre = grouped.counts(ordered != grouped.each(median, offsets), offsets)
        if len(tested):
            for side, sign in enumerate((-1, 1)):
                tail = _Tail(ordered, offsets, tested, median[tested], off_centre[tested], sign)
                limits[side][:, tested] = tail.limits()
        untested = tally(readings.offsets, {too_few(FEWEST): few, ALL_EQUAL: equal})
        return cls(readings, cutoff, median, (low, high), (lowest, highest), limits, untested)

    def scores(self, rows: Ints) -> Floats:
        group = self.readings.group_of(rows)
        away = self.readings.values[rows] - self.median[group]
        low, normal, high = self.limits[(away > 0).astype(int), :, group].T
        size = np.abs(away)
        # Each sensitivity may stop at another gap, and the score must agree with all three.
        score = np.where(size > low, size / normal, np.minimum(size / normal, CUTOFFS["low"]))
        score = np.where(size > high, np.maximum(score, LOWEST_CUTOFF * 1.001), score)
        return np.copysign(score, away)

    def suspects(self) -> Ints:
        """The rows that some sensitivity would flag."""
        values, offsets = self.readings.values, self.readings.offsets
        below, above = self.limits[:, -1]
        outside = values < grouped.each(self.median - below, offsets)
        return np.flatnonzero(outside | (values > grouped.each(self.median + above, offsets)))

    def band(self, rows: Ints) -> Band:
        group = self.readings.group_of(rows)
        below, above = self.limits[:, list(CUTOFFS.values()).index(self.cutoff), group]
        median = self.median[group]
        return Band(median, median - below, median + above)

    def explain(self, rows: Ints, shown: Floats, band: Band) -> Explanation:
        away = self.readings.values[rows] - self.median[self.readings.group_of(rows)]
        reasons = wording.sentences(
            "{} is far {} the rest: the usual value is {}, and their spread allows {} {}.",
            wording.exact(shown),
            wording.sides(away),
            wording.rounded(band.expected, shown),
            wording.sides(away, "up to", "down to"),
            wording.rounded(np.where(away > 0, band.upper, band.lower), shown),
        )
        return Explanation(["extreme"] * len(rows), reasons)


class _Tail:
    """One side of some sorted groups. Depth 0 is a group's outermost value."""

    def __init__(
        self,
        ordered: Floats,
        offsets: Ints,
        groups: Ints,
        median: Floats,
        off_centre: Ints,
        sign: int,
    ):
        self.ordered, self.median, self.off_centre, self.sign = ordered, median, off_centre, sign
        self.sizes = np.diff(offsets)[groups]
        self.outermost = offsets[groups] + (self.sizes - 1) * (sign > 0)
        # Faults are a minority: a tenth of a large group, a third of a small one.
        self.deepest = np.maximum(self.sizes // 10, np.minimum(self.sizes // 3, _MODE_ROWS))

    def away(self, group: Ints, depth: Ints) -> Floats:
        depth = np.minimum(depth, self.sizes[group] - 1)
        values = self.ordered[self.outermost[group] - self.sign * depth]
        away: Floats = self.sign * (values - self.median[group])
        return np.where(np.abs(away) > ROUNDING * np.abs(values), away, 0)

    def limits(self) -> list[Floats]:
        """For each cutoff, the limit set by the last value before the innermost gap."""
        every = np.arange(len(self.sizes))
        group, depth = self._gaps()
        limit, beyond = self._limit(group, depth), self.away(group, depth - 1)
        is_mode = self._is_mode(group, depth)
        unbroken = self._limit(every, np.zeros_like(every))
        limits = []
        for cutoff in CUTOFFS.values():
            broken = (beyond > cutoff * limit) & ~is_mode
            nearest = unbroken.copy()
            np.minimum.at(nearest, group[broken], limit[broken])
            limits.append(cutoff * nearest)
        return limits

    def _gaps(self) -> tuple[Ints, Ints]:
        """The groups and depths of the values that have a gap of any note outside them."""
        offsets = grouped.offsets_of(self.deepest + 1)
        group, depth = grouped.numbers(offsets), grouped.places(offsets)
        away = self.away(group, depth)
        wide = (np.roll(away, 1) > LOWEST_CUTOFF * _NARROWEST_GAP * away) & (depth > 0)
        return group[wide], depth[wide]

    def _limit(self, group: Ints, depth: Ints) -> Floats:
        """How far out the next value may lie, if the one at `depth` is the last real one."""
        real, reach = self.sizes[group] - depth, self.away(group, depth)
        tail_size = np.clip(real // 4, 1, _TAIL)
        inward = self.away(group[:, None], depth[:, None] + np.arange(_TAIL + 1))
        foot = np.take_along_axis(inward, tail_size[:, None], axis=1)
        pace = np.log(np.maximum(inward / foot, 1)).sum(axis=1) / tail_size
        gap = np.exp(_THINNING * np.where(foot[:, 0] > 0, pace, np.inf))
        gap = np.clip(gap, _NARROWEST_GAP + 30 / real, None).clip(max=_WIDEST_GAP)

        # A short side borrows from the long one, and a few values prove little about either.
        across = -self.away(group, self.sizes[group] - 1 - np.maximum(real // 4 - 1, 0))
        reach = np.maximum(reach, across)
        doubt = np.maximum(_ENOUGH / np.maximum(self.off_centre[group] - depth, 3), 1) ** 1.3
        limit: Floats = reach * gap * doubt
        # Counts and coarse readings may always go a few notches further.
        notch = np.where(inward[:, :-1] > inward[:, 1:], -np.diff(inward), reach[:, None]).min(
            axis=1
        )
        is_coarse = (np.diff(inward) == 0).sum(axis=1) > _TAIL / 2
        limit = np.where(is_coarse, np.maximum(limit, reach + 3 * notch), limit)
        return np.where(reach > 0, limit, self._without_spread(group))

    def _without_spread(self, group: Ints) -> Floats:
        """Where all real values are equal, only their size is left to go by."""
        other_side = -self.away(group, self.sizes[group] - 1 - self.sizes[group] // 100)
        limit = np.maximum(3 * np.abs(self.median[group]), other_side)
        return np.where(limit > 0, limit, np.inf)

    def _is_mode(self, group: Ints, depth: Ints) -> Mask:
        """Whether the values outside `depth` hold a crowd narrower than the gap before it."""
        crowd = np.maximum(_MODE_ROWS, (_MODE_SHARE * self.sizes[group]).astype(np.int64))
        inner, first = self.away(group, depth), self.away(group, depth - 1)
        last = self.away(group, np.maximum(depth - crowd, 0))
        real = self.sizes[group] - depth

        def quartiles(start: Ints, count: Ints) -> list[Floats]:
            away = (self.away(group, start + count * quarter // 4) for quarter in (1, 2, 3))
            return [self.median[group] + self.sign * part for part in away]

        outer = quartiles(0 * depth, depth)
        starts_with_crowd = last - first < first - inner
        # A few strays inside the gap must not hide the crowd beyond it.
        is_mostly_crowd = 2 * np.abs(outer[0] - outer[2]) < self.away(group, depth * 3 // 4) - inner
        slipped = is_slipped_copy(outer, quartiles(depth, real))
        return (depth >= crowd) & (starts_with_crowd | is_mostly_crowd) & ~slipped
