"""Axes: a range, a label and a few round ticks."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...model.arrays import DAY, SECOND, Floats
from ...model.wording import number, shorten

LETTER_WIDTH = 0.025
"""As a share of a panel on a phone, where text takes the most room."""
_HUGE = 1e300
_MOST_TIME_TICKS = 8
_CLOCK_STEPS = [
    *(times * 10**power for power in range(6) for times in (1, 2, 5)),
    *(SECOND * seconds for seconds in (1, 2, 5, 15, 30)),
    *(SECOND * 60 * minutes for minutes in (1, 2, 5, 15, 30, 60, 120, 180, 360, 720)),
    *(DAY * days for days in (1, 2, 4, 7, 14)),
]
_MONTH_STEPS = [1, 2, 3, 6, *(12 * years * 10**power for power in range(5) for years in (1, 2, 5))]
_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()  # noqa: SIM905


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    label: str
    ticks: dict[float, str]

    def place(self, values: ArrayLike) -> Floats:
        """From 0 to 1 along the axis, and beyond that for values off the scale."""
        with np.errstate(over="ignore"):
            return (np.asarray(values, np.float64) - self.low) / (self.high - self.low)

    @property
    def widest(self) -> int:
        return max(map(len, self.ticks.values()), default=0)

    @property
    def spare(self) -> range:
        """The ticks that a phone has no room for: every other one, but never a day or zero."""
        places, texts = self.place(list(self.ticks)), list(self.ticks.values())
        if len(places) < 3 or np.diff(places).min() >= (self.widest + 1) * LETTER_WIDTH:
            return range(0)
        kept = next((at for at, text in enumerate(texts) if text == "0" or text[0].isalpha()), 0)
        return range((kept + 1) % 2, len(texts), 2)

    def placed_ticks(self) -> list[tuple[float, str]]:
        return list(zip(self.place(list(self.ticks)).tolist(), self.ticks.values(), strict=True))


def linear(low: float, high: float, label: str, *, whole: bool = False, pad: float = 0.06) -> Axis:
    low, high = (min(max(float(end), -_HUGE), _HUGE) for end in (low, high))
    if high - low <= max(1e-12 * abs(high), 1 / _HUGE):
        low, high = low - (abs(low) / 10 or 1), high + (abs(high) / 10 or 1)
    low, high = low - pad * (high - low), high + pad * (high - low)
    step = max(round_step((high - low) / 7), whole)
    return Axis(low, high, shorten(label), ticks(low, high, step, lambda at: _tick(at, step)))


def categories(names: Sequence[str], label: str) -> Axis:
    """The names stand at 0, 1, 2 and so on."""
    margin = 0.5 if len(names) > 1 else 0.9
    return Axis(-margin, len(names) - 1 + margin, label, dict(enumerate(names)))


def counts(most: float, label: str) -> Axis:
    """For `log10(count)`, so that a bar of one value shows beside a bar of a million."""
    powers = range(0, int(math.log10(most)) + 1, 1 + (most >= 1e6))
    labels = {float(power): _tick(10.0**power, 10.0**power) for power in powers}
    return Axis(-0.3, math.log10(most) * 1.05 + 0.1, label, labels)


def timeline(first: int, last: int, label: str) -> Axis:
    """For microseconds on the wall clock."""
    pad = (last - first) // 50 or SECOND
    low, high = first - pad, last + pad
    step = next((step for step in _CLOCK_STEPS if (high - low) / step <= _MOST_TIME_TICKS), None)
    if step:
        return Axis(low, high, label, ticks(low, high, step, lambda at: _clock_tick(at, step)))
    start, end = (
        np.array([low, high], "datetime64[us]").astype("datetime64[M]").astype(int).tolist()
    )
    months = next(step for step in _MONTH_STEPS if (end - start) / step <= _MOST_TIME_TICKS)
    labels = {}
    for month in range(start + 1, end + 1):
        year, name = 1970 + month // 12, _MONTHS[month % 12]
        if (1970 * 12 + month) % months == 0:
            at = np.datetime64(month, "M").astype("datetime64[us]").astype(int)
            labels[float(at)] = f"{name} {year}" if months < 12 else str(year)
    return Axis(low, high, label, labels)


def round_step(least: float) -> float:
    """The smallest of 1, 2 and 5 times a power of ten that is at least this."""
    unit = 10.0 ** math.floor(math.log10(least))
    return next(unit * times for times in (1, 2, 5, 10, 20) if unit * times >= least)


def ticks(low: float, high: float, step: float, spell: Callable[[float], str]) -> dict[float, str]:
    places = (step * at for at in range(math.ceil(low / step), math.floor(high / step) + 1))
    return {place: spell(place) for place in places}


def _tick(value: float, step: float) -> str:
    for size, suffix in ((1e9, "B"), (1e6, "M")):
        if value and size / 2 <= step < size * 1000:
            return number(value / size, 12) + suffix
    # Just the digits that tell a tick from the next, so that huge and tiny ones stay short.
    digits = math.ceil(math.log10(abs(value) / step + 1)) + 1
    return number(value, digits if step >= 1 else max(digits, 5))


def _clock_tick(at: float, step: int) -> str:
    day, clock = str(np.datetime64(int(at), "us")).split("T")
    if at % DAY == 0:
        return f"{_MONTHS[int(day[-5:-3]) - 1]} {int(day[-2:])}"
    if step < SECOND:
        return clock[5:].rstrip("0").rstrip(".")
    return clock[: 5 if step >= 60 * SECOND else 8]
