"""A spike jumps away from a series and, within a few readings, jumps back.

A level shift makes only one jump, a smooth event none, and a spike's neighbour only one.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...arrays import Floats, Ints, Mask

LONGEST_BURST = 5
REACH = LONGEST_BURST + 1
_AROUND = np.arange(-REACH, REACH + 1)


@dataclass(frozen=True)
class Course:
    """Readings, with the step that each was expected to make from the one before."""

    values: Floats
    expected_steps: NDArray[np.float32]
    linked: Mask
    """False where a series starts."""

    def around(self, rows: Ints) -> tuple[Ints, Floats]:
        """The rows around each, and what each of them suggests for it. NaN past the series' ends."""
        near = np.clip(rows[:, None] + _AROUND, 0, len(self.values) - 1)
        climb = np.cumsum(self.expected_steps[near], axis=1, dtype=float)
        breaks = np.cumsum(~self.linked[near], axis=1)
        inside = (breaks == breaks[:, REACH, None]) & (near == rows[:, None] + _AROUND)
        return near, np.where(inside, self.values[near] - (climb - climb[:, REACH, None]), np.nan)


def lone_spikes(misses: NDArray[Any]) -> NDArray[Any]:
    """The smaller of each reading's jump in and jump back, with its sign. 0 if it has no pair."""
    return common(misses, -np.append(misses[1:], misses[:1] * 0))


def common(one: NDArray[Any], other: NDArray[Any]) -> NDArray[Any]:
    """What two signed sizes agree on: the smaller, or 0 if their signs differ."""
    agreed: NDArray[Any] = np.minimum(np.maximum(one, np.minimum(other, 0)), np.maximum(other, 0))
    return agreed


def add_bursts(heights: NDArray[Any], course: Course, starts: Ints) -> None:
    """Raises the heights of the runs that begin with a jump at one of `starts` and end with one."""
    _, level = course.around(starts)
    before = level[:, REACH - 1]
    for length in range(2, LONGEST_BURST + 1):
        run, after = level[:, REACH : REACH + length], level[:, REACH + length]
        height = run[:, 0] - before
        for member in run.T:
            height = common(height, common(member - before, member - after))
        for place in range(length):
            rows = np.minimum(starts + place, len(heights) - 1)
            higher = np.abs(height) > np.abs(heights[rows])
            heights[rows[higher]] = height[higher]


def confirm(heights: NDArray[Any], course: Course, rows: Ints) -> None:
    """Lowers the heights of the `rows` that only look like spikes."""
    near, level = course.around(rows)
    own = course.values[rows]
    # A good reading between two spikes jumps too, but it sits with the majority around it.
    ordered, count = np.sort(level), (~np.isnan(level)).sum(axis=1, keepdims=True)
    median = np.take_along_axis(ordered, np.hstack([(count - 1) // 2, count // 2]), 1).mean(axis=1)
    height = common(heights[rows], 2 * (own - median))
    # Where a cycle's usual move fails to come, as on a holiday, the readings just carry on.
    apart = np.where(np.isnan(level), np.inf, np.abs(course.values[near] - own[:, None]))
    runs = np.lib.stride_tricks.sliding_window_view(apart, LONGEST_BURST + 1, axis=1)[:, 1:-1]
    plateau = 4 * runs.max(axis=2).min(axis=1)
    heights[rows] = np.clip(height, -plateau, plateau)
