"""A reading that stays put, or only twitches, for far longer than it ever otherwise does."""

from dataclasses import dataclass

import numpy as np

from ...model import wording
from ...model.arrays import Floats, Ints, Mask
from ...model.finding import codes_of
from ...stats import grouped
from ...stats.readings import Readings
from ...stats.scale import ROUNDING
from ...stats.tails import LARGEST_CROWD, TAIL, WIDEST_GAP, Tail
from ..series.flatline import runs
from .calendar import recurrence
from .flags import JUMP, LONGEST_BURST, LOWEST_CUTOFF, Flags

_FEWEST_MOVES = 20
_FEWEST_RESTS, _REST_SHARE = 5, 0.05
"""A level that is visited so often, for such a share of the rows, may be a rest, such as no sun."""
_TOTAL_FALLS = 0.05
"""A running total falls in at most this share of its moves. It may pause for any length of time."""


@dataclass(frozen=True)
class _Motion:
    """How each group's readings usually move."""

    steps: Floats
    twitch: Floats
    """The width of a band in which a reading has all but stopped."""
    jump: Floats
    direction: Ints
    """1 or -1 for a running total, and otherwise 0."""
    is_tested: Mask

    @classmethod
    def of(cls, readings: Readings) -> "_Motion":
        steps = grouped.steps(readings.values, readings.offsets)
        moved = np.abs(steps) > ROUNDING * np.abs(readings.values)
        moves, offsets = grouped.select(steps.astype(np.float32), readings.offsets, moved)
        finest, usual, large = grouped.quantiles(np.abs(moves), offsets, None, 0.02, 0.5, 0.9)
        falls = grouped.counts(moves < 0, offsets) / np.diff(offsets)
        direction = (falls < _TOTAL_FALLS).astype(np.int64) - (falls > 1 - _TOTAL_FALLS)
        twitch = np.maximum(4 * finest, usual / 10)
        return cls(steps, twitch, JUMP * large, direction, np.diff(offsets) >= _FEWEST_MOVES)


def stuck(readings: Readings, cutoff: float) -> Flags:
    if readings.time is None:
        return Flags.of()
    motion = _Motion.of(readings)
    # Two overlapping grids catch any run that stays within half a cell.
    cells = readings.values / grouped.each(motion.twitch, readings.offsets) + 0.125
    bands = (
        _long_runs(readings, motion, np.floor(cells + by), cutoff, exact=False) for by in (0, 0.5)
    )
    return Flags.joined([_long_runs(readings, motion, readings.values, cutoff, exact=True), *bands])


def _long_runs(
    readings: Readings, motion: _Motion, levels: Floats, cutoff: float, exact: bool
) -> Flags:
    first, sizes = runs(levels, readings.offsets)
    kept = motion.is_tested[readings.group_of(first)]
    first, sizes = first[kept], sizes[kept]
    if not (sizes > LONGEST_BURST * LOWEST_CUTOFF).any():
        return Flags.of()
    group, rows = readings.group_of(first), np.diff(readings.offsets)
    jumped = np.abs(motion.steps[first]) > motion.jump[group]
    jumped[jumped] = np.abs(_rise(readings, first[jumped])) > motion.jump[group[jumped]]

    level = codes_of(group, levels[first])
    visits, gentle, held = (np.bincount(level, it)[level] for it in (None, ~jumped, sizes))
    is_rest = (visits >= _FEWEST_RESTS) & (held > _REST_SHARE * rows[group])
    is_rest &= (2 * gentle > visits) | (held > LARGEST_CROWD * rows[group])
    # A rest is compared with its like, and any other run with all others and the single readings.
    singles = (rows - np.bincount(group, sizes, len(rows)))[group] * (1.0 - is_rest)
    limit, last, third = _limits(sizes, np.where(is_rest, len(rows) + level, group), singles)
    # A smooth signal lingers at each turning point, and creeps in and out.
    ways = np.abs(motion.steps.take([first, first + sizes], mode="clip")).max(axis=0)
    is_rest |= (ways <= motion.twitch[group]) | (not exact)
    # Pauses have a long tail, and one that is entered gently and recurs is the series' habit.
    limit = np.maximum(
        limit,
        WIDEST_GAP * np.where(jumped, last, np.maximum(last, third).clip(LONGEST_BURST)) * is_rest,
    )

    has_dropped = jumped & (motion.steps[first] * motion.direction[group] < 0)
    at = np.flatnonzero(
        (sizes > LOWEST_CUTOFF * limit) & ((motion.direction[group] == 0) | has_dropped)
    )
    at = at[recurrence(readings, first[at], np.ones(len(at), bool)) == ""]
    is_plain = jumped | (exact & (sizes > np.where(is_rest, WIDEST_GAP, 2) * limit))
    return _flags(readings, cutoff, *(it[at] for it in (first, sizes, limit, jumped, is_plain)))


def _rise(readings: Readings, rows: Ints) -> Floats:
    """From the level before each row. Unlike its step, it is small on the way back from a spike."""
    starts = readings.offsets[readings.group_of(rows), None]
    before = np.maximum(rows[:, None] - np.arange(1, 2 * LONGEST_BURST + 2), starts)
    return np.asarray(readings.values[rows] - np.median(readings.values[before], axis=1))


def _limits(sizes: Ints, kind: Ints, singles: Floats) -> tuple[Floats, Floats, Floats]:
    """For each run, from its kind: the limit, the longest within it, and the third longest."""
    order = np.lexsort((sizes, kind))
    starts = np.append(np.flatnonzero(np.diff(kind[order], prepend=-1)), len(kind))
    counts = np.diff(starts)
    # No more single readings are needed than keep all the runs within the tail's reach.
    ones = np.minimum(singles[order[starts[:-1]]], (counts + TAIL) / LARGEST_CROWD).astype(np.int64)
    offsets = grouped.offsets_of(counts + ones)
    lengths = np.ones(offsets[-1])
    lengths[grouped.ranges(offsets[:-1] + ones, counts)] = sizes[order]
    tail = Tail.of(lengths, offsets, np.zeros(len(counts)), least=2.0)
    third = lengths[np.maximum(offsets[1:] - 3, offsets[:-1])]
    own = np.searchsorted(kind[order[starts[:-1]]], kind)
    return np.maximum(tail.limit, LONGEST_BURST + 0.5)[own], tail.last[own], third[own]


def _flags(
    readings: Readings,
    cutoff: float,
    first: Ints,
    sizes: Ints,
    limit: Floats,
    jumped: Mask,
    is_plain: Mask,
) -> Flags:
    values, offsets = readings.values[grouped.ranges(first, sizes)], grouped.offsets_of(sizes)
    low, high = (
        wording.exact(grouped.reduce(it, values, offsets)) for it in (np.minimum, np.maximum)
    )
    where = [
        f"at exactly {one}" if one == other else f"between {one} and {other}"
        for one, other in zip(low, high, strict=True)
    ]
    return Flags.of_stretches(
        first + ~jumped,  # unless the series jumped there, the first reading is the last good one
        sizes - ~jumped,
        score=sizes / limit,
        cause="stuck",
        grade=np.where(is_plain, "fault", "suspect").tolist(),
        reason=wording.sentences(
            "The reading stays {} for {:,} rows, where up to {:,.0f} are normal.",
            where,
            sizes.tolist(),
            np.floor(cutoff * limit).tolist(),
        ),
    )
