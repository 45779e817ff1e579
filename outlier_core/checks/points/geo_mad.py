"""The modified z-score of each coordinate."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from ...model import wording
from ...model.arrays import Ints
from ...model.fields import Positive
from ...stats.readings import Band, Readings
from ..base import Check, Explanation, Verdict
from ..numbers.modified_zscore import ModifiedZScore
from ..scoring import ALL_EQUAL


class GeoMad(Check):
    """Flags points whose longitude or latitude is far from the median. Suits one compact area.

    Example: `{method: geo_mad, threshold: 3}`.
    """

    judges = frozenset({"points"})
    setting = "threshold"

    method: Literal["geo_mad"] = "geo_mad"
    threshold: Positive = 3
    """How many robust deviations from the median are too many."""

    def learn(self, readings: Readings) -> list[Any]:
        return [ModifiedZScore().learn(axis) for axis in _axes(readings)]

    def judge(self, readings: Readings, learnt: list[Any]) -> Verdict:
        lon, lat = map(ModifiedZScore(threshold=self.threshold).judge, _axes(readings), learnt)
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


def _axes(readings: Readings) -> tuple[Readings, Readings]:
    lon, lat = readings.values.T
    return replace(readings, values=lon, period=360.0), replace(readings, values=lat, period=None)
