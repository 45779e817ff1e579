"""Rosner's generalized extreme Studentized deviate test."""

from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field, PositiveInt

from ...model import wording
from ...model.arrays import Floats, Ints, Mask
from ...stats import circle, grouped
from ...stats.readings import Band, Readings
from ...stats.scale import is_noise
from ..base import Check, Explanation, Verdict
from ..scoring import HUGE, Spread, tally

_FEWEST = 5


class _Tested(NamedTuple):
    centres: Floats | None
    spread: Spread
    """Of the values that are left."""
    limit: Floats
    is_reference: Mask
    groups: Ints
    places: Ints
    statistics: Floats
    """For each outlier among the judged rows themselves: its group, its place there, and its R."""


class Esd(Check):
    """Tests how many of a roughly normal sample's most extreme values are outliers.

    Example: `{method: esd, alpha: 0.05, max_outliers: 10}`.
    Rosner (1983), "Percentage points for a generalized ESD many-outlier procedure".
    """

    method: Literal["esd"] = "esd"
    alpha: float = Field(0.05, gt=0, lt=1)
    """The chance of flagging anything in a normal sample."""
    max_outliers: PositiveInt | None = None
    """The most outliers to look for in a group. Default: a tenth of its values, or 3 if more."""

    @np.errstate(all="ignore")
    def learn(self, readings: Readings) -> _Tested:
        centres = circle.mean_directions(readings)
        spread, limit, outliers, statistics = self._test(circle.about(readings, centres))
        groups = readings.group_of(outliers)
        is_reference = (
            np.zeros(len(limit), bool) if readings.is_reference is None else readings.is_reference
        )
        own = ~is_reference[groups]
        places = outliers - readings.offsets[groups]
        return _Tested(
            centres, spread, limit, is_reference, groups[own], places[own], statistics[own]
        )

    @np.errstate(all="ignore")
    def judge(self, readings: Readings, learnt: _Tested) -> Verdict:
        spread, offsets = learnt.spread, readings.offsets
        score = spread.scores(circle.about(readings, learnt.centres))
        flagged = np.abs(score) > grouped.each(
            np.where(learnt.is_reference, learnt.limit, np.inf), offsets
        )
        outliers = offsets[learnt.groups] + learnt.places
        score[outliers], flagged[outliers] = learnt.statistics, True

        def band(rows: Ints) -> Band:
            return circle.wrap_band(
                spread.band(readings.group_of(rows), learnt.limit), readings, rows
            )

        def explain(rows: Ints) -> Explanation:
            units = ["standard deviations"] * len(rows)
            reasons = wording.deviations(
                readings.values[rows], score[rows], units, band(rows).expected
            )
            return Explanation(["extreme"] * len(rows), reasons)

        return Verdict(
            score.clip(-HUGE, HUGE),
            flagged,
            band,
            explain,
            untested=tally(offsets, spread.untestable),
        )

    def _test(self, readings: Readings) -> tuple[Spread, Floats, Ints, Floats]:
        """The spread of what is left and its critical value, and the outliers with their R."""
        from ...stats.kernels.peeling import peel

        offsets = readings.offsets
        values, sizes = grouped.sort(readings.values, offsets), np.diff(offsets)
        median = grouped.quantile(values, offsets, 0.5)
        ordered = values - grouped.each(median, offsets)
        most = (
            min(self.max_outliers, len(values)) if self.max_outliers else np.maximum(sizes // 10, 3)
        )
        most = np.minimum(most, (sizes - 1) // 2)
        turns = grouped.offsets_of(np.where(sizes >= _FEWEST, most + 1, 0))
        mean, deviation, *ends = peel(ordered, np.array(offsets), turns).T
        low, high = np.array(ends, np.int64)

        group, turn = grouped.numbers(turns), grouped.places(turns)
        taken = np.where(ordered[high] - mean >= mean - ordered[low], high, low)
        statistic = (ordered[taken] - mean) / deviation
        critical = self._critical(high - low + 1)
        rejects = (np.abs(statistic) > critical) & ~is_noise(deviation, median[group])
        # The last rejection counts, so that outliers which mask one another are all found.
        count = grouped.reduce(np.maximum, (turn + 1) * (rejects & (turn < most[group])), turns, 0)
        out, left = turn < count[group], turn == count[group]

        def of_the_rest(by_turn: Floats) -> Floats:
            by_group = np.full(len(sizes), np.nan)
            by_group[group[left]] = by_turn[left]
            return by_group

        # Where all that is left is equal, the whole sample's spread is the only one there is.
        whole = deviation[turns[group]]
        width = of_the_rest(np.where(is_noise(deviation, median[group]), whole, deviation))
        spread = Spread.of(readings, median + of_the_rest(mean), width, _FEWEST)
        rows = _rows_at(taken[out], readings, of_the_rest(values[low]), of_the_rest(values[high]))
        return spread, of_the_rest(critical), rows, statistic[out]

    def _critical(self, sizes: Ints) -> Floats:
        from scipy.special import stdtrit

        n, back = np.unique(sizes, return_inverse=True)
        t = -stdtrit(n - 2, self.alpha / (2 * n))
        critical: Floats = (n - 1) * t / np.sqrt((n - 2 + t**2) * n)
        return critical[back]


def _rows_at(places: Ints, readings: Readings, lowest: Floats, highest: Floats) -> Ints:
    """The rows that a sort would put at these places, all outside the two values of a group."""
    values, offsets = readings.values, readings.offsets
    is_end = (values <= grouped.each(lowest, offsets)) | (values >= grouped.each(highest, offsets))
    rows = np.flatnonzero(is_end)
    starts = np.searchsorted(rows, offsets)
    rows = rows[np.lexsort((values[rows], grouped.numbers(starts)))]
    group = readings.group_of(places)
    side = group + (2 * places >= offsets[group] + offsets[group + 1])
    return rows[starts[side] + places - offsets[side]]
