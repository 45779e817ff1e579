"""A stretch in which a series is far noisier than it otherwise gets."""

import numpy as np

from ...model import wording
from ...model.arrays import Floats, Ints, Mask
from ...stats import batches, grouped
from ...stats.readings import Readings
from ...stats.tails import LARGEST_CROWD, WIDEST_GAP
from .flags import LOWEST_CUTOFF, Flags, runs_of

_BLOCK = 16
_FEWEST_BLOCKS = 3
_TURNS = 0.55
"""Noise turns back at two readings in three, and a real swing at far fewer."""
_GRADUAL = 2
"""Noise that builds up needs to be so many times larger than noise that sets in at once."""


def noisy(readings: Readings, residuals: Floats, cutoff: float) -> Flags:
    """`residuals` are those of the steps."""
    blocks = grouped.offsets_of(np.diff(readings.offsets) // _BLOCK)
    group = grouped.numbers(blocks)
    starts = readings.offsets[group] + grouped.places(blocks) * _BLOCK
    sizes = _block_medians(residuals, starts, np.abs)
    usual = _usual(sizes, blocks)
    # Noise may grow with the level, as a muddy river's does.
    level = np.abs(_block_medians(readings.values, starts, np.positive))
    expected = np.fmax(
        usual[group], np.minimum(_usual(sizes / level, blocks)[group] * level, sizes)
    )
    is_loud = sizes > LOWEST_CUTOFF * WIDEST_GAP * expected
    is_loud[1:-1] |= is_loud[:-2] & is_loud[2:]  # one block may be calm by chance
    loud = np.flatnonzero(is_loud)

    found, edges = [], runs_of(loud, blocks)
    for first, last in zip(loud[edges[:-1]].tolist(), loud[edges[1:] - 1].tolist(), strict=True):
        own, inside = group[first], slice(first, last + 1)
        # The blocks right beside it may be partly in it.
        beside = [
            at
            for at in (first - 3, first - 2, last + 2, last + 3)
            if blocks[own] <= at < blocks[own + 1]
        ]
        if last - first + 1 < _FEWEST_BLOCKS or not beside or not sizes[beside].all():
            continue
        size, quiet = np.median(sizes[inside]), np.median(expected[inside])
        limit = WIDEST_GAP * np.clip(sizes[beside].max(), quiet, _GRADUAL * quiet)
        low = max(starts[first] - _BLOCK, readings.offsets[own])
        high = min(starts[last] + 2 * _BLOCK, readings.offsets[own + 1])
        start, end = densest(np.abs(residuals[low:high]) > np.sqrt(size * quiet))
        signs = np.sign(np.diff(readings.values[low + start : low + end]))
        if size > LOWEST_CUTOFF * limit and np.mean(signs[1:] != signs[:-1]) > _TURNS:
            is_sudden = size > 2 * WIDEST_GAP * max(quiet, sizes[beside].max())
            found.append((low + start, end - start - 1, size, limit, is_sudden))
    start, length, size, limit, is_sudden = np.array(found).reshape(-1, 5).T
    reasons = wording.sentences(
        "For {:,.0f} rows the readings move by about {} a step, where up to {} is normal.",
        length,
        wording.rounded(size, cutoff * limit, digits=2),
        wording.rounded(cutoff * limit, size, digits=2),
    )
    return Flags.of_stretches(
        start.astype(np.int64),
        length.astype(np.int64),
        score=size / limit,
        cause="noise",
        grade=np.where(is_sudden, "fault", "suspect").tolist(),
        reason=reasons,
    )


def _block_medians(values: Floats, starts: Ints, of: np.ufunc) -> Floats:
    def medians(part: slice) -> Floats:
        blocks = of(values[starts[part, None] + np.arange(_BLOCK)])
        return np.sort(blocks, axis=1)[:, _BLOCK // 2].astype(float)

    return batches.by_rows(medians, len(starts))


def _usual(sizes: Floats, blocks: Ints) -> Floats:
    return grouped.quantiles(sizes, blocks, (sizes > 0) & (sizes < np.inf), 1 - LARGEST_CROWD)[0]


def densest(is_far: Mask, around: int | None = None) -> tuple[int, int]:
    """The span in which most rows are far, around some row or else wherever that is best."""
    lead = np.append(0, np.cumsum(np.where(is_far, 1, -1)))
    if around is None:
        around = int(np.argmax(lead - np.minimum.accumulate(lead)))
    return int(np.argmin(lead[: around + 1])), around + int(np.argmax(lead[around:]))
