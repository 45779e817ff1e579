"""Lets one model of points speak for some rows in place of another."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ....model.arrays import Floats, Ints, Mask
from ....stats.readings import Band
from ...base import Explanation
from ...scoring import Fit

Explain = Callable[[Ints, Floats, Band], Explanation]


def overlay(fit: Fit, taken: Mask, band: Callable[[Ints], Band], explain: Explain) -> Fit:
    """Lets another model speak for the `taken` rows."""
    if not taken.any():
        return fit

    def either_band(rows: Ints) -> Band:
        own = taken[rows]
        others = np.array(fit.band(rows[~own]))
        parts = np.empty((3, len(rows), *others.shape[2:]))
        parts[:, own], parts[:, ~own] = band(rows[own]), others
        return Band(*parts)

    def either_explanation(rows: Ints, shown: Floats, whole: Band) -> Explanation:
        parts = np.empty((2, len(rows)), object)
        for tell, own in ((explain, taken[rows]), (fit.explain, ~taken[rows])):
            told = tell(rows[own], shown[own], Band(*(part[own] for part in whole)))
            parts[0, own], parts[1, own] = (np.array(part, object) for part in told[:2])
        return Explanation(*parts.tolist())

    return replace(fit, band=either_band, explain=either_explanation)
