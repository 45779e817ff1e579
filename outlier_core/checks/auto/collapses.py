"""A level that is otherwise steady collapses toward zero, as a probe's does out of the water."""

import numpy as np

from ...model import wording
from ...model.arrays import Mask
from ...stats import grouped
from ...stats.tails import WIDEST_GAP
from .extremes import Extremes
from .flags import LONGEST_BURST, LOWEST_CUTOFF, Flags, runs_of

_FEWEST = 500
"""A shorter series may not yet have shown how low it goes."""


def collapses(column: Extremes, is_series: Mask, cutoff: float) -> Flags:
    """Floods and rushes only rise, so a fall needs no jump to be suspect."""
    readings, median = column.readings, column.median
    limit = np.maximum(WIDEST_GAP * column.spread, median / 2)
    limit[~is_series | (limit >= median) | (readings.learnt_sizes() < _FEWEST)] = np.nan
    rows = column.beyond(np.array([LOWEST_CUTOFF * limit, limit * np.inf]))
    edges = runs_of(rows, readings.offsets)
    start, length = rows[edges[:-1]], np.diff(edges)
    lowest = grouped.reduce(np.minimum, readings.values[rows], edges)
    is_long = length > LONGEST_BURST
    start, length, lowest = start[is_long], length[is_long], lowest[is_long]
    median, limit = median[readings.group_of(start)], limit[readings.group_of(start)]
    reasons = wording.sentences(
        "For {:,} rows the readings collapse from the usual {} to as little as {}, "
        "where down to {} is normal.",
        length.tolist(),
        wording.rounded(median),
        wording.exact(lowest),
        wording.rounded(median - cutoff * limit, lowest),
    )
    score = (lowest - median) / limit
    return Flags.of_stretches(
        start, length, score=score, cause="offset", grade="suspect", reason=reasons
    )
