"""The default detector."""

from typing import Literal

from ..base import Detector, Readings, Verdict
from ..geo_mad import GeoMad
from ..modified_zscore import ModifiedZScore


class Auto(Detector):
    """Picks a model for each column and group from the data."""

    judges = frozenset({"values", "points"})
    uses_time = True
    setting = "sensitivity"

    method: Literal["auto"] = "auto"
    sensitivity: Literal["low", "normal", "high"] = "normal"

    def judge(self, readings: Readings) -> Verdict:
        method = GeoMad if readings.values.ndim == 2 else ModifiedZScore
        return method(threshold=6).judge(readings)
