"""The config of `auto`, and of each of its tests as a method of its own."""

from dataclasses import replace
from typing import ClassVar, Literal

from ...model.terms import Cause
from ...stats import circle
from ...stats.readings import Readings
from .. import reference
from ..base import Verdict
from ..scoring import Contextual, Fit
from .chain import fit_numbers
from .flags import CUTOFFS
from .geo.chain import fit_points


class Chain(Contextual):
    """Runs the chain. The score is a multiple of the limit that the data itself sets."""

    causes: ClassVar[tuple[Cause, ...] | None] = None
    """The only ones to report, with no evidence weighed."""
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

    def fit(self, readings: Readings) -> Fit:
        cutoff = CUTOFFS[self.sensitivity]
        is_point = readings.values.ndim == 2
        fit = (
            fit_points(readings, cutoff) if is_point else fit_numbers(readings, cutoff, self.causes)
        )
        return replace(fit, models={name: used for name, used in fit.models.items() if len(used)})


class Auto(Chain):
    """Picks a model for each column and group, and grades what departs from it.

    Example: `{method: auto, sensitivity: normal}`.
    """

    judges = frozenset({"numbers", "points"})
    reach = "all"
    consults = 5

    method: Literal["auto"] = "auto"


class Extreme(Chain):
    """Flags values beyond a gap that the tail before it cannot explain.

    Hill (1975), "A simple general approach to inference about the tail of a distribution".
    """

    causes = ("extreme",)
    uses_time = False

    method: Literal["extreme"] = "extreme"


class UnitSlip(Chain):
    """Flags values and stretches that are right but for a power of ten."""

    causes = ("unit_slip",)

    method: Literal["unit_slip"] = "unit_slip"


class Spike(Chain):
    """Flags up to five readings that jump away from a series and back."""

    causes = ("spike",)
    needs_time = True

    method: Literal["spike"] = "spike"


class Stuck(Chain):
    """Flags a reading that stays put, or only twitches, for far longer than it otherwise does."""

    causes = ("stuck",)
    needs_time = True

    method: Literal["stuck"] = "stuck"


class Offset(Chain):
    """Flags a stretch that jumps to another level and back."""

    causes = ("offset",)
    needs_time = True
    consults = Auto.consults

    method: Literal["offset"] = "offset"


class Noise(Chain):
    """Flags a stretch that is far noisier than the series otherwise gets."""

    causes = ("noise",)
    needs_time = True

    method: Literal["noise"] = "noise"


class Inconsistent(Chain):
    """Flags values that disagree with closely related columns."""

    causes = ("inconsistent",)
    consults = 2

    method: Literal["inconsistent"] = "inconsistent"


class Drift(Chain):
    """Flags a group that steps or drifts away from the others that it used to follow."""

    causes = ("drift", "inconsistent")
    needs_time = True
    reach = "all"

    method: Literal["drift"] = "drift"
