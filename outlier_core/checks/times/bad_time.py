"""Times far from all the others."""

from typing import Literal

import numpy as np

from ...model import wording
from ...model.arrays import DAY, Ints, Mask
from ...model.terms import Grade
from ...stats.readings import Readings
from ...stats.tails import LARGEST_CROWD
from ..base import Check, Explanation, Verdict
from ..scoring import unknown_band

SHORTEST_GAP = 365
"""In days. A logger may well pause for less."""
_FEWEST = 10
_FAR, _STRAYS = 10, 0.02
"""A share of the rows may be strays, if their gap is so many times the others' span."""
_CLOCK_ORIGINS = ["0001", "1601", "1753", "1899-12-30", "1904", "1970", "1980", "2000"]
_NEVER = ["2038-01-19", "2099-12-31", "2106-02-07", "2999-12-31", "9999-12-31"]
_DEFAULT_DAYS = np.array([*_CLOCK_ORIGINS, *_NEVER], "datetime64[D]").astype(np.int64)
_RUNS_ON = 31
"""For so many days, a clock that was reset may count on from its origin."""

Days = tuple[int, int]
"""The first and the last believable day since 1970."""


class BadTime(Check):
    """Flags times that lie far from all the others. They then stay out of resampling.

    Example: `{method: bad_time}`.
    """

    judges = frozenset({"times"})
    reach = "all"
    is_rule = uses_time = needs_time = True

    method: Literal["bad_time"] = "bad_time"

    def learn(self, readings: Readings) -> Days | None:
        return usual_days(*np.unique(readings.moments // DAY, return_counts=True))

    def judge(self, readings: Readings, learnt: Days | None) -> Verdict:
        days = readings.moments // DAY
        score = (days - days.clip(*learnt)).astype(float) if learnt else np.zeros(len(days))

        def explain(rows: Ints) -> Explanation:
            reasons = wording.sentences(
                "The time {} is {:,.0f} days {} the others.",
                (
                    str(it).replace("T", " ")
                    for it in readings.clock[rows].view("M8[us]").astype("M8[s]")
                ),
                np.abs(score[rows]),
                wording.sides(score[rows], "after", "before"),
            )
            grades: list[Grade] = ["fault" if it else "suspect" for it in _is_default(days[rows])]
            return Explanation(["bad_time"] * len(rows), reasons, grades)

        return Verdict(score, score != 0, unknown_band(readings), explain)


def usual_days(days: Ints, counts: Ints) -> Days | None:
    """From the rising days that have rows, and how many each has. None if all are believable."""
    edges = np.flatnonzero(np.diff(days, prepend=-np.inf, append=np.inf) > SHORTEST_GAP)
    if len(edges) < 3 or counts.sum() < _FEWEST:
        return None
    first, last = days[edges[:-1]], days[edges[1:] - 1]
    share = np.add.reduceat(counts, edges[:-1]) / counts.sum()
    is_default = _is_default(first) & _is_default(last)
    could_stray = share <= np.where(is_default, LARGEST_CROWD, max(_STRAYS, 1 / counts.sum()))
    if share[could_stray].sum() > LARGEST_CROWD:
        return None  # sparse times, such as one a year
    low, high = np.flatnonzero(~could_stray)[[0, -1]]

    def is_near(at: int, gap: int) -> bool:
        return bool(gap < (1 if is_default[at] else _FAR) * (last[high] - first[low]))

    while low > 0 and is_near(low - 1, first[low] - last[low - 1]):
        low -= 1
    while high + 1 < len(first) and is_near(high + 1, first[high + 1] - last[high]):
        high += 1
    return None if high - low + 1 == len(first) else (int(first[low]), int(last[high]))


def _is_default(days: Ints) -> Mask:
    since = days[:, None] - _DEFAULT_DAYS
    return np.asarray(((since >= -1) & (since <= _RUNS_ON)).any(axis=1))
