"""Stated limits."""

import calendar
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from ...model import wording
from ...model.arrays import Floats, Ints
from ...model.errors import ConfigError
from ...model.fields import Model
from ...stats import grouped
from ...stats.readings import Band, Readings
from ..base import Check, Explanation, Verdict
from ..scoring import beyond

_MONTHS = {name[:3].lower(): number for number, name in enumerate(calendar.month_name) if name}

Month = Annotated[
    int, BeforeValidator(lambda it: _MONTHS.get(str(it)[:3].lower(), it)), Field(ge=1, le=12)
]
Label = Annotated[str, BeforeValidator(str)]


class Limits(Model):
    min: float | None = None
    """The lowest value allowed."""
    max: float | None = None
    """The highest value allowed."""

    @model_validator(mode="after")
    def _are_in_order(self) -> Self:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"min ({self.min:g}) is above max ({self.max:g}).")
        return self

    def laid_over(self, limits: Floats) -> None:
        """Writes the limits that are given into an array of months by (min, max)."""
        for side, limit in enumerate((self.min, self.max)):
            if limit is not None:
                limits[..., side] = limit


class MonthlyLimits(Limits):
    by_month: dict[Month, Limits] = Field(default_factory=dict)
    """Other limits for some months, by number or name."""

    def laid_over(self, limits: Floats) -> None:
        super().laid_over(limits)
        for month, own in self.by_month.items():
            own.laid_over(limits[..., month - 1, :])


class Range(Check, MonthlyLimits):
    """Flags values outside stated limits. The score is the distance past the limit.

    Example: `{method: range, min: 0, max: 40, by_month: {jan: {max: 15}}}`.
    """

    reach = "row"
    is_rule = uses_labels = True

    method: Literal["range"] = "range"
    by_group: dict[Label, MonthlyLimits] = Field(default_factory=dict)
    """Other limits for some groups, by their names in reports. They win over a month's."""

    @model_validator(mode="after")
    def _has_limits(self) -> Self:
        if self.min is None and self.max is None and not (self.by_month or self.by_group):
            raise ValueError("Give min, max or both.")
        return self

    @property
    def uses_time(self) -> bool:  # type: ignore[override]
        return any(it.by_month for it in (self, *self.by_group.values()))

    def judge(self, readings: Readings, learnt: None) -> Verdict:
        values, (lowest, highest) = readings.values, self._limits(readings)
        score = np.clip(values, lowest, highest)
        np.subtract(values, score, out=score)

        def band(rows: Ints) -> Band:
            limits = np.array(
                [np.broadcast_to(it, len(values))[rows] for it in (np.nan, lowest, highest)]
            )
            return Band(*np.where(np.isinf(limits), np.nan, limits))

        def explain(rows: Ints) -> Explanation:
            _, lower, upper = band(rows)
            reasons = wording.sentences(
                "{} is {} of {}.",
                wording.exact(values[rows]),
                wording.sides(score[rows], "above the maximum", "below the minimum"),
                wording.exact(np.where(score[rows] > 0, upper, lower)),
            )
            return Explanation(["out_of_range"] * len(rows), reasons)

        return Verdict(score, beyond(score, 0), band, explain)

    def _limits(self, readings: Readings) -> Any:
        """The minimum and the maximum: one for all rows, or one for each."""
        if self.uses_time and readings.time is None:
            raise ConfigError(
                "range's by_month needs the rows' time. Name its column under 'time'."
            )
        if self.by_group and len(readings) and not readings.labels:
            raise ConfigError("range's by_group needs groups. Name their column under 'group_by'.")
        table = np.tile([-np.inf, np.inf], (len(self.by_group) + 1, 12, 1))
        self.laid_over(table)
        if not (self.by_group or self.by_month):
            return table[0, 0]
        for limits, own in zip(table[1:], self.by_group.values(), strict=True):
            own.laid_over(limits)
        lines = {label.casefold(): at for at, label in enumerate(self.by_group, 1)}
        line = np.array([lines.get(label.casefold(), 0) for label in readings.labels], np.int64)
        month = readings.clock.view("M8[us]").astype("M8[M]").astype(np.int64) % 12
        return table[grouped.each(line, readings.offsets) if len(line) else 0, month].T
