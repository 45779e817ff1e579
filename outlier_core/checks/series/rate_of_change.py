"""A stated limit on how fast a series may move."""

from datetime import timedelta
from typing import Literal

import numpy as np

from ...model import wording
from ...model.arrays import Floats, Ints
from ...model.fields import Duration, Positive, spell_duration
from ...stats import circle, grouped
from ...stats.readings import Band, Readings
from ..base import Check, Explanation, Verdict
from ..lengths import check_time
from ..scoring import Fit, verdict_of

_LONGEST_EXCURSION = 5


class RateOfChange(Check):
    """Flags a reading that has moved too fast since the one before. The way back is no fault.

    Example: `{method: rate_of_change, max: 2, per: 1h}`. From the QARTOD manuals of the U.S. IOOS.
    """

    is_rule = uses_time = True

    method: Literal["rate_of_change"] = "rate_of_change"
    max: Positive
    """The largest change allowed, up or down."""
    per: Duration | None = None
    """The time in which it is allowed, such as 1h. Default: from one reading to the next."""

    @np.errstate(all="ignore")
    def judge(self, readings: Readings, learnt: None) -> Verdict:
        check_time(readings, "rate_of_change's per", self.per or 1)
        values, rows = circle.along_series(readings).values, np.arange(len(readings))
        before = rows - 1
        before[grouped.firsts(readings.offsets)] += 1

        def allowed(at: Ints, since: Ints) -> Floats:
            if self.per is None:
                return np.full(len(at), self.max)
            hours = (readings.moments[at] - readings.moments[since]) / (
                self.per / timedelta.resolution
            )
            return np.where(hours > 0, self.max * hours, self.max)

        def scores(at: Ints, since: Ints) -> Floats:
            # 0.3 - 0.1 is a little over 0.2 in binary.
            return (values[at] - values[since]) / allowed(at, since) * (1 - 1e-9)

        score = scores(rows, before)
        jumps = np.flatnonzero(np.abs(score) > 1)
        left, group = -np.inf, readings.group_of(jumps)
        for row, start in zip(jumps.tolist(), readings.offsets[group].tolist(), strict=True):
            if left < start or row - left > _LONGEST_EXCURSION + 1:
                left = row - 1
            elif abs(back := scores(np.array([row]), np.array([left]))[0]) <= 1:
                score[row], before[row], left = back, left, -np.inf

        def band(at: Ints) -> Band:
            last, reach = values[before[at]], allowed(at, before[at])
            return Band(last, last - reach, last + reach)

        def explain(at: Ints, shown: Floats, band: Band) -> Explanation:
            change, reach = np.abs(values[at] - values[before[at]]), allowed(at, before[at])
            rate = f" at {self.max:g} per {spell_duration(self.per)}" if self.per else ""
            reasons = wording.sentences(
                "{} is {} {} the {} before it, where up to {} is allowed" + rate + ".",
                wording.exact(shown),
                wording.rounded(change, reach),
                wording.sides(score[at]),
                wording.exact(readings.values[before[at]]),
                wording.rounded(reach, change),
            )
            return Explanation(["too_fast"] * len(at), reasons)

        return verdict_of(Fit(score, 1, band, explain), readings)
