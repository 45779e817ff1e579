"""Where a sensor fails in fits, the readings between its failures are suspect too."""

import numpy as np

from ...model import wording
from ...stats.readings import Readings
from .flags import LONGEST_BURST, Flags, runs_of

_FEWEST_FAILURES = 5
_DENSITY = 1 / 3
"""At least this share of a spell's rows fail, and at most this share as many rows outside it."""


def spells(flags: Flags, readings: Readings) -> Flags:
    if readings.time is None:
        return Flags.of()
    flags = flags[flags.passes & (flags.grade != "event")]
    edges = runs_of(flags.rows, readings.offsets)
    first, sizes = flags.rows[edges[:-1]], np.diff(edges)
    group, gaps = readings.group_of(first), first[1:] - first[:-1] - sizes[:-1]
    # A gap is bridged if it is short beside the failures on its two sides.
    is_bridged = (np.diff(group) == 0) & (
        gaps <= LONGEST_BURST + 2 * np.minimum(sizes[1:], sizes[:-1])
    )
    chains = np.append(np.flatnonzero(np.append(True, ~is_bridged)[: len(first)]), len(first))
    lead, tail = chains[:-1], chains[1:] - 1
    start, length = first[lead], first[tail] + sizes[tail] - first[lead]
    failed, own = edges[tail + 1] - edges[lead], group[lead]
    elsewhere = (np.bincount(group, sizes)[own] - failed) / (
        np.diff(readings.offsets)[own] - length
    )
    is_spell = (np.diff(chains) >= _FEWEST_FAILURES) | (
        (np.diff(chains) > 1) & (failed > 0.9 * length)
    )
    is_spell &= (failed >= _DENSITY * length) & (elsewhere < _DENSITY * failed / length)
    start, length, failed = (it[is_spell] for it in (start, length, failed))
    reasons = wording.sentences(
        "The readings fail in fits: {:,} of the {:,} in this spell are outliers.",
        failed.tolist(),
        length.tolist(),
    )
    return Flags.of_stretches(
        start,
        length,
        score=failed / length / _DENSITY + 1e-9,
        cause="noise",
        grade="suspect",
        reason=reasons,
    )
