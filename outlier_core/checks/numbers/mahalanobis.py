"""Distance from a robust joint fit of several columns."""

from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Literal

import numpy as np
from pydantic import Field

from ...model import wording
from ...model.arrays import Floats, Ints, Mask
from ...stats import batches, grouped
from ...stats.readings import Band, Readings
from ...stats.scale import is_noise, robust_spread
from ..base import Explanation
from ..scoring import ALL_EQUAL, Fit, Parametric, tally, too_few

_CONCENTRATIONS, _WIDENINGS = 4, 8
_CORE_ALPHA = 0.001
_RIDGE = 1e-10
"""Keeps a fit solvable where one column follows exactly from the others."""


class Mahalanobis(Parametric):
    """Flags rows whose values do not go together, even if each is ordinary by itself.

    Example: `{method: mahalanobis, columns: [height, weight], alpha: 0.001}`.
    Rousseeuw and Van Driessen (1999), "A fast algorithm for the minimum covariance determinant
    estimator".
    """

    judges = frozenset({"rows"})
    setting = "alpha"

    method: Literal["mahalanobis"] = "mahalanobis"
    alpha: float = Field(0.001, gt=0, lt=1)
    """The share of jointly normal rows that would be flagged."""

    def estimate(self, readings: Readings) -> "_Estimate":
        offsets = readings.offsets
        spreads = (robust_spread(column, offsets) for column in readings.values.T)
        median, sigma, tied = (np.column_stack(part) for part in zip(*spreads, strict=True))
        constant = is_noise(sigma, median)
        median, sigma = np.nan_to_num(median), np.where(constant, np.inf, sigma)
        shape = _robust_shape(_standardized(readings, median, sigma), offsets, tied)
        fewest = 3 * len(tied.T) + 3
        untestable = {
            too_few(fewest): np.diff(offsets) < fewest,
            ALL_EQUAL: np.asarray(constant.all(axis=1)),
        }
        return median, sigma, shape, untestable

    def fit(self, readings: Readings, estimate: "_Estimate") -> Fit:
        from scipy.special import chdtri

        median, sigma, shape, reasons = estimate
        offsets, width = readings.offsets, readings.values.shape[1]
        scaled, constant = _standardized(readings, median, sigma), np.isinf(sigma)
        testable = np.where(np.logical_or(*reasons.values()), np.nan, 1)
        score = np.sqrt(shape.squares(scaled, offsets) * grouped.each(testable, offsets))
        alphas = sorted({self.alpha, 0.05, 0.025, 0.01, 1e-3, 1e-4, 1e-5, 1e-6}, reverse=True)
        steps: dict[float | str, float] = {a: float(np.sqrt(chdtri(width, a))) for a in alphas}

        def blame(rows: Ints) -> tuple[Ints, Floats]:
            """The column that fits the others worst, and the row with that put right."""
            group, every = readings.group_of(rows), np.arange(len(rows))
            away = scaled[rows] - shape.centre[group]
            pull = np.einsum("ri,rij->rj", away, shape.precision[group])
            residual = pull / np.diagonal(shape.precision, axis1=1, axis2=2)[group]
            worst = (pull * residual).argmax(axis=1)
            expected, unit = readings.values[rows], np.where(constant, 0, sigma)[group]
            expected[every, worst] -= (residual * unit)[every, worst]
            # Where no single column explains the row, only the centre is left to expect.
            left = score[rows] ** 2 - (pull * residual)[every, worst]
            centre = median[group] + shape.centre[group] * unit
            return worst, np.where(left[:, None] > steps[self.alpha] ** 2, centre, expected)

        def band(rows: Ints) -> Band:
            expected = blame(rows)[1]
            return Band(expected, expected * np.nan, expected * np.nan)

        def explain(rows: Ints, shown: Floats, band: Band) -> Explanation:
            worst, names = blame(rows)[0], readings.names or range(1, width + 1)
            cells = np.arange(len(rows)), worst
            reasons = wording.sentences(
                "The row is {} deviations from the joint fit. {} fits worst: it is {}, not {}.",
                wording.rounded(score[rows], digits=2),
                [names[column] for column in worst],
                wording.exact(shown[cells]),
                wording.rounded(band.expected[cells], shown[cells]),
            )
            return Explanation(["extreme"] * len(rows), reasons)

        return Fit(score, steps[self.alpha], band, explain, steps, tally(offsets, reasons))


@dataclass(frozen=True)
class _Shape:
    """Each group's centre and inverse covariance."""

    centre: Floats
    precision: Floats

    @classmethod
    def of(cls, away: Floats, offsets: Ints, tied: Mask, inflation: Floats) -> "_Shape":
        """`away` has a line for each column, and is centred in place."""
        width, product = len(away), np.empty(away.shape[1])
        centre = np.column_stack([grouped.means(column, offsets) for column in away])
        away -= grouped.each(centre, offsets).T
        covariance = np.empty((len(centre), width, width))
        for i, j in combinations_with_replacement(range(width), 2):
            np.multiply(away[i], away[j], out=product)
            covariance[:, i, j] = covariance[:, j, i] = grouped.means(product, offsets)
        covariance = np.nan_to_num(covariance * inflation[:, None, None])
        # A column of mostly one value is constant in the core. It keeps its stand-in spread of 1.
        own = np.einsum("gii->gi", covariance)
        own[:] = np.maximum(own * (1 + _RIDGE) + _RIDGE, tied)
        return cls(centre, np.linalg.inv(covariance).astype(float))

    def squares(self, rows: Floats, offsets: Ints) -> Floats:
        def of_part(part: slice) -> Floats:
            starts = batches.offsets_in(part, offsets)
            away = np.ascontiguousarray((rows[part] - grouped.each(self.centre, starts)).T)
            total = np.zeros(away.shape[1])
            for i, j in combinations_with_replacement(range(len(away)), 2):
                weight = self.precision[:, i, j] * (1 if i == j else 2)
                total += away[i] * away[j] * grouped.each(weight, starts)
            return np.maximum(total, 0)

        return batches.by_rows(of_part, len(rows))


_Estimate = tuple[Floats, Floats, _Shape, dict[str, Mask]]


def _standardized(readings: Readings, median: Floats, sigma: Floats) -> Floats:
    # The fit works column by column.
    scaled = np.subtract(readings.values, grouped.each(median, readings.offsets), order="F")
    scaled /= grouped.each(sigma, readings.offsets)
    return scaled.clip(-1e100, 1e100, out=scaled)


def _robust_shape(rows: Floats, offsets: Ints, tied: Mask) -> _Shape:
    """Finds the tightest half of each group, then takes back every row that fits with it."""
    from scipy.special import chdtr, chdtri, fdtri

    width, sizes = rows.shape[1], np.diff(offsets)
    half = np.minimum((sizes + width + 1) / (2 * np.maximum(sizes, 1)), 1)
    squares, limit = (rows**2).sum(axis=1), chdtri(width, _CORE_ALPHA)
    core = np.zeros(len(rows), bool)
    for turn in range(_CONCENTRATIONS + _WIDENINGS):
        before, share = core, half if turn < _CONCENTRATIONS else 1 - _CORE_ALPHA
        core = squares <= grouped.each(grouped.quantiles(squares, offsets, None, half)[0], offsets)
        if turn >= _CONCENTRATIONS:
            core |= squares <= limit
        if turn > _CONCENTRATIONS and (core == before).all():
            break
        chosen, starts = (
            rows.T.compress(core, axis=1),
            grouped.offsets_of(grouped.counts(core, offsets)),
        )
        n = np.maximum(np.diff(starts), width + 2)
        # The inner part of a sample is narrower than the whole, and a small sample is uncertain.
        trimming = share / chdtr(width + 2, chdtri(width, 1 - share))
        small_sample_factor = (
            (n + 1) * width / (n - width) * fdtri(width, n - width, 1 - _CORE_ALPHA) / limit
        )
        shape = _Shape.of(chosen, starts, tied, trimming * small_sample_factor)
        squares = shape.squares(rows, offsets)
    return shape
