"""Numbers and sentences for reasons, a whole column of them at a time."""

from collections.abc import Iterable
from itertools import repeat, starmap

import numpy as np

from ..arrays import Floats


def exact(values: Floats) -> list[str]:
    """Readings as their owner knows them, less the noise of binary fractions."""
    single = np.clip(values, -1e38, 1e38).astype(np.float32) == values
    digits = np.where(single & (values != np.round(values)), ",.7g", ",.13g")
    return list(map(format, (values + 0.0).tolist(), digits.tolist()))


def rounded(values: Floats, beside: Floats | None = None, digits: int = 3) -> list[str]:
    """Estimates, with a few digits, and as many more as tell them from the readings `beside`."""
    with np.errstate(all="ignore"):
        size = np.abs(values)
        if beside is not None:
            apart = np.abs(values - beside)
            size = np.clip(size, apart * 1e-6, apart)
        unit = 10 ** np.clip(digits - 1 - np.floor(np.log10(size)), 0, 30)
        short = np.where(size > 0, np.round(values * unit) / unit, values)
    return list(map(format, (short + 0.0).tolist(), repeat(",.13g")))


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
