"""How a series usually moves: the step that each reading was expected to make."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...arrays import Floats, Ints, Mask
from .. import cycles, grouped

MOTIONS = (
    "no cycle or slope helps to predict it",
    "it follows a smooth slope",
    *(f"it has a {name} cycle" for name in cycles.CALENDAR),
    "it has a cycle of its own",
)
_WINDOW = 7
_GAIN = 0.99
"""A model must leave less than this share of the best simpler model's surprise."""


@dataclass(frozen=True)
class Motion:
    kind: Ints
    """For each group, its place in MOTIONS."""
    steps: NDArray[np.float32]
    phase: Floats
    """Each row's share of its cycle, or of the day."""


def best_motion(
    steps: NDArray[np.float32],
    stride: Floats,
    clock: Ints,
    offsets: Ints,
    interval: Floats,
    counted: Mask,
) -> Motion:
    """Tries each model on the `counted` steps. `stride` is their time, in usual intervals."""
    elapsed = cycles.since_start(clock, offsets)
    kind, period = np.zeros(len(interval), np.int64), np.full(len(interval), float(cycles.DAY))
    best, least = np.zeros_like(steps), surprise(steps, offsets, counted)
    models = _models(steps, stride.astype(np.float32), elapsed, offsets, interval)
    for number, cycle, expected in models:
        left = surprise(steps - expected, offsets, counted)
        better = left < _GAIN * least
        best = np.where(grouped.each(better, offsets), expected, best)
        kind[better], least[better], period[better] = number, left[better], cycle[better]
    turns = elapsed / grouped.each(period, offsets)
    return Motion(kind, best, turns - np.floor(turns))


def surprise(misses: NDArray[Any], offsets: Ints, counted: Mask) -> Floats:
    """A mean of square roots, which counts frequent small misses and a few large ones alike."""
    return grouped.reduce(np.add, np.sqrt(np.abs(misses)) * counted, offsets)


def _models(
    steps: NDArray[Any], stride: NDArray[Any], elapsed: Floats, offsets: Ints, interval: Floats
) -> Iterator[tuple[int, Floats, NDArray[Any]]]:
    sizes = np.diff(offsets)
    # No slope reaches across a gap.
    reach = np.minimum(stride, 4)
    slope = nearby_medians(steps / np.maximum(stride, 0.1), offsets)
    yield 1, np.full(len(sizes), cycles.DAY), slope * reach

    signal = np.clip(steps, -4, 4)
    signal -= grouped.each(grouped.means(signal, offsets), offsets)
    own = cycles.strongest_periods(signal, elapsed, offsets, interval)
    own[np.isin(own, list(cycles.CALENDAR.values()))] = np.nan
    for number, period in enumerate((*cycles.CALENDAR.values(), own), start=2):
        testable = cycles.is_testable(period, sizes, interval)
        if not testable.any():
            continue
        cycle = np.where(testable, period, np.nan)
        rows, chosen = grouped.select(
            np.arange(len(steps)), offsets, grouped.each(testable, offsets)
        )
        slot, slots = cycles.phases(elapsed[rows], chosen, cycle, interval)
        order, alike = grouped.regroup(slot + grouped.each(grouped.offsets_of(slots)[:-1], chosen))
        expected = np.zeros_like(steps)
        expected[rows[order]] = nearby_medians(steps[rows[order]], alike)
        yield number, cycle, expected


def nearby_medians(values: NDArray[Any], offsets: Ints) -> NDArray[Any]:
    """The median of each row's six nearest others in its group. 0 in a group of under four."""
    sizes, result = np.diff(offsets), np.zeros_like(values)
    if len(values) >= _WINDOW:
        lanes = [values[by : len(values) - _WINDOW + 1 + by] for by in range(_WINDOW)]
        # A sorting network orders all windows at once, far faster than sorting each.
        for turn in range(_WINDOW):
            for at in range(turn % 2, _WINDOW - 1, 2):
                pair = lanes[at : at + 2]
                lanes[at : at + 2] = np.minimum(*pair), np.maximum(*pair)
        start = np.maximum(
            np.arange(len(values)) - _WINDOW // 2, grouped.each(offsets[:-1], offsets)
        )
        np.minimum(start, grouped.each(offsets[1:] - _WINDOW, offsets), out=start)
        middles = (lane.take(start, mode="clip") for lane in lanes[2:5])
        result = cycles.middle_of_others(values, *middles)
    if (short := sizes < _WINDOW).any():
        rows = grouped.ranges(offsets[:-1][short], sizes[short])
        own = grouped.offsets_of(sizes[short])
        middles = (grouped.each(part, own) for part in cycles.middles(values[rows], own))
        enough = grouped.each(sizes[short] >= cycles.FEWEST_CYCLES, own)
        result[rows] = cycles.middle_of_others(values[rows], *middles) * enough
    return result
