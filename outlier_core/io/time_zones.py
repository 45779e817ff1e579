"""Wall-clock times to UTC, across the changes of daylight saving."""

from datetime import tzinfo

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..model.arrays import DAY, NO_TIME, Ints


def localize(wall: Ints, zone: tzinfo, groups: NDArray[np.int32] | None) -> Ints:
    """In an hour that repeats, the order of a group's rows tells the first pass from the second."""
    utc = _to_utc(wall, zone, "NaT")
    rows = np.flatnonzero((utc == NO_TIME) & (wall != NO_TIME))
    if not len(rows):
        return utc
    timed = wall[wall != NO_TIME]
    if np.count_nonzero(timed[1:] < timed[:-1]) > np.count_nonzero(timed[1:] > timed[:-1]):
        rows = rows[::-1]  # newest first
    hour = pd.DataFrame({"wall": wall[rows], "group": 0 if groups is None else groups[rows]})
    nights = [hour["group"], hour["wall"] // DAY]
    repeats = hour.duplicated()
    stepped_back = (hour["wall"].groupby(nights).diff() < 0).groupby(nights).cummax()
    second_pass = stepped_back.where(stepped_back.groupby(nights).transform("any"), repeats)
    utc[rows] = _to_utc(wall[rows], zone, ~second_pass.to_numpy(bool))
    return utc


def _to_utc(wall: Ints, zone: tzinfo, ambiguous: object) -> Ints:
    stamps = pd.DatetimeIndex(wall.view("datetime64[us]"))
    return np.array(stamps.tz_localize(zone, ambiguous=ambiguous, nonexistent="shift_forward").asi8)
