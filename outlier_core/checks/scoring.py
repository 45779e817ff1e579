"""What the detectors that score a value against a threshold have in common."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..model.arrays import Floats, Ints, Mask
from ..model.wording import deviations
from ..stats import circle, grouped
from ..stats.readings import Band, Readings
from ..stats.scale import is_noise
from .base import Check, Explanation, Verdict

HUGE = 1e300
ALL_EQUAL = "all values are equal"
DEVIATION_STEPS = (2, 2.5, 3, 3.5, 4, 5, 6, 8)


def too_few(fewest: int) -> str:
    return f"fewer than {fewest} values"


def beyond(score: Floats, cutoff: float) -> Mask:
    """Flags the scores past the cutoff, and makes infinite ones finite, in place."""
    flagged = (score > cutoff) | (score < -cutoff)
    rows = np.flatnonzero(flagged)
    score[rows] = score[rows].clip(-HUGE, HUGE)
    return flagged


def steps_around(own: float, usual: Iterable[float]) -> dict[float | str, float]:
    """For a setting that is itself the cutoff."""
    return {float(step): float(step) for step in sorted({own, *usual})}


def tally(offsets: Ints, reasons: Mapping[str, Mask]) -> dict[str, int]:
    """Counts the rows of untested groups, each under the first reason that holds for it."""
    left, rows = np.diff(offsets), {}
    for reason, groups in reasons.items():
        rows[reason] = int(left[groups].sum())
        left = np.where(groups, 0, left)
    return {reason: count for reason, count in rows.items() if count}


def unknown_band(readings: Readings) -> Callable[[Ints], Band]:
    """For detectors that can tell what is wrong, but not what would be right."""
    return lambda rows: Band(*np.full((3, *readings.values[rows].shape), np.nan))


@dataclass(frozen=True)
class Fit:
    """A verdict on values that lie on a line. The fields are those of `Verdict`."""

    score: Floats
    cutoff: float
    band: Callable[[Ints], Band]
    explain: Callable[[Ints, Floats, Band], Explanation]
    """Takes rows, and their values and band as the user knows them."""
    steps: Mapping[float | str, float] = field(default_factory=dict)
    untested: Mapping[str, int] = field(default_factory=dict)
    models: Mapping[str, Ints] = field(default_factory=dict)


def verdict_of(fit: Fit, readings: Readings) -> Verdict:
    """Flags the scores past the cutoff, and puts the bounds of angles back on the circle."""

    @np.errstate(all="ignore")
    def band(rows: Ints) -> Band:
        return circle.wrap_band(fit.band(rows), readings, rows)

    @np.errstate(all="ignore")
    def explain(rows: Ints) -> Explanation:
        return fit.explain(rows, readings.values[rows], band(rows))

    flagged = beyond(fit.score, fit.cutoff)
    return Verdict(
        fit.score, flagged, band, explain, fit.cutoff, fit.steps, fit.untested, fit.models
    )


class Parametric(Check):
    """Learns a few numbers for each group, and scores values by them. Angles are seen to."""

    @abstractmethod
    def estimate(self, readings: Readings) -> Any: ...

    @abstractmethod
    def fit(self, readings: Readings, estimate: Any) -> Fit: ...

    def learn(self, readings: Readings) -> tuple[Floats | None, Any]:
        with np.errstate(all="ignore"):
            centres = circle.mean_directions(readings)
            return centres, self.estimate(circle.about(readings, centres))

    def judge(self, readings: Readings, learnt: tuple[Floats | None, Any]) -> Verdict:
        with np.errstate(all="ignore"):
            return verdict_of(self.fit(circle.about(readings, learnt[0]), learnt[1]), readings)


class Contextual(Check):
    """Learns by keeping the readings, and judges others among them, as their neighbours."""

    @abstractmethod
    def fit(self, readings: Readings) -> Fit: ...

    def learn(self, readings: Readings) -> Readings:
        return readings

    def judge(self, readings: Readings, learnt: Readings) -> Verdict:
        if learnt.is_reference is None:
            return self.judge_together(readings)
        both, rows = readings.among(learnt)
        own = self.judge_together(both).take(rows)
        untested = int(np.isnan(own.score).sum())
        return replace(own, untested={"; ".join(own.untested): untested} if untested else {})

    def judge_together(self, readings: Readings) -> Verdict:
        with np.errstate(all="ignore"):
            return verdict_of(self.fit(self.unroll(readings)), readings)

    def unroll(self, readings: Readings) -> Readings:
        """Lays angles on a line."""
        return circle.along_series(readings)


@dataclass(frozen=True)
class Spread:
    """Each group's centre, and a width in which to measure distances from it."""

    centre: Floats
    width: Floats
    """NaN where the group cannot be tested."""
    untestable: dict[str, Mask]
    is_stand_in: Mask
    """Where most values are equal, so that the width is from the mean absolute deviation."""

    @classmethod
    def of(
        cls,
        readings: Readings,
        centre: Floats,
        width: Floats,
        fewest: int,
        tied: Mask | None = None,
    ) -> "Spread":
        few, equal = readings.learnt_sizes() < fewest, is_noise(width, centre)
        width = np.where(few | equal, np.nan, width)
        why = {too_few(fewest): few, ALL_EQUAL: equal}
        return cls(centre, width, why, np.zeros(len(few), bool) if tied is None else tied)

    def scores(self, readings: Readings) -> Floats:
        score: Floats = readings.values - grouped.each(self.centre, readings.offsets)
        score /= grouped.each(self.width, readings.offsets)
        return score

    def band(self, groups: Ints, widths: float | Floats) -> Band:
        centre, reach = self.centre[groups], (widths * self.width)[groups]
        return Band(centre, centre - reach, centre + reach)

    def fit(self, readings: Readings, score: Floats, threshold: float, units: str) -> Fit:
        """For scores that count widths from the centre."""

        def explain(rows: Ints, shown: Floats, band: Band) -> Explanation:
            named = units_of(self.is_stand_in[readings.group_of(rows)], units)
            return Explanation(
                ["extreme"] * len(rows), deviations(shown, score[rows], named, band.expected)
            )

        return Fit(
            score,
            threshold,
            lambda rows: self.band(readings.group_of(rows), threshold),
            explain,
            steps_around(threshold, DEVIATION_STEPS),
            tally(readings.offsets, self.untestable),
        )


def units_of(is_stand_in: Mask, units: str = "robust deviations") -> list[str]:
    return [MEAN_AD_UNITS if it else units for it in is_stand_in.tolist()]


MEAN_AD_UNITS = "deviations (from the mean absolute deviation, as most values are equal)"
