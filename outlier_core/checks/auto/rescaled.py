"""A stretch in another unit: it leaves by a power of ten, and comes back by the same."""

import numpy as np

from ...model import wording
from ...model.arrays import Floats, Ints
from ...model.finding import codes_of
from ...stats import batches, grouped
from ...stats.readings import Readings
from .flags import CERTAIN, HABIT, JUMP, LONGEST_BURST, Flags
from .slips import slipped_powers

_BESIDE = np.arange(1, LONGEST_BURST + 1)


def rescaled(readings: Readings) -> Flags:
    if readings.time is None or readings.period:
        return Flags.of()
    values, offsets = readings.values, readings.offsets
    edges = np.concatenate([_edges(readings, part) for part in batches.slices(len(values))])
    power, group = _powers(values, edges), readings.group_of(edges)
    size = codes_of(group, np.abs(np.log10(values[edges] / values[edges - 1])).round())
    power[np.bincount(size)[size] >= 2 * HABIT] = 0
    at = np.flatnonzero((power[1:] != 0) & (power[:-1] == -power[1:]) & (np.diff(group) == 0))
    if not len(at):
        return Flags.of()

    start, length, power = edges[at], edges[at + 1] - edges[at], power[at]
    # The correction must bring it nearer to the usual, which rules out the rows between two.
    middle = grouped.medians(values[grouped.ranges(start, length)], grouped.offsets_of(length))
    away = np.log10(np.abs(middle / grouped.medians(values, offsets)[group[at]]))
    kept = np.abs(away - power) < np.abs(away)
    start, length, power = start[kept], length[kept], power[kept]
    reasons = wording.sentences(
        "For {:,} rows the readings are {} times too {}: once corrected, they join their "
        "neighbours at both ends.",
        length.tolist(),
        wording.exact(10 ** np.abs(power)),
        wording.sides(power, "large", "small"),
    )
    score = np.copysign(CERTAIN, power)
    flags = Flags.of_stretches(start, length, score=score, cause="unit_slip", reason=reasons)
    return flags.changed(slice(None), expected=values[flags.rows] / 10 ** np.repeat(power, length))


def _edges(readings: Readings, part: slice) -> Ints:
    """The rows that are several times the reading before, or a fraction of it, amid calmer ones."""
    values, first = readings.values, max(part.start, 1)
    ratio = values[first : part.stop] / values[first - 1 : max(part.stop - 1, 0)]
    rows = first + np.flatnonzero((ratio > JUMP) | ((ratio > 0) & (ratio < 1 / JUMP)))
    group = readings.group_of(rows)
    room = np.minimum(rows - readings.offsets[group], readings.offsets[group + 1] - rows)
    apart = np.diff(rows, prepend=-LONGEST_BURST, append=len(values) + LONGEST_BURST)
    return np.asarray(rows[np.minimum.reduce([room, apart[1:], apart[:-1]]) > LONGEST_BURST])


def _powers(values: Floats, edges: Ints) -> Floats:
    """0 unless the step is a power of ten that lasts, and the steps beside it scale with it."""
    before, after = (
        np.abs(values[rows] / values[rows - 1] - 1).mean(axis=1)
        for rows in (edges[:, None] - _BESIDE, edges[:, None] + _BESIDE)
    )
    ends = values[edges - 1], values[edges]
    rises = np.abs(ends[1]) > np.abs(ends[0])
    small, large = np.where(rises, ends, ends[::-1])
    reach = JUMP * np.minimum(before, after)
    power = slipped_powers(large, small, reach * np.abs(small), 2)
    is_alike = np.maximum(before, after) < JUMP * np.minimum(before, after)
    old, new = (np.median(values[edges[:, None] + it], axis=1) for it in (-_BESIDE, _BESIDE))
    lasts = np.round(np.log10(new / old)) == (power := np.where(rises, power, -power))
    return np.asarray(power * (is_alike & lasts))
