"""Distance from the mean, in standard deviations."""

from itertools import count
from typing import Literal

import numpy as np

from ...model.fields import Positive
from ...stats import grouped
from ...stats.readings import Readings
from ...stats.scale import standard_deviations
from ..scoring import Fit, Parametric, Spread


class ZScore(Parametric):
    """Flags values far from the mean. Suits only data that is close to normal.

    Example: `{method: zscore, threshold: 3}`.
    For the largest possible score: Shiffler (1988), "Maximum Z scores and outliers".
    """

    setting = "threshold"

    method: Literal["zscore"] = "zscore"
    threshold: Positive = 3
    """How many sample standard deviations from the mean are too many."""

    def estimate(self, readings: Readings) -> Spread:
        values, offsets = readings.values, readings.offsets
        mean = grouped.means(values, offsets)
        fewest = self._fewest_rows() if readings.is_reference is None else 3
        return Spread.of(readings, mean, standard_deviations(values, offsets, mean), fewest)

    def fit(self, readings: Readings, estimate: Spread) -> Fit:
        score = estimate.scores(readings)
        # This test, unlike the others, also flags a score that only meets its threshold.
        for tie in (self.threshold, -self.threshold):
            score[score == tie] = np.nextafter(tie, 2 * tie)
        return estimate.fit(readings, score, self.threshold, "standard deviations")

    def _fewest_rows(self) -> int:
        """Among n values, no score can pass (n - 1) / sqrt(n)."""
        threshold = min(self.threshold, 1e6)
        return next(n for n in count(int(threshold**2) + 1) if (n - 1) / n**0.5 >= threshold)
