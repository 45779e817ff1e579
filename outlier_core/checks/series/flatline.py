"""Runs of one value."""

from datetime import timedelta
from typing import Literal

import numpy as np

from ...model import wording
from ...model.arrays import Floats, Ints
from ...stats import grouped
from ...stats.readings import Readings
from ..base import Check, Explanation, Verdict
from ..lengths import RowsOrDuration, check_time
from ..scoring import unknown_band


class Flatline(Check):
    """Flags every reading of a run of equal ones. The score is the run's share of `length`."""

    is_rule = True
    uses_time = True

    method: Literal["flatline"] = "flatline"
    length: RowsOrDuration = 10
    """The shortest run to flag: a number of rows, or a duration such as 2h."""

    def judge(self, readings: Readings, learnt: None) -> Verdict:
        check_time(readings, "flatline's length", self.length)
        starts, sizes = runs(readings.values, readings.offsets)
        if isinstance(self.length, timedelta):
            time = readings.moments
            share = (time[starts + sizes - 1] - time[starts]) / (self.length / timedelta.resolution)
        else:
            share = sizes / self.length
        score = np.zeros(len(readings))
        score[grouped.ranges(starts, sizes)] = np.repeat(share, sizes)

        def explain(rows: Ints) -> Explanation:
            return explain_runs(
                readings.values[rows], sizes[np.searchsorted(starts, rows, "right") - 1]
            )

        return Verdict(score, score >= 1, unknown_band(readings), explain)


def runs(values: Floats, offsets: Ints) -> tuple[Ints, Ints]:
    """The starts and sizes of the runs of two or more equal values."""
    repeats = np.zeros(len(values) + 1, bool)
    repeats[1:-1] = values[1:] == values[:-1]
    repeats[offsets] = False
    edges = np.flatnonzero(repeats[1:] != repeats[:-1])
    return edges[::2], edges[1::2] - edges[::2] + 1


def explain_runs(values: Floats, sizes: Ints) -> Explanation:
    template = "The reading stays at exactly {} for {:,} rows."
    reasons = wording.sentences(template, wording.exact(values), sizes.tolist())
    return Explanation(["stuck"] * len(values), reasons)
