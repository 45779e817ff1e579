"""The modified z-score within a window around each value."""

from datetime import timedelta
from typing import Literal

import numpy as np

from ...model import wording
from ...model.arrays import Floats, Ints
from ...model.fields import Positive
from ...stats import batches, grouped
from ...stats.readings import Band, Readings
from ...stats.scale import is_noise
from ..base import Explanation
from ..lengths import RowsOrDuration, check_time
from ..scoring import DEVIATION_STEPS, Contextual, Fit, steps_around, too_few, units_of

_FEWEST = 3


class Hampel(Contextual):
    """Flags values far from the median of the readings around them.

    Example: `{method: hampel, window: 6h, threshold: 3}`.
    Pearson, Neuvo, Astola and Gabbouj (2016), "Generalized Hampel filters".
    """

    uses_time = True
    setting = "threshold"

    method: Literal["hampel"] = "hampel"
    window: RowsOrDuration = 25
    """The window's whole width: a number of rows, or a duration such as 6h."""
    threshold: Positive = 3
    """How many robust deviations from the window's median are too many."""

    def fit(self, readings: Readings) -> Fit:
        from ...stats.kernels import read_only
        from ...stats.kernels.sliding_window import slide

        check_time(readings, "hampel's window", self.window)
        values = read_only(readings.values)
        median, sigma, score = (np.empty(len(values)) for _ in range(3))
        tied = np.empty(len(values), bool)

        def fill(start: int) -> list[int]:
            part = slice(start, min(start + batches.ROWS, len(values)))
            starts, ends = self._windows(readings, part)
            slide(values, starts, ends, median[part], sigma[part], tied[part])
            few = ends - starts < _FEWEST
            untested = few | is_noise(sigma[part], median[part])
            sigma[part][untested] = np.nan
            score[part] = (values[part] - median[part]) / sigma[part]
            return [int(few.sum()), int((untested & ~few).sum())]

        counts = batches.in_threads(fill, range(0, len(values), batches.ROWS))
        reasons = f"{too_few(_FEWEST)} in its window", "all values in its window are equal"
        totals = zip(reasons, map(sum, zip(*counts, strict=True)), strict=False)

        def band(rows: Ints) -> Band:
            reach = self.threshold * sigma[rows]
            return Band(median[rows], median[rows] - reach, median[rows] + reach)

        def explain(rows: Ints, shown: Floats, band: Band) -> Explanation:
            reasons = wording.deviations(shown, score[rows], units_of(tied[rows]), band.expected)
            return Explanation(["spike"] * len(rows), reasons)

        steps = steps_around(self.threshold, DEVIATION_STEPS)
        return Fit(score, self.threshold, band, explain, steps, {why: n for why, n in totals if n})

    def _windows(self, readings: Readings, part: slice) -> tuple[Ints, Ints]:
        """Where each row's window starts and ends."""
        from ...stats.kernels import read_only
        from ...stats.kernels.sliding_window import time_windows

        rows, offsets = np.arange(part.start, part.stop), readings.offsets
        lowest, highest = readings.group_of(rows[[0, -1]])
        offsets = offsets[lowest : highest + 2]
        own = offsets.clip(part.start, part.stop) - part.start
        first, end = grouped.each(offsets[:-1], own), grouped.each(offsets[1:], own)
        if isinstance(self.window, int):
            starts = rows - self.window // 2
            return np.maximum(starts, first), np.minimum(starts + self.window, end)
        half = self.window // timedelta(microseconds=2)
        return time_windows(read_only(readings.moments), rows, first.copy(), end.copy(), half)
