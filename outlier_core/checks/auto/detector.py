"""The detector's config, and the choice between values and points."""

from dataclasses import replace
from typing import Literal

from ...stats import circle
from ...stats.readings import Readings
from .. import reference
from ..base import Verdict
from ..scoring import Contextual, Fit
from .parts import CUTOFFS
from .points import fit_points
from .values import fit_values


class Auto(Contextual):
    """Picks a model for each column and group, and flags only what is plainly wrong.

    The score is a multiple of that model's limit.
    """

    judges = frozenset({"numbers", "points"})
    uses_time = True
    setting = "sensitivity"

    method: Literal["auto"] = "auto"
    sensitivity: Literal["low", "normal", "high"] = "normal"
    """High flags from three quarters of the normal limit, and low from one and a half times it."""

    def unroll(self, readings: Readings) -> Readings:
        if readings.time is None:
            return circle.about(readings, circle.mean_directions(readings))
        return circle.along_series(readings)

    def judge_together(self, readings: Readings) -> Verdict:
        return reference.reference_first(super().judge_together, readings)

    def fit(self, readings: Readings) -> Fit:
        fit_kind = fit_points if readings.values.ndim == 2 else fit_values
        fit = fit_kind(readings, CUTOFFS[self.sensitivity])
        return replace(fit, models={name: used for name, used in fit.models.items() if len(used)})
