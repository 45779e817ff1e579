"""Numbers and sentences for reasons, a whole column of them at a time."""

from collections.abc import Iterable
from itertools import starmap

import numpy as np

from ..model.arrays import Floats


@np.errstate(all="ignore")
def exact(values: Floats) -> list[str]:
    """Readings as their owner knows them, less the noise of binary fractions."""
    # Formatting is the slow part, and numbers in reasons repeat a lot.
    distinct, place = np.unique(values + 0.0, return_inverse=True)
    # What was stored in single precision has only seven true digits.
    single = (distinct.astype(np.float32) == distinct) & (distinct % 0.25 > 0)
    # Nor does anyone want all thirteen digits of an average.
    endless = ~np.isclose(distinct.round(6), distinct, 1e-13, 0) & (np.abs(distinct) < 1e6)
    formats = (",.7g" if short else ",.13g" for short in (single | endless).tolist())
    return np.array(list(map(format, distinct.tolist(), formats)), object)[place].tolist()


@np.errstate(all="ignore")
def rounded(values: Floats, beside: Floats | None = None, digits: int = 3) -> list[str]:
    """Estimates, with a few digits, and as many more as tell them from the readings `beside`."""
    size = np.abs(values)
    if beside is not None:
        apart = np.abs(values - beside)
        size = np.clip(size, np.minimum(apart * 1e-6, 1), apart)
    # Whole numbers keep all their digits, until they are too long to read.
    unit = 10 ** np.clip(digits - 1 - np.floor(np.log10(size)), np.where(size < 1e9, 0, -300), 30)
    return exact(np.where(size > 0, np.round(values * unit) / unit, values))


def sides(score: Floats, above: str = "above", below: str = "below") -> list[str]:
    return [above if up else below for up in (score > 0).tolist()]


def places(points: Floats) -> list[str]:
    return sentences("({}, {})", *(exact(axis.round(5)) for axis in points.T))


def sentences(template: str, *parts: Iterable[object]) -> list[str]:
    return list(starmap(template.format, zip(*parts, strict=True)))


def deviations(values: Floats, score: Floats, units: Iterable[str], usual: Floats) -> list[str]:
    """Such as "4,834 is 7.4 robust deviations below the usual 15,300"."""
    size = rounded(np.abs(score), digits=2)
    parts = exact(values), size, units, sides(score), rounded(usual, values)
    return sentences("{} is {} {} {} the usual {}.", *parts)
