"""How high a spike may be: a multiple of the noise that the series' own tail sets."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...arrays import Floats, Ints, Mask
from .. import grouped

_NORMAL_FENCE = 3.35
"""In deviations of a step. Normal noise makes so high a spike about twice in 100,000 readings."""
_CHANCE = 4e-5
"""The share of real readings that a fence is meant to leave outside."""
LIGHT_TAIL = 1.2
"""Up to this multiple of the normal fence, a tail may be normal."""
_LARGE_STEPS = 4.5


def spike_limits(
    heights: Floats, noise: Floats, misses: NDArray[Any], offsets: Ints, counted: Mask
) -> tuple[Floats, Floats]:
    """Each row's limit, and how many times wider than for normal noise each group's fence is."""
    normal = _NORMAL_FENCE * (1 + 2 / np.sqrt(grouped.counts(counted, offsets)))
    fence = _fences(heights / noise, offsets, counted, normal)
    heaviness, floor = fence / normal, np.zeros(len(normal))
    # A series with a heavy tail surprises in its calm hours too, so no limit is far below its usual.
    if (heaviness > LIGHT_TAIL).any():
        [large] = grouped.quantiles(np.abs(misses), offsets, counted, 0.9)
        floor = large * np.clip(10 * (heaviness - LIGHT_TAIL), 0, _LARGE_STEPS)
        noise = np.maximum(noise, grouped.each(floor / normal / 2, offsets))
        fence = _fences(heights / noise, offsets, counted, normal)
    return np.maximum(noise * grouped.each(fence, offsets), grouped.each(floor, offsets)), heaviness


def _fences(scores: Floats, offsets: Ints, counted: Mask, normal: Floats) -> Floats:
    """Extends the tail of the scores inside the fence, as an exponential, to move the fence out."""
    sizes, offsets = grouped.select(np.abs(scores).astype(np.float32), offsets, counted)
    ordered, count = grouped.sort(sizes, offsets), np.diff(offsets)
    rare, chance = np.clip(6 / count, 0.003, 0.1), np.maximum(_CHANCE, 0.5 / count)
    fence = normal
    for _ in range(3):
        outside = grouped.counts(ordered > grouped.each(fence.astype(np.float32), offsets), offsets)
        high, higher = (
            grouped.quantile(ordered, offsets, 1 - share, count - outside)
            for share in (8 * rare, rare)
        )
        fence = np.fmax(normal, higher + (higher - high) * np.log(rare / chance) / np.log(8))
    return fence
