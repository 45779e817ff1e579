"""The bins of a resampling: which one a time falls in, and the time that labels each."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..config.resample import Resample, Step
from ..model.arrays import DAY, Ints
from ..model.table import Times

_THURSDAY = 3  # the weekday of 1970-01-01


@dataclass(frozen=True)
class Grid:
    """Calendar bins follow the wall clock, so a day may have 23 hours or start at 01:00."""

    step: Step
    origin: int
    """Where bin 0 starts: a moment for clock steps, else a wall-clock time."""

    @classmethod
    def starting(cls, resample: Resample, first: Times) -> Self:
        """The grid for a dataset whose earliest time is `first`."""
        step = resample.step
        if resample.origin:
            given = Times(np.array([first.moment(resample.origin)]), first.zone)
            return cls(step, int(given.utc[0] if step.unit == "clock" else given.local[0]))
        day = first.local // DAY
        match step.unit:
            case "clock":
                return cls(step, int(first.from_local(day * DAY)[0]))
            case "week":
                day -= (day + _THURSDAY - step.anchor) % 7
            case "month":
                day = _first_days(_months(day) // step.anchor * step.anchor)
        return cls(step, int(day[0]) * DAY)

    def bins(self, times: Times) -> Ints:
        if self.step.unit == "clock":
            return (times.utc - self.origin) // self.step.count
        start, into_day = divmod(self.origin, DAY)
        days = (times.local - into_day) // DAY
        match self.step.unit:
            case "business_day":  # a weekend belongs to its Friday
                units = np.busday_count(_workdays(np.array([start])), _workdays(days))
            case "week":
                units = (days - start) // 7
            case "month":
                units = _months(days) - _months(np.array([start]))
            case _:
                units = days - start
        return np.asarray(units // self.step.count)

    def labels(self, bins: Ints, zoned: Times) -> Ints:
        if self.step.unit == "clock":
            return self.origin + bins * self.step.count
        start, into_day = divmod(self.origin, DAY)
        units = (bins + self.step.labelled_by_end) * self.step.count
        match self.step.unit:
            case "business_day":
                days = np.busday_offset(_workdays(np.array([start])), units).astype(int)
            case "week":
                days = start + 7 * units
            case "month":
                days = _first_days(_months(np.array([start])) + units)
            case _:
                days = start + units
        return zoned.from_local((days - self.step.labelled_by_end) * DAY + into_day)


def _months(days: Ints) -> Ints:
    return days.astype("datetime64[D]").astype("datetime64[M]").astype(int)


def _first_days(months: Ints) -> Ints:
    return months.astype("datetime64[M]").astype("datetime64[D]").astype(int)


def _workdays(days: Ints) -> np.ndarray:
    return np.busday_offset(days.astype("datetime64[D]"), 0, roll="backward")
