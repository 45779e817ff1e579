"""Codes that loggers and databases write in place of a reading.

A false sentinel destroys good data, so a value must both be a known code and stand apart from
its group's real values. The more often a number is real, the more evidence it needs.
"""

import numpy as np
from numpy.typing import NDArray

from ...model import wording
from ...model.arrays import Floats, Ints, Mask
from ...model.terms import Grade
from ...stats import grouped
from ...stats.readings import Readings
from ..base import Explanation, Verdict
from ..scoring import unknown_band

_NINES = [10.0**digits - 1 for digits in range(3, 11)]
_PLAIN = [
    *(-nines for nines in _NINES),
    *(-999.9, -999.99, -999.25, -9999.9, -9999.99, -8888, -7777, 7999, -7999, -6999),
    *(-32768, -32767, -(2**31), 2**31 - 1, 2**32 - 1),
    *(1e20, 1e30, -1e30, 1e35, 9.96921e36, 3.4028234e38, -3.4028234e38),
]
"""Codes that are hardly ever real: they count even with no real value to compare them with."""
_LIKELY = [*_NINES, 999.9, 999.99, 9999.9, 9999.99, 6999, 32767, 65535, -99, -99.9, -99.99, -200]
"""Codes that count where they lie far from the real values."""
_REPEATED_DIGITS = [-digit * ones for digit in range(1, 9) for ones in (11, 111, 1111)]
_POSSIBLE = [
    *(it for it in _REPEATED_DIGITS if it not in _PLAIN),
    -1,
    -9,
    -127,
    99,
    99.9,
    99.99,
    255,
    888,
    8888,
]
"""Codes that must also recur."""
_CODES = np.array(_PLAIN + _LIKELY + _POSSIBLE, np.float32)

_STRAYS = 0.02
"""The share of real values, or of a code's own count, that may lie near the code."""


@np.errstate(all="ignore")
def find_sentinels(readings: Readings) -> Verdict:
    offsets = readings.offsets
    # In single precision, -999.9 is the same number however it was stored.
    values = readings.values.astype(np.float32)
    in_range = (values.min(initial=np.inf) <= _CODES) & (values.max(initial=-np.inf) >= _CODES)
    suspects: dict[int, Mask] = {}
    for index in np.flatnonzero(in_range).tolist():
        if (groups := _stands_apart(values, offsets, index)).any():
            suspects[index] = groups

    def rows_of(index: int, groups: Mask) -> Mask:
        return (values == _CODES[index]) & grouped.each(groups, offsets)

    flagged = np.zeros(len(values), bool)
    if suspects:
        real = np.ones(len(values), bool)
        for index, groups in suspects.items():
            real &= ~rows_of(index, groups)
        others, other_offsets = grouped.select(readings.values, offsets, real)
        others = grouped.sort(others, other_offsets)
        for index, groups in suspects.items():
            count = grouped.counts(rows_of(index, groups), offsets)
            flagged |= rows_of(index, groups & _is_code(index, count, others, other_offsets))

    def explain(rows: Ints) -> Explanation:
        template = "{} {} a code for 'no reading', not a measurement."
        # A short code could be a price or a return, but no reading of a smooth series.
        could_be_real = (values[rows] > -10) & (values[rows] < 1000)
        if could_be_real.any() and readings.time is not None:
            could_be_real &= ~_is_smooth(readings, ~flagged)[readings.group_of(rows)]
        grades: list[Grade] = ["suspect" if it else "fault" for it in could_be_real.tolist()]
        doubts = ["may be" if it else "is" for it in could_be_real.tolist()]
        reasons = wording.sentences(template, wording.exact(readings.values[rows]), doubts)
        return Explanation(["sentinel"] * len(rows), reasons, grades)

    return Verdict(flagged.astype(float), flagged, unknown_band(readings), explain)


def _is_smooth(readings: Readings, real: Mask) -> Mask:
    """Whether a group's steps are small beside its spread, as they are not among sales."""
    values, offsets = grouped.select(readings.values, readings.offsets, real)
    low, high = grouped.quantiles(values, offsets, None, 0.25, 0.75)
    return grouped.medians(np.abs(grouped.steps(values, offsets)), offsets) < (high - low) / 3


def _stands_apart(values: NDArray[np.float32], offsets: Ints, index: int) -> Mask:
    """The groups that hold the code, with next to nothing from half of it to double.

    Real values may run right up to a plain code, if that marks the end of a logger's range.
    """
    code = _CODES[index]
    count = grouped.counts(values == code, offsets)
    if not count.any():
        return count > 0
    low, high = sorted((code if index < len(_PLAIN) else code / 2, code * 2))
    near = (values > low) & (values < high)
    for twin in _CODES[np.logical_and(low < _CODES, high > _CODES)]:
        near &= values != twin
    return (count > 0) & (grouped.counts(near, offsets) <= _STRAYS * count)


def _is_code(index: int, count: Ints, real: Floats, offsets: Ints) -> Mask:
    """Whether each group's `real` values, sorted, show that the code is none of them."""
    code, size = float(_CODES[index]), np.diff(offsets)
    plain, possible = index < len(_PLAIN), index >= len(_PLAIN) + len(_LIKELY)
    lowest, low, high = (grouped.quantile(real, offsets, q) for q in (0, _STRAYS, 1 - _STRAYS))
    # Two or three values say little about how far apart others may be.
    span = np.where(size < 5, np.maximum(high - low, np.abs(high) / 2), high - low)
    gap = np.maximum(code - high, low - code)
    recurs = count >= np.maximum(3, 0.002 * size)
    far = gap > np.where(recurs | plain, 2, 10) * span
    if code < 0:
        far |= (lowest >= 0) & (size >= 10) & (recurs | plain)
    if plain:
        # Measurements that hardly ever repeat pile up at one end only where they are out of range.
        distinct = grouped.counts(grouped.steps(real, offsets) > 0, offsets)
        far |= (gap > 0) & (count >= np.maximum(5, 0.02 * size)) & (distinct > size / 2)
    if 0 < code < 1e6:
        far &= ~_is_price_list(real, offsets)
    if possible:
        # -1 among counts from 0 is just the next number down.
        far &= recurs & (gap > 8) & (high > low)
    return far | (plain & (size == 0))


def _is_price_list(values: Floats, offsets: Ints) -> Mask:
    """Among 19, 49 and 7.99, 999 is one more price."""
    cents = np.round(values * 100)
    ends_in_nine = (cents % 100 == 99) | (cents % 1000 == 900)
    return grouped.counts(ends_in_nine, offsets) > 0.3 * np.diff(offsets)
