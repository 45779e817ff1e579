"""The exact median and MAD of a window that slides along a series."""

import numpy as np

from ...model.arrays import Floats, Ints, Mask
from ..scale import MAD_TO_SIGMA, MEAN_AD_TO_SIGMA, ROUNDING
from . import inlined, kernel

_ONE = np.uint64(1)


@kernel
def slide(
    values: Floats, starts: Ints, ends: Ints, median: Floats, sigma: Floats, tied: Mask
) -> None:
    """Fills the last three for the windows values[start:end], which never move backward.

    The window is kept sorted. The half of it that is nearest to the median is then one stretch,
    which hardly moves from row to row, and whose wider end is the MAD.
    """
    longest = 0
    for row in range(len(starts)):
        longest = max(longest, ends[row] - starts[row])
    window = np.empty(longest + 1)
    start = end = size = stretch = 0
    for row in range(len(starts)):
        if starts[row] >= end:
            start = end = starts[row]
            size = 0
        while start < starts[row] or end < ends[row]:
            leaves, enters = start < starts[row], end < ends[row]
            free = _place(window, size, values[start]) if leaves else size
            _put(window, size, free, values[end] if enters else np.inf)
            start, end, size = start + leaves, end + enters, size + enters - leaves

        middle, half = window[(size - 1) // 2] / 2 + window[size // 2] / 2, (size - 1) // 2
        stretch = min(stretch, size - 1 - half)
        while stretch > 0 and middle - window[stretch - 1] < window[stretch + half] - middle:
            stretch -= 1
        while (
            stretch + half + 1 < size
            and window[stretch + half + 1] - middle < middle - window[stretch]
        ):
            stretch += 1
        mad = max(middle - window[stretch], window[stretch + half] - middle)
        if size % 2 == 0:
            below = middle - window[stretch - 1] if stretch > 0 else np.inf
            above = window[stretch + half + 1] - middle if stretch + half + 1 < size else np.inf
            mad = (mad + min(below, above)) / 2
        median[row], sigma[row] = middle, mad * MAD_TO_SIGMA
        tied[row] = sigma[row] <= ROUNDING * abs(middle)
        if tied[row]:
            sigma[row] = _total_distance(window, size) / size * MEAN_AD_TO_SIGMA


@inlined
def _place(window: Floats, size: int, value: float) -> int:
    """How many values are smaller. Unsigned indices spare each access a test for negative ones."""
    low, left = np.uint64(0), np.uint64(size)
    while left > _ONE:
        half = left >> _ONE
        low += half * np.uint64(window[low + half - _ONE] < value)
        left -= half
    return np.int64(low) + (size > 0 and window[low] < value)  # type: ignore[return-value]


@inlined
def _put(window: Floats, size: int, free: int, value: float) -> None:
    """Gives up the `free` place, and moves the values between it and the new value's by one."""
    place = _place(window, size, value)
    if place > free:
        moved = window[free:place]
        for at in range(len(moved) - 1):
            moved[at] = moved[at + 1]
        window[place - 1] = value
    else:
        top = np.uint64(free)
        for by in range(free - place):
            window[top - np.uint64(by)] = window[top - np.uint64(by) - _ONE]
        window[place] = value


@inlined
def _total_distance(window: Floats, size: int) -> float:
    """From the median: each pair of a low and a high value has it between them."""
    total, low, high = 0.0, 0, size - 1
    while low < high and window[low] < window[high]:
        total, low, high = total + window[high] - window[low], low + 1, high - 1
    return total


@kernel
def time_windows(time: Ints, rows: Ints, starts: Ints, ends: Ints, half: int) -> tuple[Ints, Ints]:
    """Narrows each row's group, from `starts` to `ends`, to the rows within `half` of its time."""
    start = end = rows[0]
    while start > starts[0] and time[start - 1] >= time[rows[0]] - half:
        start -= 1
    for at in range(len(rows)):
        start, end = max(start, starts[at]), max(end, rows[at])
        while time[start] < time[rows[at]] - half:
            start += 1
        while end < ends[at] and time[end] <= time[rows[at]] + half:
            end += 1
        starts[at], ends[at] = start, end
    return starts, ends
