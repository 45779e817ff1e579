"""The config of `auto`, and the choice between values and points."""

from dataclasses import replace
from typing import Literal

from ...stats import circle
from ...stats.readings import Readings
from .. import reference
from ..base import Verdict
from ..scoring import Contextual, Fit
from .chain import fit_numbers
from .flags import CUTOFFS
from .geo.chain import fit_points


class SelfCalibrating(Contextual):
    """The score is a multiple of a limit that the data itself sets."""

    uses_time = True
    setting = "sensitivity"

    sensitivity: Literal["low", "normal", "high"] = "normal"
    """High flags from three quarters of the normal limit, and low from one and a half times it."""

    def unroll(self, readings: Readings) -> Readings:
        if readings.time is None:
            return circle.about(readings, circle.mean_directions(readings))
        return circle.along_series(readings)

    def judge_together(self, readings: Readings) -> Verdict:
        return reference.reference_first(super().judge_together, readings)


class Auto(SelfCalibrating):
    """Picks a model for each column and group, and grades what departs from it.

    Example: `{method: auto, sensitivity: normal}`.
    """

    judges = frozenset({"numbers", "points"})
    reach = "all"
    consults = 5

    method: Literal["auto"] = "auto"

    def fit(self, readings: Readings) -> Fit:
        fit_kind = fit_points if readings.values.ndim == 2 else fit_numbers
        fit = fit_kind(readings, CUTOFFS[self.sensitivity])
        return replace(fit, models={name: used for name, used in fit.models.items() if len(used)})
