"""Slips of unit or decimal point: a value that is right but for a power of ten."""

import numpy as np

from ...model import wording
from ...model.arrays import Floats, Ints, Mask, mask_of
from ...stats.readings import Band
from ..base import Explanation
from ..scoring import Fit
from .parts import overlay

_MOST_DIGITS = 9


def powers(values: Floats, usual: Floats) -> Floats:
    """The power of ten nearest to each ratio. NaN where it is 0, or the signs differ."""
    power = np.round(np.log10(values / usual))
    return np.where((power != 0) & (np.abs(power) <= _MOST_DIGITS), power, np.nan)


def unslipped(values: Floats, power: Floats) -> Floats:
    return np.where(power > 0, values / 10**power, values * 10**-power)


def plain_powers(values: Floats, usual: Floats, low: Floats, high: Floats) -> Floats:
    """The power that brings each value into its expected range, where that can be no accident."""
    power = powers(values, usual)
    corrected = unslipped(values, power)
    # In a range that spans a factor of ten, some power fits any value at all.
    breadth = np.where(low * high > 0, np.maximum(high / low, low / high), np.inf)
    narrow = breadth < np.where(np.abs(power) == 1, 3, 10)
    # There only a thousand counts, the commonest slip, and not if its digits show it was typed so.
    is_thousand = (np.abs(power) == 3) & ((values % 1 > 0) | (values % 10 == 0))
    is_plain = (corrected >= low) & (corrected <= high) & (narrow | is_thousand)
    return np.where(is_plain, power, np.nan)


def is_slipped_copy(quartiles: list[Floats], usual: list[Floats]) -> Mask:
    """Whether a crowd of values, once rescaled, has the size and spread of the usual ones."""
    power = powers(quartiles[1], usual[1])
    low, middle, high = (unslipped(part, power) for part in quartiles)
    width, usual_width = np.abs(high - low), np.abs(usual[2] - usual[0])
    in_place = np.abs(middle - usual[1]) <= usual_width
    return (np.abs(power) >= 2) & in_place & (width < 3 * usual_width) & (usual_width < 3 * width)


def name_slips(fit: Fit, values: Floats, rows: Ints, power: Floats) -> Fit:
    """Gives the `rows` that have a `power` their cause, and their corrected value as expected."""
    rows, power = rows[~np.isnan(power)], power[~np.isnan(power)]

    def band(at: Ints) -> Band:
        corrected = unslipped(values[at], power[np.searchsorted(rows, at)])
        return fit.band(at)._replace(expected=corrected)

    def explain(at: Ints, shown: Floats, band: Band) -> Explanation:
        own = power[np.searchsorted(rows, at)]
        reasons = wording.sentences(
            "{} is {} times too {}: {} would fit, so its unit or decimal point probably slipped.",
            wording.exact(shown),
            wording.exact(10 ** np.abs(own)),
            wording.sides(own, "large", "small"),
            wording.exact(band.expected),
        )
        return Explanation(["unit_slip"] * len(at), reasons)

    return overlay(fit, mask_of(rows, len(values)), band, explain)
