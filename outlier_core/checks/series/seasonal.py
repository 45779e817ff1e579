"""Distance from a robust trend plus seasonal profiles."""

from datetime import timedelta
from typing import Annotated, Literal

import numpy as np

from ...model import wording
from ...model.arrays import Floats, Ints
from ...model.fields import Positive, listed, spell_duration
from ...stats import grouped
from ...stats.decomposition import Decomposition
from ...stats.readings import Band, Readings
from ...stats.scale import ROUNDING, is_noise, robust_spread
from ..base import Explanation
from ..lengths import RowsOrDuration, check_time
from ..scoring import (
    ALL_EQUAL,
    DEVIATION_STEPS,
    Contextual,
    Fit,
    steps_around,
    tally,
    too_few,
    units_of,
)

_FEWEST = 8
_NORMAL_NINTH_DECILE = 1.645


class Seasonal(Contextual):
    """Flags values far from their trend and cycles: faults, and events such as holidays too.

    Example: `{method: seasonal, periods: [1D, 1W], threshold: 4}`.
    """

    uses_time = True
    setting = "threshold"

    method: Literal["seasonal"] = "seasonal"
    periods: Annotated[list[RowsOrDuration] | None, listed(int | str | list[int | str])] = None
    """Cycle lengths, in rows or as durations such as 1D. Default: found from the data."""
    threshold: Positive = 4
    """How many robust deviations from the expected value are too many."""

    def fit(self, readings: Readings) -> Fit:
        offsets, values = readings.offsets, readings.values
        check_time(readings, "seasonal's periods", *self.periods or ())
        series = Decomposition.of(readings)
        named = self._stated(series) if self.periods else series.find_periods()
        expected = series.expect(list(named.values()))
        residuals = values - expected
        residuals[np.abs(residuals) <= 10 * ROUNDING * np.abs(expected)] = 0
        _, sigma, tied = robust_spread(*grouped.select(residuals, offsets, readings.learn))
        # Half of all residuals may be tiny, as by night. The MAD alone would then flag every day.
        [wide] = grouped.quantiles(np.abs(residuals), offsets, readings.learn, 0.9)
        sigma = np.maximum(sigma, wide / _NORMAL_NINTH_DECILE)
        low, high = grouped.quantiles(values, offsets, readings.learn, 0, 1)
        reasons = {too_few(_FEWEST): series.sizes < _FEWEST, ALL_EQUAL: is_noise(high - low, high)}
        # A perfect fit has no spread, yet every value was tested.
        sigma = np.where(sigma > 0, sigma, 1e-6 * (high - low))
        sigma[np.logical_or(*reasons.values())] = np.nan
        score = residuals / grouped.each(sigma, offsets)

        def band(rows: Ints) -> Band:
            reach = self.threshold * sigma[readings.group_of(rows)]
            return Band(expected[rows], expected[rows] - reach, expected[rows] + reach)

        def explain(rows: Ints, shown: Floats, band: Band) -> Explanation:
            units = units_of(tied[readings.group_of(rows)])
            told = wording.deviations(shown, score[rows], units, band.expected)
            return Explanation(["extreme"] * len(rows), told)

        uses = {f"A trend and {name}.": ~np.isnan(period) for name, period in named.items()}
        uses["A trend alone: no cycle repeats often enough."] = ~np.any([*uses.values()], axis=0)
        models = {name: np.flatnonzero(used & (sigma > 0)) for name, used in uses.items()}
        models = {name: groups for name, groups in models.items() if len(groups)}
        steps = steps_around(self.threshold, DEVIATION_STEPS)
        return Fit(score, self.threshold, band, explain, steps, tally(offsets, reasons), models)

    def _stated(self, series: Decomposition) -> dict[str, Floats]:
        named = {}
        length: float | Floats
        for period in self.periods or []:
            if isinstance(period, timedelta):
                name, length = spell_duration(period), period / timedelta.resolution
            else:
                name, length = f"{period} rows", period * series.interval
            fits = series.sizes * series.interval >= 2 * length
            named[f"the stated cycle of {name}"] = np.where(fits, length, np.nan)
        return named
