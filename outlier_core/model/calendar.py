"""The calendar periods of `check_last`, numbered along the data's own clock."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

import numpy as np
import pandas as pd

from .arrays import DAY, NO_TIME, Ints
from .table import Times

_HOUR, _WEEK, _MONDAY = DAY // 24, 7 * DAY, 4 * DAY
_MONTHS = {**dict.fromkeys(range(28, 32), 1), **dict.fromkeys(range(90, 93), 3), 365: 12, 366: 12}
"""So many days mean calendar months, quarters or years."""


@dataclass(frozen=True)
class Calendar:
    """Weeks start on Monday."""

    length: timedelta
    zone: tzinfo | None = None

    @property
    def _micros(self) -> int:
        return self.length // timedelta.resolution

    @property
    def _months(self) -> int:
        return _MONTHS.get(self.length.days, 0)

    @property
    def seasons(self) -> list[int]:
        """After how many periods a table's habits may repeat, the longest first."""
        if self._months:
            return [12 // self._months] * (self._months < 12)
        return [
            it // self._micros for it in (_WEEK, DAY) if it > self._micros and not it % self._micros
        ]

    def numbers(self, times: Times) -> Ints:
        """Each time's period, or NO_TIME."""
        # An hour that daylight saving skips or repeats is neither missing nor doubled.
        clock = times.utc if self._micros <= _HOUR else times.local
        if self._months:
            numbers = clock.view("M8[us]").astype("M8[M]").astype(np.int64) // self._months
        else:
            numbers = (clock - _MONDAY) // self._micros
        return np.where(times.utc == NO_TIME, NO_TIME, numbers)

    def starts(self, numbers: Ints) -> Ints:
        """As the moments of `Times.utc`."""
        if self._months:
            clock = (numbers * self._months).astype("M8[M]").astype("M8[us]").astype(np.int64)
        else:
            clock = numbers * self._micros + _MONDAY
        return clock if self._micros <= _HOUR else Times(clock, self.zone).from_local(clock)

    def start(self, number: int) -> pd.Timestamp:
        moments = self.starts(np.array([number]))
        return Times(moments, self.zone).stamps(moments)[0]

    def number_at(self, moment: datetime) -> int:
        """A table that names no zone is on this machine's clock."""
        clock = moment.astimezone(UTC if self.zone else None).replace(tzinfo=None)
        return int(self.numbers(Times(np.array([clock], "M8[us]").view(np.int64), self.zone))[0])

    def label(self, number: int) -> str:
        start = self.start(number)
        if self._months == 1:
            return f"{start:%B %Y}"
        if self._micros < DAY or self._micros % DAY:
            return f"{start:%a %Y-%m-%d %H:%M}" + f":{start:%S}" * bool(start.second)
        if self._micros == DAY:
            return f"{start:%a %Y-%m-%d}"
        return f"{start:%Y-%m-%d} to {self.start(number + 1) - timedelta(hours=12):%Y-%m-%d}"
