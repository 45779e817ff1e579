"""The longest path through a track's fixes that never goes too fast."""

import math

import numpy as np

from ...model.arrays import Floats, Ints, Mask
from ..sphere import RADIUS_KM
from . import kernel

_LOOK_BACK = 256
"""A fix may follow any of so many before it, or the end of the best path so far."""


@kernel
def longest_paths(xyz: Floats, time: Ints, tick: Ints, offsets: Ints, most_speed: float) -> Mask:
    """Which fixes are on their group's path. Of paths with as many fixes, the shortest wins."""
    kept = np.zeros(len(time), np.bool_)
    fixes = np.zeros(len(time), np.int64)
    most_yet = np.zeros(len(time), np.int64)
    previous = np.zeros(len(time), np.int64)
    km = np.zeros(len(time))
    for group in range(len(offsets) - 1):
        best = -1
        for row in range(offsets[group], offsets[group + 1]):
            fixes[row], previous[row] = 1, -1
            earliest = max(offsets[group], row - _LOOK_BACK)
            for back in range(row - 1, earliest - 2, -1):
                other = back if back >= earliest else best
                if other < 0 or most_yet[other] + 1 < fixes[row]:
                    break
                square = 0.0
                for axis in range(3):
                    square += (xyz[row, axis] - xyz[other, axis]) ** 2
                leg = 2 * RADIUS_KM * math.asin(min(math.sqrt(square) / (2 * RADIUS_KM), 1.0))
                if leg > most_speed * max(time[row] - time[other], tick[row]):
                    continue
                gain = fixes[other] + 1 - fixes[row]
                if gain > 0 or (gain == 0 and km[other] + leg < km[row]):
                    fixes[row], previous[row], km[row] = fixes[other] + 1, other, km[other] + leg
            gain = 1 if best < 0 else fixes[row] - fixes[best]
            if gain > 0 or (gain == 0 and km[row] < km[best]):
                best = row
            most_yet[row] = fixes[best]
        while best >= 0:
            kept[best], best = True, previous[best]
    return kept
