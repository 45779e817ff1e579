"""Runs of one value."""

from datetime import timedelta
from itertools import pairwise
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from ...model import wording
from ...model.arrays import Floats, Ints, Mask, distinct
from ...model.fields import spell_duration
from ...stats import batches, grouped
from ...stats.readings import Readings
from ...stats.scale import ROUNDING
from ..base import Check, Explanation, Verdict
from ..lengths import RowsOrDuration, check_time
from ..scoring import unknown_band


class Flatline(Check):
    """Flags every reading of a run of equal ones. The score is the run's share of `length`.

    Example: `{method: flatline, length: 2h, tolerance: 0.01}`. From the QARTOD manuals of the U.S.
    IOOS.
    """

    is_rule = True
    uses_time = True

    method: Literal["flatline"] = "flatline"
    length: RowsOrDuration = 10
    """The shortest run to flag: a number of rows, or a duration such as 2h."""
    tolerance: Annotated[float, Field(ge=0)] = 0
    """How far the readings within `length` may differ and still count as equal."""

    def judge(self, readings: Readings, learnt: None) -> Verdict:
        check_time(readings, "flatline's length", self.length)
        clock, length = np.arange(len(readings)) + 1, self.length
        if isinstance(length, timedelta):
            clock, length = readings.moments, length // timedelta.resolution
        starts, sizes = (
            self._near_runs(readings) if self.tolerance else runs(readings.values, readings.offsets)
        )
        share = (clock[starts + sizes - 1] - clock[starts] + isinstance(self.length, int)) / length
        score = np.zeros(len(readings))
        score[grouped.ranges(starts, sizes)] = np.repeat(share, sizes)

        def explain(rows: Ints) -> Explanation:
            counts = sizes[np.searchsorted(starts, rows, "right") - 1].tolist()
            template = "The reading stays at exactly {} for {:,} rows."
            if self.tolerance:
                span = (
                    f"{self.length} rows"
                    if isinstance(self.length, int)
                    else spell_duration(self.length)
                )
                template = "{} is one of {:,} readings that move by at most "
                template += f"{self.tolerance:g} in {span}."
            reasons = wording.sentences(template, wording.exact(readings.values[rows]), counts)
            return Explanation(["stuck"] * len(rows), reasons)

        return Verdict(score, score >= 1, unknown_band(readings), explain)

    def _near_runs(self, readings: Readings) -> tuple[Ints, Ints]:
        """The rows that windows of `length` cover, whose readings all lie within the tolerance."""
        values, offsets = readings.values, readings.offsets

        def is_near(distances: Floats, rows: Ints | slice) -> Mask:
            return distances <= self.tolerance + ROUNDING * np.abs(values[rows])

        def small_steps(part: slice) -> Ints:
            rows = slice(part.start + 1, part.stop + 1)
            return rows.start + np.flatnonzero(is_near(np.abs(values[rows] - values[part]), rows))

        # Only small steps can make up such a window.
        ends = np.concatenate([small_steps(it) for it in batches.slices(max(len(values) - 1, 0))])
        calm, starts = distinct(ends - 1, ends), self._window_starts(readings, ends)
        first, last = calm.searchsorted(starts), calm.searchsorted(ends)
        at = (starts >= offsets[readings.group_of(ends)]) & (last - first == ends - starts)
        at[at] = is_near(_ranges(values[calm], first[at], last[at]), ends[at])
        starts, ends = starts[at], ends[at]
        opens = np.flatnonzero(starts > np.append(-1, ends[:-1]))
        return starts[opens], ends[np.append(opens, len(ends))[1:] - 1] - starts[opens] + 1

    def _window_starts(self, readings: Readings, ends: Ints) -> Ints:
        if isinstance(self.length, int):
            return ends - self.length + 1
        time, length = readings.moments, self.length // timedelta.resolution
        groups = zip(
            pairwise(readings.offsets),
            np.split(ends, ends.searchsorted(readings.offsets[1:-1])),
            strict=True,
        )
        return np.concatenate(
            [
                low - 1 + time[low:high].searchsorted(time[own] - length, "right")
                for (low, high), own in groups
            ]
        )


def _ranges(values: Floats, starts: Ints, ends: Ints) -> Floats:
    """Each window's highest value less its lowest. Two spans of a power of two cover any window."""
    result, powers = np.zeros(len(starts)), np.log2(ends - starts + 1).astype(np.int64)
    low = high = values
    for power in range(powers.max(initial=-1) + 1):
        at, width = powers == power, 2**power
        halves = np.array([starts[at], ends[at] - width + 1])
        result[at] = high[halves].max(axis=0) - low[halves].min(axis=0)
        low, high = np.minimum(low[:-width], low[width:]), np.maximum(high[:-width], high[width:])
    return result


def runs(values: Floats, offsets: Ints) -> tuple[Ints, Ints]:
    """The starts and sizes of the runs of two or more equal values."""
    repeats = np.zeros(len(values) + 1, bool)
    repeats[1:-1] = values[1:] == values[:-1]
    repeats[offsets] = False
    edges = np.flatnonzero(repeats[1:] != repeats[:-1])
    return edges[::2], edges[1::2] - edges[::2] + 1
