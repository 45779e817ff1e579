"""Tukey's fences."""

from typing import Literal

import numpy as np

from ...model import wording
from ...model.arrays import Floats, Ints
from ...model.fields import Positive
from ...stats import grouped
from ...stats.readings import Band, Readings
from ...stats.scale import ROUNDING, or_mean_deviation
from ..base import Explanation
from ..scoring import Fit, Parametric, Spread, steps_around, tally

_IQR_IN_SIGMAS = 1.3489795003921634
_STAND_IN = " (from the mean absolute deviation, as the quartiles are equal)"


class Tukey(Parametric):
    """Flags values far outside the quartiles. The score is that distance, in IQRs.

    Example: `{method: tukey, k: 1.5}`.
    Tukey (1977), "Exploratory data analysis".
    """

    setting = "k"

    method: Literal["tukey"] = "tukey"
    k: Positive = 1.5
    """How many interquartile ranges the fences lie outside the quartiles."""

    def estimate(self, readings: Readings) -> tuple[Floats, Floats, Spread]:
        values, offsets = readings.values, readings.offsets
        low, median, high = grouped.quantiles(values, offsets, None, 0.25, 0.5, 0.75)
        sigma, tied = or_mean_deviation((high - low) / _IQR_IN_SIGMAS, values, offsets, median)
        iqr = np.where(tied, sigma * _IQR_IN_SIGMAS, high - low)
        return low, high, Spread.of(readings, median, iqr, 4, tied)

    def fit(self, readings: Readings, estimate: tuple[Floats, Floats, Spread]) -> Fit:
        low, high, spread = estimate

        score = np.clip(readings.values, *(grouped.each(q, readings.offsets) for q in (low, high)))
        np.subtract(readings.values, score, out=score)
        # A value on the fence stays inside it, however its decimals were rounded.
        score /= grouped.each(spread.width * (1 + ROUNDING), readings.offsets)

        def band(rows: Ints) -> Band:
            group = readings.group_of(rows)
            reach = self.k * spread.width[group]
            return Band(spread.centre[group], low[group] - reach, high[group] + reach)

        def explain(rows: Ints, shown: Floats, band: Band) -> Explanation:
            reasons = wording.sentences(
                "{} is {} interquartile ranges{} {} quartile, past the fence at {}.",
                wording.exact(shown),
                wording.rounded(np.abs(score[rows])),
                [
                    _STAND_IN if it else ""
                    for it in spread.is_stand_in[readings.group_of(rows)].tolist()
                ],
                wording.sides(score[rows], "above the upper", "below the lower"),
                wording.rounded(np.where(score[rows] > 0, band.upper, band.lower), shown),
            )
            return Explanation(["extreme"] * len(rows), reasons)

        steps = steps_around(self.k, (1, 1.3, 1.5, 2, 2.5, 3, 4, 6))
        return Fit(score, self.k, band, explain, steps, tally(readings.offsets, spread.untestable))
