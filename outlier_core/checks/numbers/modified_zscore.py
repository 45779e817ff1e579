"""Distance from the median, in robust deviations."""

from typing import Literal

from ...model.arrays import Floats, Ints, Mask
from ...model.fields import Positive
from ...stats import grouped
from .. import reasons as wording
from ..base import Band, Explanation, Readings
from ..scoring import (
    DEVIATION_STEPS,
    MAD_TO_SIGMA,
    MEAN_AD_UNITS,
    Fit,
    Spread,
    Statistical,
    distances,
    or_mean_deviation,
    steps_around,
)


class ModifiedZScore(Statistical):
    """Flags values far from the median, measured by the median absolute deviation (MAD)."""

    setting = "threshold"

    method: Literal["modified_zscore"] = "modified_zscore"
    threshold: Positive = 3
    """How many robust deviations from the median are too many."""

    def fit(self, readings: Readings) -> Fit:
        values, offsets = grouped.select(readings.values, readings.offsets, readings.learn)
        median, sigma, tied = robust_spread(values, offsets)
        spread = Spread.of(readings, median, sigma, fewest=3)
        score = spread.scores()

        def explain(rows: Ints, shown: Floats, band: Band) -> Explanation:
            units = robust_units(tied[readings.group_of(rows)])
            reasons = wording.deviations(shown, score[rows], units, band.expected)
            return Explanation(["extreme"] * len(rows), reasons)

        return Fit(
            score,
            self.threshold,
            lambda rows: spread.band(rows, self.threshold),
            explain,
            steps_around(self.threshold, DEVIATION_STEPS),
            spread.untested,
        )


def robust_spread(values: Floats, offsets: Ints) -> tuple[Floats, Floats, Mask]:
    """Each group's median and robust deviation, and whether its MAD was 0."""
    median = grouped.medians(values, offsets)
    mad = grouped.medians(distances(values, offsets, median), offsets)
    return median, *or_mean_deviation(mad * MAD_TO_SIGMA, values, offsets, median)


def robust_units(tied: Mask) -> list[str]:
    return [MEAN_AD_UNITS if it else "robust deviations" for it in tied.tolist()]
