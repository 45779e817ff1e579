"""A spike jumps away from a series and, within a few readings, jumps back.

A level shift makes only one jump, a smooth event none, and a spike's neighbour only one.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...arrays import Floats, Ints, Mask
from .. import grouped
from .steps import Singles

LONGEST_BURST = 5
REACH = 8
_COMPANY = 3
_AROUND = np.arange(-REACH, REACH + 1)


@dataclass(frozen=True)
class Course:
    """Readings, with the step that each was expected to make from the one before."""

    values: Floats
    expected_steps: Singles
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
