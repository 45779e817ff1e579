"""The detector's config, and the choice between values and points."""

from dataclasses import replace
from typing import Literal

from ...stats import circular
from .. import reference
from ..base import Readings, Verdict
from ..scoring import Fit, Statistical
from .parts import CUTOFFS
from .points import fit_points
from .values import fit_values


class Auto(Statistical):
    """Picks a model for each column and group, and flags only what is plainly wrong.

    The score is a multiple of that model's limit.
    """

    judges = frozenset({"values", "points"})
    uses_time = True
    setting = "sensitivity"

    method: Literal["auto"] = "auto"
    sensitivity: Literal["low", "normal", "high"] = "normal"
    """High flags from three quarters of the normal limit, and low from one and a half times it."""

    @staticmethod
    def unroll(readings: Readings) -> Readings:
        unroll = circular.about_centre if readings.time is None else circular.along_series
        return unroll(readings)

    def judge(self, readings: Readings) -> Verdict:
        return reference.reference_first(super().judge, readings)

    def fit(self, readings: Readings) -> Fit:
        fit_kind = fit_points if readings.values.ndim == 2 else fit_values
        fit = fit_kind(readings, CUTOFFS[self.sensitivity])
        return replace(fit, models={name: used for name, used in fit.models.items() if len(used)})
