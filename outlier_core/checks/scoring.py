"""What the detectors that score a value against a threshold have in common."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from ..model.arrays import Floats, Ints, Mask
from ..stats import circular, grouped
from .base import Band, Detector, Explanation, Readings, Verdict

ROUNDING = 1e-13
"""Numbers that differ by less than this share of their size are the same number."""
HUGE = 1e300
ALL_EQUAL = "all values are equal"
DEVIATION_STEPS = (2, 2.5, 3, 3.5, 4, 5, 6, 8)


def too_few(fewest: int) -> str:
    return f"fewer than {fewest} values"


def beyond(score: Floats, cutoff: float) -> Mask:
    """Flags the scores past the cutoff, and makes infinite ones finite, in place."""
    np.clip(score, -HUGE, HUGE, out=score)
    return (score > cutoff) | (score < -cutoff)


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


class Statistical(Detector):
    """Scores values against what it learns from them, and need not know about angles."""

    unroll: ClassVar = staticmethod(circular.about_centre)

    @abstractmethod
    def fit(self, readings: Readings) -> Fit: ...

    def judge(self, readings: Readings) -> Verdict:
        with np.errstate(all="ignore"):
            fit = self.fit(self.unroll(readings))

        @np.errstate(all="ignore")
        def band(rows: Ints) -> Band:
            return circular.wrap_band(fit.band(rows), readings, rows)

        @np.errstate(all="ignore")
        def explain(rows: Ints) -> Explanation:
            return fit.explain(rows, readings.values[rows], band(rows))

        flagged = beyond(fit.score, fit.cutoff)
        return Verdict(
            fit.score, flagged, band, explain, fit.cutoff, fit.steps, fit.untested, fit.models
        )


@dataclass(frozen=True)
class Spread:
    """Each group's centre, and a width in which to measure distances from it."""

    readings: Readings
    centre: Floats
    width: Floats
    """NaN where the group cannot be tested."""
    untested: dict[str, int]

    @classmethod
    def of(cls, readings: Readings, centre: Floats, width: Floats, fewest: int) -> "Spread":
        few = readings.learnt_sizes() < fewest
        equal = is_noise(width, centre)
        untested = tally(readings.offsets, {too_few(fewest): few, ALL_EQUAL: equal})
        return cls(readings, centre, np.where(few | equal, np.nan, width), untested)

    def scores(self) -> Floats:
        score: Floats = self.readings.values - grouped.each(self.centre, self.readings.offsets)
        score /= grouped.each(self.width, self.readings.offsets)
        return score

    def band(self, rows: Ints, widths: float | Floats) -> Band:
        group = self.readings.group_of(rows)
        centre, reach = self.centre[group], (widths * self.width)[group]
        return Band(centre, centre - reach, centre + reach)


def is_noise(width: Floats, centre: Floats) -> Mask:
    return ~(width > ROUNDING * np.abs(centre))


def distances(values: Floats, offsets: Ints, centre: Floats) -> Floats:
    away: Floats = values - grouped.each(centre, offsets)
    return np.abs(away, out=away)


MAD_TO_SIGMA = 1 / 0.6744897501960817
MEAN_AD_TO_SIGMA = float(np.sqrt(np.pi / 2))
MEAN_AD_UNITS = "deviations (from the mean absolute deviation, as most values are equal)"


def or_mean_deviation(
    sigma: Floats, values: Floats, offsets: Ints, centre: Floats
) -> tuple[Floats, Mask]:
    """Stands in for a robust spread that is 0, as most values are equal, and says where."""
    tied = is_noise(sigma, centre)
    if tied.any():
        mean_deviation = grouped.means(distances(values, offsets, centre), offsets)
        sigma = np.where(tied, mean_deviation * MEAN_AD_TO_SIGMA, sigma)
    return sigma, tied
