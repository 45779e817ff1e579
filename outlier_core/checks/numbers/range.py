"""Stated limits."""

from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from ...model import wording
from ...model.arrays import Ints
from ...stats.readings import Band, Readings
from ..base import Check, Explanation, Verdict
from ..scoring import beyond


class Range(Check):
    """Flags values outside stated limits. The score is the distance past the limit."""

    reach = "row"
    is_rule = True

    method: Literal["range"] = "range"
    min: float | None = None
    """The lowest value allowed."""
    max: float | None = None
    """The highest value allowed."""

    @model_validator(mode="after")
    def _has_limits(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("Give min, max or both.")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"min ({self.min:g}) is above max ({self.max:g}).")
        return self

    def judge(self, readings: Readings, learnt: None) -> Verdict:
        values = readings.values
        score = np.clip(values, self.min, self.max)
        np.subtract(values, score, out=score)
        limits = np.array([None, self.min, self.max], float)

        def band(rows: Ints) -> Band:
            return Band(*np.repeat(limits[:, None], len(rows), axis=1))

        def explain(rows: Ints) -> Explanation:
            lowest, highest = wording.exact(limits[1:])
            sides = wording.sides(
                score[rows], f"above the maximum of {highest}", f"below the minimum of {lowest}"
            )
            reasons = wording.sentences("{} is {}.", wording.exact(values[rows]), sides)
            return Explanation(["out_of_range"] * len(rows), reasons)

        return Verdict(score, beyond(score, 0), band, explain)
