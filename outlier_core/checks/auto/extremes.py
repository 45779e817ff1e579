"""Values in no order: an outlier lies beyond a gap that the tail before it cannot explain."""

from dataclasses import dataclass

import numpy as np

from ...model import wording
from ...model.arrays import Floats, Ints, Mask
from ...stats import batches, grouped
from ...stats.readings import Band, Readings
from ...stats.scale import ROUNDING, is_noise
from ...stats.tails import LARGEST_CROWD, TAIL, WIDEST_GAP, Tail
from ..scoring import ALL_EQUAL, tally, too_few
from .calendar import recurrence
from .flags import LONGEST_BURST, LOWEST_CUTOFF, Flags, runs_of
from .slips import slipped_powers

FEWEST = 5
IMPOSSIBLE = 30
"""A value so many times further out than any before its gap is no second kind of thing."""
_MODE_ROWS, _MODE_SHARE = 8, 0.005
"""So many values close together beyond a gap are a second mode."""
_SHORT = 100
_PROOF = 500
"""It takes so many values to show that a tail is light."""
_SKEWED = 4
"""A side so many times longer than the other is the long tail of amounts or counts."""
_LIGHT_TAIL = 0.25
"""Up to this tail index, values thin out at least as fast as waiting times do."""


@dataclass(frozen=True)
class Extremes:
    """What each group's values allow. Arrays have a line for the low side and one for the high."""

    readings: Readings
    median: Floats
    spread: Floats
    """The interquartile range."""
    last: Floats
    limit: Floats
    plain: Floats
    """From the median: the last value before any gap, the limit, and where no real value lies."""
    has_mode: Mask
    untested: dict[str, int]

    @classmethod
    def of(cls, readings: Readings, is_series: Mask) -> "Extremes":
        """A crowd beyond a gap is a second mode, unless the calendar or one event brings it."""
        column = cls._of(readings, np.ones(len(is_series), bool))
        if readings.time is None or not (column.has_mode & ~is_series).any():
            return column
        rows = (strict := cls._of(readings, is_series)).beyond(strict.limit)
        recurs = recurrence(readings, rows, strict.scores(rows) > 0) != ""
        lengths = np.diff(runs_of(rows, readings.offsets))
        recurs |= np.repeat(lengths > LONGEST_BURST, lengths)
        offsets = np.searchsorted(rows, readings.offsets)
        is_explained = grouped.counts(recurs, offsets) > np.diff(offsets) / 2
        return cls._of(readings, is_series | ~is_explained) if is_explained.any() else column

    @classmethod
    def without_modes(cls, readings: Readings) -> "Extremes":
        return cls._of(readings, np.zeros(len(readings.offsets) - 1, bool))

    @classmethod
    def _of(cls, readings: Readings, allows_modes: Mask) -> "Extremes":
        values, offsets = grouped.select(readings.values, readings.offsets, readings.learn)
        ordered, sizes = grouped.sort(values, offsets), np.diff(offsets)
        lowest, low, median, high, highest = (
            grouped.quantile(ordered, offsets, q / 4) for q in range(5)
        )
        few, equal = sizes < FEWEST, is_noise(highest - lowest, median)
        tested = ~few & ~equal
        sides = np.full((4, 2, len(sizes)), np.nan)
        if tested.any():
            if not tested.all():
                ordered = ordered[grouped.each(tested, offsets)]
            offsets = grouped.offsets_of(sizes[tested])
            sides[:, :, tested] = _sides(ordered, offsets, median[tested], allows_modes[tested])
        untested = tally(readings.offsets, {too_few(FEWEST): few, ALL_EQUAL: equal})
        last, limit, plain, modes = sides
        return cls(
            readings, median, high - low, last, limit, plain, (modes > 0).any(axis=0), untested
        )

    def beyond(self, distances: Floats) -> Ints:
        """The rows that lie further from their median than this, on their side."""
        values, offsets = self.readings.values, self.readings.offsets
        outside = values < grouped.each(self.median - distances[0], offsets)
        return np.flatnonzero(
            outside | (values > grouped.each(self.median + distances[1], offsets))
        )

    def leaps(self, rows: Ints) -> Ints:
        """Those of the rows whose run neither builds up nor dies away, as a flood would."""
        offsets = self.readings.offsets
        edges = runs_of(rows, offsets)
        ends = np.array([rows[edges[:-1]], rows[edges[1:] - 1]])
        beside = ends + np.array([[-1], [1]])
        is_inside = ~np.isin([ends[0], beside[1]], offsets)
        leads_on = is_inside & (self.scores(beside * is_inside) / self.scores(ends) > 1 / 3)
        is_gradual = leads_on.any(axis=0) & (np.diff(edges) > LONGEST_BURST)
        return rows[np.repeat(~is_gradual, np.diff(edges))]

    def unlike_reference(self) -> Ints:
        """The judged rows that a reference rules out, unless it ends far from where it began."""
        readings, learn = self.readings, self.readings.learn
        if learn is None:
            return np.empty(0, np.int64)
        values, offsets = grouped.select(readings.values, readings.offsets, learn)
        third = 3 * grouped.places(offsets) // grouped.each(np.diff(offsets), offsets)
        early, late = (
            grouped.quantiles(values, offsets, third == which, 0.5)[0] for which in (0, 2)
        )
        has_trend = np.abs(late - early) > self.last.sum(axis=0) / 2
        rows = self.beyond(np.where(has_trend, np.inf, LOWEST_CUTOFF * self.limit))
        return rows[~learn[rows]]

    def sides(self, rows: Ints) -> tuple[Ints, Ints]:
        """Where these rows' numbers are, in any array by side and group."""
        group = self.readings.group_of(rows)
        return (self.readings.values[rows] > self.median[group]).astype(np.int64), group

    def scores(self, rows: Ints) -> Floats:
        at = self.sides(rows)
        return (self.readings.values[rows] - self.median[at[1]]) / self.limit[at]

    def band(self, rows: Ints, cutoff: float) -> Band:
        group = self.readings.group_of(rows)
        below, above = cutoff * self.limit[:, group]
        return Band(self.median[group], self.median[group] - below, self.median[group] + above)

    def flags(self, rows: Ints, cutoff: float) -> Flags:
        """A fault needs a light tail, or a value that no tail could reach."""
        at = self.sides(rows)
        median, limit = self.median[at[1]], self.limit[at]
        away = self.readings.values[rows] - median
        reasons = wording.sentences(
            "{} is far {} the rest: the usual value is {}, and their spread allows {} {}.",
            wording.exact(self.readings.values[rows]),
            wording.sides(away),
            wording.rounded(median, median + away),
            wording.sides(away, "up to", "down to"),
            wording.rounded(median + np.copysign(cutoff * limit, away), median + away),
        )
        flags = Flags.of(
            rows, score=away / limit, expected=median, limit=limit, cause="extreme", reason=reasons
        )
        return flags.changed(np.abs(away) < self.plain[at], grade="suspect")


def _sides(ordered: Floats, offsets: Ints, median: Floats, allows_modes: Mask) -> list[Floats]:
    sizes = np.diff(offsets)
    quartiles = np.array([grouped.quantile(ordered, offsets, q) for q in (0.25, 0.75)])
    # A short side borrows from the long one, and counts may always go a few steps further.
    nearest, varied = _off_median(ordered, offsets, median)
    is_count = (median == 0) | (nearest == 1)
    few_steps = np.minimum(3 * nearest, np.where(is_count, np.inf, np.abs(median)))
    halves = np.abs(quartiles - median)
    least = np.maximum.reduce([halves.min(axis=0), halves.max(axis=0) / 4, few_steps])
    # A few values prove little.
    widest = WIDEST_GAP * np.maximum(TAIL / 2 / np.maximum(varied, 3), 1)
    deepest = np.maximum(
        np.round(sizes * LARGEST_CROWD), np.minimum(sizes // 3, _MODE_ROWS)
    ).astype(np.int64)

    sides, crowd = [], np.maximum(_MODE_ROWS, (_MODE_SHARE * sizes).astype(np.int64))
    for sign in (-1, 1):
        tail = Tail.of(ordered, offsets, median, sign, least, widest, deepest)
        beyond_gap = tail.outside
        while (
            is_mode := allows_modes & _is_mode(ordered, offsets, median, sign, tail, crowd)
        ).any():
            depth = np.where(is_mode, tail.outside - crowd, tail.outside)
            tail = Tail.of(ordered, offsets, median, sign, least, widest, depth)
        # A few values may happen to lie close together, so there a small change is none.
        material = np.minimum(np.abs(median) / 2, IMPOSSIBLE * tail.last) * (sizes < TAIL)
        sides.append(
            [tail.last, np.maximum(tail.limit, material), tail.index, tail.outside, beyond_gap]
        )
    last, limit, index, outside, beyond_gap = np.array(sides).swapaxes(0, 1)
    is_light = (index < _LIGHT_TAIL) & (varied >= _PROOF) & (last < _SKEWED * last[::-1])
    plain = last * np.where(is_light, WIDEST_GAP, widest * IMPOSSIBLE / WIDEST_GAP)
    # A crowd could be another kind of thing, and a short record may meet its first great event.
    plain = np.where(
        (outside >= crowd) | (sizes < _SHORT), np.maximum(plain, IMPOSSIBLE * np.abs(median)), plain
    )
    return [last, limit, plain, beyond_gap - outside]


def _off_median(values: Floats, offsets: Ints, median: Floats) -> tuple[Floats, Ints]:
    """Of the values that differ from their median: the least distance, and their number."""

    def distances(part: slice) -> Floats:
        away = np.abs(values[part] - grouped.each(median, batches.offsets_in(part, offsets)))
        return np.where(away > ROUNDING * np.abs(values[part]), away, np.inf)

    away = batches.by_rows(distances, len(values))
    return grouped.reduce(np.minimum, away, offsets), grouped.counts(away < np.inf, offsets)


def _is_mode(
    ordered: Floats, offsets: Ints, median: Floats, sign: int, tail: Tail, crowd: Ints
) -> Mask:
    """Whether the values beyond the gap are many, and could be a second kind of thing."""
    outermost = offsets[:-1] + (np.diff(offsets) - 1) * (sign > 0)
    inmost, middle = (
        ordered[outermost - sign * np.maximum(depth, 0)]
        for depth in (tail.outside - crowd, tail.outside // 2)
    )
    is_slip = slipped_powers(middle, median, tail.last, tail.outside) != 0
    return (tail.outside >= crowd) & (sign * (inmost - median) < IMPOSSIBLE * tail.last) & ~is_slip
