"""A spike jumps away from a series and, within a few readings, jumps back.

A level shift makes only one jump, a smooth event none, and a spike's neighbour only one.
"""

from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...model.arrays import Floats, Ints, Mask
from ...stats import grouped
from .steps import Singles

LONGEST_BURST = 5
REACH = 8
_COMPANY = 3
_GRADUAL = 0.3
_WORTH_A_LOOK = 2.5
"""A burst begins with a step of at least so many deviations."""
_AROUND = np.arange(-REACH, REACH + 1)


@dataclass(frozen=True)
class Course:
    """Readings, with the step that each was expected to make from the one before."""

    values: Floats
    expected_steps: Singles
    linked: Mask
    """False where a series starts."""

    def around(self, rows: Ints) -> tuple[Ints, Floats]:
        """The rows around each, and what they suggest for it. NaN past the series' ends."""
        near = np.clip(rows[:, None] + _AROUND, 0, len(self.values) - 1)
        climb = np.cumsum(self.expected_steps[near], axis=1, dtype=float)
        breaks = np.cumsum(~self.linked[near], axis=1)
        inside = (breaks == breaks[:, REACH, None]) & (near == rows[:, None] + _AROUND)
        return near, np.where(inside, self.values[near] - (climb - climb[:, REACH, None]), np.nan)


def heights_of(
    misses: Singles, noise: Floats, course: Course, sloped: Mask
) -> tuple[Floats, Floats]:
    """The signed height of the highest spike or burst that each reading is part of.

    The second array also counts the peaks of gradual events, which are no faults.
    """
    jumps = np.flatnonzero(np.abs(misses) > _WORTH_A_LOOK * noise)
    peaks = _common(misses, -np.roll(misses, -1)).astype(float)
    peaks[jumps] = 0
    spikes = peaks.copy()
    near, level = course.around(jumps)
    for length in range(1, LONGEST_BURST + 1):
        # The run, and two readings on either side of it.
        part = slice(REACH - 2, REACH + length + 2)
        run, raw = level[:, part].T, (course.values[near[:, part]] + 0 * level[:, part]).T
        height = _height(run)
        is_event = _is_gradual(run, noise[jumps])
        # A slope that follows an event's flanks hides them, so there the bare readings count too.
        is_event |= sloped[jumps] & (_height(raw) / height > 0.7) & _is_gradual(raw, noise[jumps])
        for place in range(length):
            rows = np.minimum(jumps + place, len(peaks) - 1)
            for heights, own in ((peaks, height), (spikes, height * ~is_event)):
                higher = np.abs(own) > np.abs(heights[rows])
                heights[rows[higher]] = own[higher]
    return spikes, peaks


def _height(run: Floats) -> Floats:
    return reduce(_common, (member - side for member in run[2:-2] for side in (run[1], run[-2])))


def _is_gradual(run: Floats, noise: Floats) -> Mask:
    """Whether a run builds up or dies away: the steps beside its two jumps are large too."""
    steps = np.nan_to_num(np.diff(run, axis=0))
    jumps, outer, inner = steps[[1, -2]], steps[[0, -1]], steps[[2, -3]]
    least = _GRADUAL * np.abs(jumps) + noise
    leads_on = (outer * np.sign(jumps) > least).any(axis=0)
    wavers = (np.abs(outer) > least).all(axis=0)
    is_rounded = (inner * np.sign(jumps) > least).all(axis=0)
    return np.logical_or(leads_on | wavers, is_rounded)


def _common(one: NDArray[Any], other: NDArray[Any]) -> NDArray[Any]:
    """What two signed sizes agree on: the smaller, or 0 if their signs differ."""
    return np.minimum(np.maximum(one, np.minimum(other, 0)), np.maximum(other, 0))


def confirm(heights: NDArray[Any], course: Course, rows: Ints) -> None:
    """Lowers the heights of the `rows` that only look like spikes."""
    near, level = course.around(rows)
    own = course.values[rows]
    size = np.abs(heights[rows, None])
    # Good readings between two spikes jump too, but they are level with those beyond the spikes.
    differs = ~(3 * np.abs(level - own[:, None]) < size)
    passed = np.cumsum(differs, axis=1)
    has_company = (~differs & (passed != passed[:, REACH, None])).sum(axis=1) >= _COMPANY
    # Where a cycle's usual move fails to come, as on a holiday, the readings just carry on.
    flat = (4 * np.abs(course.values[near] - own[:, None]) < size) & ~np.isnan(level)
    passed = np.cumsum(~flat, axis=1)
    carries_on = (flat & (passed == passed[:, REACH, None])).sum(axis=1) > LONGEST_BURST
    heights[rows[has_company | carries_on]] = 0


def ends(
    sizes: NDArray[Any], spiky: Mask, linked: Mask, offsets: Ints
) -> tuple[Ints, Ints, Floats]:
    """The rows with one neighbour, their one step's row, and their group's largest lasting step."""
    rows = np.flatnonzero(linked != np.roll(linked, -1))
    legs = rows + ~linked[rows]
    lasting = sizes * ~(spiky | np.roll(spiky, 1))
    lasting[legs] = 0
    return rows, legs, grouped.each(grouped.reduce(np.maximum, lasting, offsets), offsets)[rows]
