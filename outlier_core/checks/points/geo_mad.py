"""The modified z-score of each coordinate."""

from dataclasses import replace
from typing import Literal

import numpy as np

from ...model.arrays import Ints
from ...model.fields import Positive
from .. import reasons as wording
from ..base import Band, Detector, Explanation, Readings, Verdict
from ..numbers.modified_zscore import ModifiedZScore
from ..scoring import ALL_EQUAL


class GeoMad(Detector):
    """Flags points whose longitude or latitude is far from the median. Suits one compact area."""

    judges = frozenset({"points"})
    setting = "threshold"

    method: Literal["geo_mad"] = "geo_mad"
    threshold: Positive = 3
    """How many robust deviations from the median are too many."""

    def judge(self, readings: Readings) -> Verdict:
        test = ModifiedZScore(threshold=self.threshold)
        lon = test.judge(replace(readings, values=readings.values[:, 0], period=360.0))
        lat = test.judge(replace(readings, values=readings.values[:, 1], period=None))
        by_lat = np.isnan(lon.score) | (np.abs(lat.score) > np.abs(lon.score))
        score = np.where(by_lat, lat.score, lon.score)

        def band(rows: Ints) -> Band:
            parts = zip(lon.band(rows), np.clip(lat.band(rows), -90, 90), strict=True)
            return Band(*map(np.column_stack, parts))

        def explain(rows: Ints) -> Explanation:
            reasons = np.empty(len(rows), object)
            for name, axis, own in (("Longitude", lon, ~by_lat), ("Latitude", lat, by_lat)):
                told = axis.explain(rows[own[rows]]).reasons
                reasons[own[rows]] = wording.sentences(name + " {}", told)
            return Explanation(["extreme"] * len(rows), reasons.tolist())

        # A point is tested if either coordinate is. Too few rows stop both alike.
        untested = {why: rows for why, rows in lon.untested.items() if why != ALL_EQUAL}
        if equal := int(np.isnan(score).sum()) - sum(untested.values()):
            untested[ALL_EQUAL] = equal
        flagged = lon.flagged | lat.flagged
        return Verdict(score, flagged, band, explain, self.threshold, lon.steps, untested)
