"""Taking a sample's most extreme value away, again and again."""

import math

import numpy as np

from ...model.arrays import Floats, Ints
from . import kernel


@kernel
def peel(ordered: Floats, offsets: Ints, turns: Ints) -> Floats:
    """The mean, the standard deviation, and the first and last place left, before each turn.

    Takes groups that are sorted and centred on their medians. Group g has the lines turns[g] up to
    turns[g + 1], for fewer than half of its values. Sums run outward from the middle, so that
    taking a huge value away leaves no rounding error behind.
    """
    states = np.empty((turns[-1], 4))
    sums, squares = np.zeros(len(ordered)), np.zeros(len(ordered))
    for group in range(len(offsets) - 1):
        low, high = offsets[group], offsets[group + 1] - 1
        if turns[group] == turns[group + 1]:
            continue
        middle = (low + high) // 2
        for start, stop, way in ((middle, low - 1, -1), (middle + 1, high + 1, 1)):
            total = square = 0.0
            for at in range(start, stop, way):
                total, square = total + ordered[at], square + ordered[at] ** 2
                sums[at], squares[at] = total, square
        for turn in range(turns[group], turns[group + 1]):
            size, total, square = high - low + 1, 0.0, 0.0
            if low <= middle:
                total, square = sums[low], squares[low]
            if high > middle:
                total, square = total + sums[high], square + squares[high]
            mean = total / size
            states[turn, 0] = mean
            states[turn, 1] = math.sqrt(max(square - total * mean, 0.0) / (size - 1))
            states[turn, 2], states[turn, 3] = low, high
            if ordered[high] - mean >= mean - ordered[low]:
                high -= 1
            else:
                low += 1
    return states
