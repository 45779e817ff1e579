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
        values, time = circle.along_series(readings).values, readings.moments

        def allowed(elapsed: Ints) -> Floats:
            if self.per is None:
                return np.broadcast_to(self.max, elapsed.shape)
            return np.where(
                elapsed > 0, elapsed * (self.max / (self.per / timedelta.resolution)), self.max
            )

        def scores(change: Floats, elapsed: Ints) -> Floats:
            # 0.3 - 0.1 is a little over 0.2 in binary.
            return change * (1 - 1e-9) / allowed(elapsed)

        score = scores(*(grouped.steps(it, readings.offsets) for it in (values, time)))
        jumps, left = np.flatnonzero((score > 1) | (score < -1)), -1
        # Each jump, as seen from the reading before each of the last few rows.
        since = (jumps[:, None] - np.arange(_LONGEST_EXCURSION + 2)).clip(0)
        backs = scores(values[jumps, None] - values[since], time[jumps, None] - time[since])
        starts = readings.offsets[readings.group_of(jumps)]
        for row, start, back in zip(jumps.tolist(), starts.tolist(), backs.tolist(), strict=True):
            if left < start or row - left >= len(back):
                left = row - 1
            elif abs(back[row - left]) <= 1:
                score[row], left = back[row - left], -1

        def before(at: Ints) -> Ints:
            return np.maximum(at - 1, readings.offsets[readings.group_of(at)])

        def band(at: Ints) -> Band:
            last, reach = values[before(at)], allowed(time[at] - time[before(at)])
            return Band(last, last - reach, last + reach)

        def explain(at: Ints, shown: Floats, band: Band) -> Explanation:
            change, reach = (
                np.abs(values[at] - values[before(at)]),
                allowed(time[at] - time[before(at)]),
            )
            rate = f" at {self.max:g} per {spell_duration(self.per)}" if self.per else ""
            reasons = wording.sentences(
                "{} is {} {} the {} before it, where up to {} is allowed" + rate + ".",
                wording.exact(shown),
                wording.rounded(change, reach),
                wording.sides(score[at]),
                wording.exact(readings.values[before(at)]),
                wording.rounded(reach, change),
            )
            return Explanation(["too_fast"] * len(at), reasons)

        return verdict_of(Fit(score, 1, band, explain), readings)
