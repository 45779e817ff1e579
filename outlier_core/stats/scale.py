"""Robust measures of spread, for every group at once."""

import numpy as np

from ..model.arrays import Floats, Ints, Mask
from . import grouped

ROUNDING = 1e-13
"""Numbers that differ by less than this share of their size are the same number."""
MAD_TO_SIGMA = 1 / 0.6744897501960817
MEAN_AD_TO_SIGMA = float(np.sqrt(np.pi / 2))


def robust_spread(values: Floats, offsets: Ints) -> tuple[Floats, Floats, Mask]:
    """Each group's median and robust deviation, and whether its MAD was 0."""
    median = grouped.medians(values, offsets)
    mad = grouped.medians(distances(values, offsets, median), offsets)
    return median, *or_mean_deviation(mad * MAD_TO_SIGMA, values, offsets, median)


def or_mean_deviation(
    sigma: Floats, values: Floats, offsets: Ints, centre: Floats
) -> tuple[Floats, Mask]:
    """Stands in for a robust spread that is 0, as most values are equal, and says where."""
    tied = is_noise(sigma, centre)
    if tied.any():
        mean_deviation = grouped.means(distances(values, offsets, centre), offsets)
        sigma = np.where(tied, mean_deviation * MEAN_AD_TO_SIGMA, sigma)
    return sigma, tied


def is_noise(width: Floats, centre: Floats) -> Mask:
    return ~(width > ROUNDING * np.abs(centre))


def distances(values: Floats, offsets: Ints, centre: Floats) -> Floats:
    away: Floats = values - grouped.each(centre, offsets)
    return np.abs(away, out=away)


def standard_deviations(values: Floats, offsets: Ints, mean: Floats) -> Floats:
    away = distances(values, offsets, mean)
    # Squares of extreme numbers leave the range of a float. Shares of the largest don't.
    largest = grouped.reduce(np.maximum, away, offsets)
    away /= grouped.each(largest, offsets)
    squares = grouped.reduce(np.add, np.square(away, out=away), offsets)
    return largest * np.sqrt(squares / (np.diff(offsets) - 1))
