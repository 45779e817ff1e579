"""A stretch that jumps to another level, keeps moving there, and jumps back."""

from dataclasses import dataclass

import numpy as np

from ...model import wording
from ...model.arrays import Floats, Ints, Mask
from ...stats import grouped
from ...stats.readings import Readings
from ...stats.tails import LARGEST_CROWD
from .extremes import IMPOSSIBLE
from .flags import HABIT, LONGEST_BURST, LOWEST_CUTOFF, Flags
from .jumps import Jumps
from .series import Series

_FEWEST_COMPARED, _MOST_COMPARED = 25, 100
"""The readings on either side of a jump whose levels are compared."""
_MOST_LEVELS = 4
"""A stretch may jump on to so many levels before it comes back."""
_MISMATCH = 0.25
"""Two jumps cancel if they differ by less than this share."""
_FAR = 2
"""A level is far at so many times the spread of the readings on either side."""
_CHANCE = 0.15


@dataclass(frozen=True)
class _Stretch:
    out: int
    back: int
    """Its first and last jump."""
    is_far: bool


def offsets(series: Series, spiky: Ints, cutoff: float) -> Flags:
    jumps, readings = Jumps.of(series, spiky), series.readings
    is_taken, found = np.zeros(len(jumps.size), bool), []
    for levels in range(_MOST_LEVELS, 0, -1):
        for stretch in _candidates(series, jumps, levels):
            if not is_taken[stretch.out : stretch.back + 1].any():
                is_taken[stretch.out : stretch.back + 1] = True
                found.append((stretch.out, stretch.back, stretch.is_far))
    out, back, is_far = np.array(sorted(found), np.int64).reshape(-1, 3).T
    start, length, group = jumps.first[out], jumps.last[back] - jumps.first[out], jumps.group[out]
    height = np.copysign(np.minimum(*np.abs(jumps.size[[out, back]])), jumps.size[out])
    limit = np.maximum(jumps.limit[out], jumps.limit[back])

    # A series that often shifts its level for good will, by chance, also shift it there and back.
    share = length / np.diff(readings.offsets)[group]
    weights = 1.0 * (~is_taken & (np.abs(jumps.size) > jumps.limit))
    weights[[out, back]] = share / LARGEST_CROWD  # a long stretch is much like two shifts
    lasting = jumps.like(height, group, weights) - 2 * share / LARGEST_CROWD
    chance = lasting * (lasting + 1) * share
    kept = chance < _CHANCE * (1 - share / LARGEST_CROWD) ** 3  # a long false alarm costs the most
    kept &= np.abs(height) > LOWEST_CUTOFF * limit
    kept &= np.bincount(group, share * kept)[group] <= LARGEST_CROWD
    is_plain = (is_far > 0) & (np.abs(height) > 2 * limit) & (chance < _CHANCE / 10)
    is_plain &= np.bincount(group, kept)[group] < HABIT
    # A very long stretch could be a second state too, unless it lies where no level could.
    is_plain &= (share < LARGEST_CROWD / 2) | (np.abs(height) > IMPOSSIBLE * limit)
    start, length, height, limit = (it[kept] for it in (start, length, height, limit))
    reasons = wording.sentences(
        "The readings jump {} by {} or more, and back after {:,} rows, "
        "where a step of up to {} is normal.",
        wording.sides(height, "up", "down"),
        wording.rounded(np.abs(height), cutoff * limit),
        length.tolist(),
        wording.rounded(cutoff * limit, np.abs(height), digits=2),
    )
    grade = np.where(is_plain[kept], "fault", "suspect").tolist()
    return Flags.of_stretches(
        start,
        length,
        score=height / limit,
        cause="offset",
        grade=grade,
        reason=reasons,
    )


def _candidates(series: Series, jumps: Jumps, levels: int) -> list[_Stretch]:
    """The stretches that span so many levels, the shortest first."""
    readings, size = series.readings, jumps.size
    out = np.flatnonzero(jumps.group[levels:] == jumps.group[: max(len(size) - levels, 0)])
    length = jumps.last[out + levels] - jumps.first[out]
    longest = LARGEST_CROWD * np.diff(readings.offsets)[jumps.group[out]]
    out = out[(length > LONGEST_BURST) & (length <= longest)]
    out = out[jumps.is_sharp[out] & jumps.is_sharp[out + levels]]
    back, group = out + levels, jumps.group[out]
    start, end = jumps.first[out], jumps.last[back]

    width = np.clip(end - start, _FEWEST_COMPARED, _MOST_COMPARED)
    before = _level(readings, np.maximum(start - width, readings.offsets[group]), start)
    after = _level(readings, end, np.minimum(end + width, readings.offsets[group + 1]))
    middle = (before[0] + after[0]) / 2
    spread = np.maximum.reduce([before[1], after[1], np.abs(before[0] - after[0])])
    spans = [(jumps.last[out + by], jumps.first[out + by + 1]) for by in range(levels)]
    heads = [_level(readings, low, np.minimum(low + width, high))[0] for low, high in spans]
    tails = [_level(readings, np.maximum(high - width, low), high)[0] for low, high in spans]
    away = np.abs(np.array(heads + tails) - middle)
    leaves = ((heads[0] - middle) * size[out] > 0) & ((tails[-1] - middle) * size[back] < 0)
    is_far = leaves & (away.min(axis=0) > _FAR * spread)

    height = np.minimum(np.abs(size[out]), np.abs(size[back]))
    cancels: Mask = np.abs(size[out] + size[back]) < _MISMATCH * height + 2 * series.scale[start]
    stays = leaves & (away.min(axis=0) > height / 2)
    at = np.flatnonzero(is_far | ((levels == 1) & cancels & stays))
    at = at[np.argsort((end - start)[at], kind="stable")]
    return list(map(_Stretch, out[at].tolist(), back[at].tolist(), is_far[at].tolist()))


def _level(readings: Readings, start: Ints, end: Ints) -> tuple[Floats, Floats]:
    """The median and the spread of each span."""
    sizes = np.maximum(end - start, 0)
    values = readings.values[grouped.ranges(start, sizes)]
    low, median, high = grouped.quantiles(values, grouped.offsets_of(sizes), None, 0.2, 0.5, 0.8)
    return median, high - low
