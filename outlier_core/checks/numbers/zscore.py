"""Distance from the mean, in standard deviations."""

from itertools import count
from typing import Literal

import numpy as np

from ...model.arrays import Floats, Ints
from ...model.fields import Positive
from ...stats import grouped
from .. import reasons as wording
from ..base import Band, Explanation, Readings
from ..scoring import DEVIATION_STEPS, Fit, Spread, Statistical, distances, steps_around


class ZScore(Statistical):
    """Flags values far from the mean. Suits only data that is close to normal."""

    setting = "threshold"

    method: Literal["zscore"] = "zscore"
    threshold: Positive = 3
    """How many sample standard deviations from the mean are too many."""

    def fit(self, readings: Readings) -> Fit:
        values, offsets = grouped.select(readings.values, readings.offsets, readings.learn)
        mean = grouped.means(values, offsets)
        fewest = 3 if readings.learn is not None else self._fewest_rows()
        spread = Spread.of(readings, mean, standard_deviations(values, offsets, mean), fewest)
        score = spread.scores()
        # This test, unlike the others, also flags a score that only meets its threshold.
        for tie in (self.threshold, -self.threshold):
            score[score == tie] = np.nextafter(tie, 2 * tie)

        def explain(rows: Ints, shown: Floats, band: Band) -> Explanation:
            units = ["standard deviations"] * len(rows)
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

    def _fewest_rows(self) -> int:
        """Among n values, no score can pass (n - 1) / sqrt(n)."""
        threshold = min(self.threshold, 1e6)
        return next(n for n in count(int(threshold**2) + 1) if (n - 1) / n**0.5 >= threshold)


def standard_deviations(values: Floats, offsets: Ints, mean: Floats) -> Floats:
    away = distances(values, offsets, mean)
    # Squares of extreme numbers leave the range of a float. Shares of the largest don't.
    largest = grouped.reduce(np.maximum, away, offsets)
    away /= grouped.each(largest, offsets)
    squares = grouped.reduce(np.add, np.square(away, out=away), offsets)
    return largest * np.sqrt(squares / (np.diff(offsets) - 1))
