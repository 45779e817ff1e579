"""Values that are right but for a power of ten."""

import numpy as np

from ...model import wording
from ...model.arrays import Floats, Ints
from ...model.finding import among, codes_of
from ...stats import grouped
from ...stats.readings import Readings
from .flags import Flags

_CHANCE = 0.06
"""A slip is named only if a random wrong value would fit so well less often than this."""
_MOST_PLACES = 9
_AGREEING = 3
"""So many values that tell the same story rule chance out."""


def slipped_powers(
    values: Floats, expected: Floats, reach: Floats, count: Ints | int = 1
) -> Floats:
    """The power of ten that brings each value within `reach` of what is expected, or else 0.

    `count` says how many values tell the same story, each of which makes chance less likely.
    """
    ratio = np.log10(values / expected)
    power = np.round(ratio)
    fits = np.abs(values / 10**power - expected) <= reach
    # Wrong values fall anywhere within a decade. A fit closer than the noise is no better a fit.
    chance = 2 * np.maximum(np.abs(ratio - power), np.log10(1 + reach / 3 / np.abs(expected)))
    is_slip = (
        fits
        & (reach < np.abs(expected))
        & (np.minimum(chance, 1) ** np.minimum(count, _AGREEING) < _CHANCE)
    )
    return np.where(is_slip & (np.abs(power) <= _MOST_PLACES), power, 0)


def name_slips(flags: Flags, readings: Readings) -> Flags:
    if readings.period:
        return flags
    values, rows = readings.values[flags.rows], flags.rows
    # A good reading would lie well inside the limit, at which it only just escapes a flag.
    reach = flags.limit * np.where(flags.cause == "spike", 2 / 3, 1 / 2)
    loose = slipped_powers(values, flags.expected, reach, _AGREEING)
    alike = codes_of(readings.group_of(rows), np.round(np.log10(values / flags.expected)))
    agreeing, everyone = np.bincount(alike, loose != 0)[alike], np.bincount(alike)[alike]
    count = np.where(agreeing > 0.8 * everyone, everyone, 1).astype(np.int64)
    reach = np.where(count > _AGREEING, flags.limit, reach)
    power = slipped_powers(values, flags.expected, reach, count) * among(
        flags.cause, ["extreme", "spike"]
    )

    # Among whole numbers, the right value is one too.
    if (is_broken := (power > 0) & (values % 10**power != 0)).any():
        is_whole = grouped.counts(readings.values % 1 != 0, readings.offsets) == 0
        power[is_broken & is_whole[readings.group_of(rows)]] = 0

    # One real value may well be ten times another.
    could_be_real = (flags.grade == "suspect") & (np.abs(power) == 1) & (count == 1)
    named = (power != 0) & ~could_be_real
    corrected = values[named] / 10 ** power[named]
    reasons = wording.sentences(
        "{} is {} times too {}: {} fits the other readings.",
        wording.exact(values[named]),
        wording.exact(10 ** np.abs(power[named])),
        wording.sides(power[named], "large", "small"),
        wording.exact(corrected),
    )
    return flags.changed(
        named, cause="unit_slip", expected=corrected, limit=np.nan, grade="fault", reason=reasons
    )
