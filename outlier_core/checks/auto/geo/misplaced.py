"""Points whose coordinates were zeroed, swapped or given the wrong sign."""

from typing import NamedTuple

import numpy as np

from ....model import wording
from ....model.arrays import Floats, Ints, Mask, mask_of
from ....model.terms import Cause
from ....stats import grouped, sphere
from ....stats.readings import Band
from ...base import Explanation
from ...points.geo_neighbors import Cloud
from ...scoring import Fit, unknown_band
from ..flags import CERTAIN
from .overlay import overlay


class _Mistake(NamedTuple):
    cause: Cause
    words: str
    order: tuple[int, int]
    signs: tuple[int, int]

    def undone(self, points: Floats) -> Floats:
        return points[:, self.order] * self.signs


_MISTAKES = (
    _Mistake("swapped", "longitude and latitude swapped back", (1, 0), (1, 1)),
    _Mistake("sign_flip", "the longitude's sign flipped", (0, 1), (-1, 1)),
    _Mistake("sign_flip", "the latitude's sign flipped", (0, 1), (1, -1)),
    _Mistake("sign_flip", "both signs flipped", (0, 1), (-1, -1)),
)
_FAR = 4
"""A mirrored point is so many times further from the centre than the bulk and its true place."""
_PRECISE = 300
"""Landing very near means within one in so many parts of the way back."""
_BESIDE_ZERO_KM = 1


def add_mirrored(fit: Fit, cloud: Cloud, limit: Floats) -> Fit:
    """Finds far points, even many together, that one correction puts among the others.

    A corrected point must come within its group's `limit`, in km, of one of them.
    """
    readings = cloud.readings
    bulk = grouped.each(cloud.radius(0.75), readings.offsets)
    rows = np.flatnonzero((cloud.from_centre > _FAR * bulk) & ~np.isnan(fit.score))
    group, points = readings.group_of(rows), readings.values[rows]
    # Some corrections land near a point by luck. One that is not wrong anyway must land very near.
    reach = np.where(fit.score[rows] > fit.cutoff, np.inf, cloud.from_centre[rows] / _PRECISE)
    reach = np.minimum(reach, limit[group])
    corrections, gaps = np.array([mistake.undone(points) for mistake in _MISTAKES]), []
    for corrected in corrections:
        xyz = sphere.vectors(corrected)
        nearer = _FAR * sphere.km_between(xyz, cloud.centre[group]) < cloud.from_centre[rows]
        nearer &= np.abs(corrected[:, 1]) <= 90
        gap = np.full(len(rows), np.inf)
        gap[nearer] = cloud.nearest(xyz[nearer], rows[nearer])
        gaps.append(gap)
    best, lands = np.argmin(gaps, axis=0), np.min(gaps, axis=0) <= reach
    expected = corrections[best, np.arange(len(rows))][lands]
    rows, best = rows[lands], best[lands]
    fit.score[rows] = np.maximum(fit.score[rows], CERTAIN)

    def band(at: Ints) -> Band:
        corrected = sphere.in_convention(expected[np.searchsorted(rows, at)], readings, at)
        return Band(corrected, corrected * np.nan, corrected * np.nan)

    def explain(at: Ints, shown: Floats, band: Band) -> Explanation:
        mistakes = [_MISTAKES[which] for which in best[np.searchsorted(rows, at)]]
        reasons = wording.sentences(
            "{} is {} km from the other points. With {} it lies among them, at {}.",
            wording.places(shown),
            wording.rounded(cloud.from_centre[at]),
            [mistake.words for mistake in mistakes],
            wording.places(band.expected),
        )
        return Explanation([mistake.cause for mistake in mistakes], reasons)

    return overlay(fit, mask_of(rows, len(readings)), band, explain)


def add_zero_zero(fit: Fit, cloud: Cloud) -> Fit:
    """0,0 is real only beside other points, or as a node of a grid."""
    readings = cloud.readings
    is_zero = readings.values == 0
    rows = np.flatnonzero(is_zero.all(axis=1))
    on_axes = [
        grouped.counts(axis & ~other, readings.offsets) >= 2
        for axis, other in (is_zero.T, is_zero.T[::-1])
    ]
    is_grid: Mask = np.logical_and(*on_axes)
    rows = rows[~is_grid[readings.group_of(rows)]]
    rows = rows[cloud.nearest(cloud.xyz[rows], rows) > _BESIDE_ZERO_KM]
    fit.score[rows] = np.fmax(fit.score[rows], CERTAIN)

    def explain(at: Ints, shown: Floats, band: Band) -> Explanation:
        reason = "0,0 is what a device writes when it has no position."
        return Explanation(["zero_zero"] * len(at), [reason] * len(at))

    return overlay(fit, mask_of(rows, len(readings)), unknown_band(readings), explain)
