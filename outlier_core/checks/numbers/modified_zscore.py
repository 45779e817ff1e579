"""Distance from the median, in robust deviations."""

from typing import Literal

from ...model.fields import Positive
from ...stats.readings import Readings
from ...stats.scale import robust_spread
from ..scoring import Fit, Parametric, Spread


class ModifiedZScore(Parametric):
    """Flags values far from the median, measured by the median absolute deviation (MAD).

    Example: `{method: modified_zscore, threshold: 3.5}`.
    Iglewicz and Hoaglin (1993), "How to detect and handle outliers".
    """

    setting = "threshold"

    method: Literal["modified_zscore"] = "modified_zscore"
    threshold: Positive = 3
    """How many robust deviations from the median are too many."""

    def estimate(self, readings: Readings) -> Spread:
        median, sigma, tied = robust_spread(readings.values, readings.offsets)
        return Spread.of(readings, median, sigma, 3, tied)

    def fit(self, readings: Readings, estimate: Spread) -> Fit:
        return estimate.fit(
            readings, estimate.scores(readings), self.threshold, "robust deviations"
        )
