"""The baseline of a series: the step that each reading was expected to make."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..model.arrays import DAY, Floats, Ints
from . import cycles, grouped
from .steps import Floats32, Steps

BASELINES = (
    "no cycle or slope helps to predict it",
    "it follows a smooth slope",
    *(f"it has a {name} cycle" for name in cycles.CALENDAR),
    "it has a cycle of its own",
)
SLOPE = 1
_WINDOW = 7
_LONGEST_SLOPE, _LONGEST_GAP = 4, 100
"""How many usual intervals a slope, and a cycle, is trusted across."""


@dataclass(frozen=True)
class Baseline:
    kind: Ints
    """For each group, its place in BASELINES."""
    steps: Floats32
    phase: Floats
    """Each row's share of its cycle, or of the day."""


def best_baseline(steps: Steps, clock: Ints) -> Baseline:
    """Tries each model on every group, and keeps the one that leaves the smallest residuals."""
    offsets, groups = steps.offsets, len(steps.unit)
    elapsed = cycles.since_start(clock, offsets)
    kind, period = np.zeros(groups, np.int64), np.full(groups, float(DAY))
    best, least = np.zeros_like(steps.sizes), residual_size(steps.sizes, steps)
    for number, cycle, expected in _models(steps, elapsed):
        left = residual_size(steps.sizes - expected, steps)
        better = left < least
        np.copyto(best, expected, where=grouped.each(better, offsets))
        kind[better], least[better], period[better] = number, left[better], cycle[better]
    turns = elapsed / grouped.each(period, offsets)
    return Baseline(kind, best, turns - np.floor(turns))


def residual_size(residuals: Floats32, steps: Steps) -> Floats:
    """A sum of square roots, which weighs many small residuals and a few large ones alike."""
    return grouped.reduce(np.add, np.sqrt(np.abs(residuals)) * steps.counted, steps.offsets)


def _models(steps: Steps, elapsed: Floats) -> Iterator[tuple[int, Floats, Floats32]]:
    """Each model's place in BASELINES, its groups' periods, and the steps it expects."""
    offsets, interval = steps.offsets, steps.interval
    slope = nearby_medians(steps.sizes / steps.stride.clip(0.1), offsets)
    yield SLOPE, np.full(len(interval), DAY), slope * np.minimum(steps.stride, _LONGEST_SLOPE)

    signal = np.clip(steps.sizes, -4, 4)
    signal -= grouped.each(grouped.means(signal, offsets), offsets)
    own = cycles.strongest_periods(signal, elapsed, offsets, interval)
    periods: list[float | Floats] = [*cycles.CALENDAR.values(), own]
    for number, period in enumerate(periods, start=SLOPE + 1):
        if (testable := cycles.is_testable(period, np.diff(offsets), interval)).any():
            cycle = np.where(testable, period, np.nan)
            yield (
                number,
                cycle,
                _cyclic_steps(steps, *cycles.phases(elapsed, offsets, cycle, interval)),
            )


def _cyclic_steps(steps: Steps, slot: Ints, slots: Ints) -> Floats32:
    """The step made at the same phase of the nearest other cycles."""
    offsets, stride = steps.offsets, steps.stride
    starts = grouped.offsets_of(slots)
    key, cyclic = slot + grouped.each(starts[:-1], offsets), grouped.each(slots > 1, offsets)
    single = np.flatnonzero(cyclic & (stride > 0.5) & (stride < 1.5))
    order, alike = grouped.regroup(key[single])
    rows, expected = single[order], np.zeros_like(stride)
    expected[rows] = nearby_medians(steps.sizes[rows], alike)
    # A step across missing readings takes in the usual steps of all the phases that it skips.
    if len(gaps := np.flatnonzero(cyclic & (stride >= 1.5))):
        usual = np.zeros(starts[-1])
        usual[key[rows[alike[:-1]]]] = grouped.means(expected[rows], alike)
        group = np.searchsorted(offsets, gaps, "right") - 1
        skipped = (slot[gaps] - slot[gaps - 1]) % slots[group]
        gaps, group, skipped = (part[skipped <= _LONGEST_GAP] for part in (gaps, group, skipped))
        spans = grouped.offsets_of(skipped)
        passed = grouped.ranges(slot[gaps - 1] + 1, skipped) % grouped.each(slots[group], spans)
        expected[gaps] = grouped.reduce(
            np.add, usual[passed + grouped.each(starts[group], spans)], spans, 0
        )
    return expected


def nearby_medians(values: Floats32, offsets: Ints) -> Floats32:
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
