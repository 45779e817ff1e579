"""How high a spike may be: a multiple of the noise that the series' own tail sets."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...model.arrays import Floats, Ints, Mask
from ...stats import grouped

_NORMAL_FENCE = 3.35
"""In deviations of a step. Normal noise makes so high a spike about twice in 100,000 readings."""
_CHANCE = 4e-5
"""The share of real readings that a fence is meant to leave outside."""
LIGHT_TAIL = 1.2
"""Up to this multiple of the normal fence, a tail may be normal."""
_LARGE_STEPS = 5
"""The highest floor, in multiples of the step that one in ten exceeds."""


def spike_limits(
    heights: Floats, noise: Floats, misses: NDArray[Any], offsets: Ints, counted: Mask
) -> tuple[Floats, Floats]:
    """Each row's limit, and how many times wider than for normal noise each group's fence is."""
    count = grouped.counts(counted, offsets)
    normal = _NORMAL_FENCE * (1 + 2 / np.sqrt(count))
    fence = _fences(heights / noise, offsets, counted, normal)
    heaviness = fence / normal
    # A series with a heavy tail surprises in its calm hours too, so its limits get a floor.
    # The shorter it is, the less it can prove a light tail; the longer, the larger its surprises.
    wanted = 10 * (heaviness - 1.28) + 100 / np.sqrt(count)
    multiple = np.minimum(wanted, np.minimum(2.1 * np.log10(count / 40), _LARGE_STEPS))
    if (multiple > 0).any():
        [large] = grouped.quantiles(np.abs(misses), offsets, counted, 0.9)
        floor = np.nan_to_num(large * multiple).clip(0)
        noise = np.maximum(noise, grouped.each(floor / normal, offsets))
        # What is left of the tail is a matter of events, and a burst is only one.
        events = heights * (heights != np.roll(heights, 1))
        left = _fences(events / noise, offsets, counted, normal)
        fence = np.where(multiple > 0, left, fence)
    return noise * grouped.each(fence, offsets), heaviness


def _fences(scores: Floats, offsets: Ints, counted: Mask, normal: Floats) -> Floats:
    """Extends the tail of the scores inside the fence, as an exponential, to move the fence out."""
    sizes, offsets = grouped.select(np.abs(scores).astype(np.float32), offsets, counted)
    ordered, count = grouped.sort(sizes, offsets), np.diff(offsets)
    rare, chance = np.clip(10 / count, 0.003, 0.1), np.maximum(_CHANCE, 0.5 / count)
    fence = normal
    for _ in range(3):
        outside = grouped.counts(ordered > grouped.each(fence.astype(np.float32), offsets), offsets)
        high, higher = (
            grouped.quantile(ordered, offsets, 1 - share, count - outside)
            for share in (8 * rare, rare)
        )
        fence = np.fmax(normal, higher + (higher - high) * np.log(rare / chance) / np.log(8))
    return fence
