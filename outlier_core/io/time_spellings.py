"""Reads the usual spellings of dates and times.

A cell's shape is its text with every digit as 0. A column has few shapes, so each is matched once,
and the digits of all its cells are then read by position.
"""

import re
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..model.arrays import DAY, NO_TIME, SECOND, Ints
from .cells import text_bytes

NO_OFFSET = np.iinfo(np.int16).min

_MONTH_NAMES = (
    "jan january januar janvier janv enero ene",
    "feb february februar février févr febrero",
    "mar march märz mär mrz mars marzo",
    "apr april avril avr abril abr",
    "may mai mayo",
    "jun june juni juin junio",
    "jul july juli juillet juil julio",
    "aug august août agosto ago",
    "sep sept september septembre septiembre",
    "oct october okt oktober octobre octubre",
    "nov november novembre noviembre",
    "dec december dez dezember décembre déc diciembre dic",
)
_MONTHS = {name: at for at, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_ZONE_NAMES = {
    -10: "hst",
    -8: "pst",
    -7: "mst pdt",
    -6: "cst mdt",
    -5: "est cdt",
    -4: "edt",
    0: "z utc gmt wet",
    1: "west bst cet",
    2: "cest eet",
    3: "eest",
    9: "jst",
    10: "aest",
    11: "aedt",
    12: "nzst",
    13: "nzdt",
}
_ZONE_HOURS = {name: hours for hours, names in _ZONE_NAMES.items() for name in names.split()}

_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_NAME = r"(?P<name>[^\W\d_]{3,10})\.?"
_DAY = r"(?P<day>00?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>0000)"
_ANY_YEAR = r"(?P<year>0000|00)"
_CLOCK = (
    r"(?P<hour>00?)(?:[:.h ](?P<minute>00?)(?:[:. ](?P<second>00?)(?:[.,](?P<fraction>0+))?)?)?"
    r" ?(?P<half>[ap]\.?m\.?)?"
)
_PACKED_CLOCK = r"(?P<hour>00)(?P<minute>00)?(?P<second>00)?(?:\.(?P<fraction>0+))?"
_ZONE = (
    rf" ?(?P<zone>{'|'.join(_ZONE_HOURS)})?"
    r"(?: ?(?P<sign>[-+])(?P<east_hours>00?):?(?P<east_minutes>00)?(?: [a-z]{3,4}|\[.*\])?)?"
)
_PACKED_DAY = rf"{_YEAR}(?P<month>00)(?P<day>00)"
_DAYS = (
    rf"{_YEAR}[-/. 年] ?(?P<month>00?)[-/. 月] ?(?P<day>00?)[日.]?",
    rf"(?P<first>00?)[-/.] ?(?P<middle>00?)[-/.] ?{_ANY_YEAR}",
    rf"{_DAY}[-/ ]?{_NAME}[-/, ]*{_ANY_YEAR}",
    rf"{_NAME}[-/ ]{_DAY}[-/, ]+{_ANY_YEAR}",
    rf"{_YEAR}[-/ ]{_NAME}[-/ ]{_DAY}",
    _PACKED_DAY,
)
_SPELLINGS = (
    *(rf"{_WEEKDAY}{day}(?:(?:[t_:]|,? +|,| at ){_CLOCK}{_ZONE})?" for day in _DAYS),
    *(rf"{day}[t_ ]{_PACKED_CLOCK}{_ZONE}" for day in _DAYS[:2]),
    rf"{_PACKED_DAY}[t_ ]?{_PACKED_CLOCK}{_ZONE}",
    *(rf"(?=00?:){_CLOCK}{_ZONE},? {day}" for day in _DAYS),
    rf"{_WEEKDAY}{_NAME} +{_DAY} {_CLOCK}{_ZONE} {_YEAR}",
    rf"{_YEAR}(?:[-/m ](?P<month>00?)|[- ]?q(?P<quarter>0)|[- ]{_NAME})",
    rf"(?:(?P<month>00?)/|q(?P<quarter>0)[- ]|{_NAME}[- ]){_YEAR}",
    rf"{_YEAR}(?P<month>00)",
    rf"(?=00?:00){_CLOCK}",
)


class Spelled(NamedTuple):
    """What each cell says."""

    wall: Ints
    """Microseconds on the clock, or NO_TIME. Only the time of day where there is no sure date."""
    east: NDArray[np.int16]
    """The offset from UTC in minutes, or NO_OFFSET."""
    open_date: Ints
    """A date that may have its day or its month first, as the number AABBYYYY. Otherwise 0."""
    undated: NDArray[np.bool_]


@cache
def _patterns() -> list[re.Pattern[str]]:
    return [re.compile(spelling, re.IGNORECASE) for spelling in _SPELLINGS]


@lru_cache(maxsize=4096)
def _match(shape: str) -> re.Match[str] | None:
    for pattern in _patterns() if "00" in shape and len(shape) < 80 else ():
        match = pattern.fullmatch(shape)
        if match and (match.groupdict().get("name") or "jan").lower() in _MONTHS:
            return match
    return None


def parts_of(text: str) -> set[str]:
    """Which parts of a time the text has, such as `year` and `hour`. None if it is no time."""
    match = _match(re.sub(r"\d", "0", text))
    return {name for name, part in match.groupdict().items() if part} if match else set()


def read_spellings(text: pa.Array) -> Spelled:
    edges, data = text_bytes(text)
    zeroed = np.where(data - np.uint8(48) < 10, np.uint8(48), data)
    shapes = pa.StringArray.from_buffers(len(text), pa.py_buffer(edges), pa.py_buffer(zeroed))
    shapes = shapes.dictionary_encode()
    codes = np.asarray(shapes.indices)
    by_shape = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
    size = len(text)
    found = Spelled(
        np.full(size, NO_TIME),
        np.full(size, NO_OFFSET, np.int16),
        np.zeros(size, np.int64),
        np.zeros(size, bool),
    )
    for shape, rows in zip(shapes.dictionary.to_pylist(), by_shape, strict=False):
        if match := _match(shape):
            for whole, part in zip(found, _read_shape(match, data, edges[rows]), strict=True):
                np.asarray(whole)[rows] = part
    found.wall[np.asarray(text.is_null())] = NO_TIME
    return found


def midnights(year: Ints, month: Ints, day: Ints) -> Ints:
    """Microseconds since 1970, or NO_TIME where there is no such day."""
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]").astype(np.int64) + day - 1
    real = (year >= 1) & (month >= 1) & (month <= 12) & (day >= 1)
    late = np.flatnonzero(day > 28)
    real[late] &= days[late] < (months[late] + 1).astype("datetime64[D]").astype(np.int64)
    return np.where(real, days * DAY, NO_TIME)


def full_year(year: Ints) -> Ints:
    """Two-digit years as strptime reads them: 1969 to 2068."""
    return year + np.where(year < 69, 2000, np.where(year < 100, 1900, 0))


def _read_shape(
    match: re.Match[str], data: NDArray[np.uint8], starts: NDArray[np.int32]
) -> tuple[Ints, Ints | int, Ints | int, bool]:
    """The fields of `Spelled` for the cells of one shape."""
    parts = {name: part.lower() for name, part in match.groupdict().items() if part}

    def number(name: str, default: int = 0) -> Ints:
        if name not in parts:
            return np.full(len(starts), default)
        first = len(match.string[: match.start(name)].encode())
        value = np.zeros(len(starts), np.int64)
        for at in range(first, first + min(len(parts[name]), 6)):
            value = value * 10 + (data[at:][starts] - 48)
        return value

    hour, minute, second = number("hour"), number("minute"), number("second")
    real = (minute < 60) & (second <= 60)
    if "half" in parts:
        real &= hour <= 12
        hour = hour % 12 + 12 * parts["half"].startswith("p")
    micros = number("fraction") * 10 ** max(6 - len(parts.get("fraction", "")), 0)
    clock = ((hour * 60 + minute) * 60 + second) * SECOND + micros
    real &= clock <= DAY  # 24:00 ends a day

    east: Ints | int = 60 * _ZONE_HOURS[parts["zone"]] if "zone" in parts else NO_OFFSET
    if "sign" in parts:
        east = (number("east_hours") * 60 + number("east_minutes")) * int(parts["sign"] + "1")
        real &= np.abs(east) <= 15 * 60

    year = number("year")
    if "first" in parts or "year" not in parts:
        open_date = (number("first") * 100 + number("middle")) * 10_000 + year
        real &= (open_date > 0) | ("first" not in parts)
        return np.where(real, clock, NO_TIME), east, open_date * real, "year" not in parts
    month = number("month", _MONTHS.get(parts.get("name", ""), 1))
    if "quarter" in parts:
        month = number("quarter") * 3 - 2
    day = midnights(full_year(year) if len(parts["year"]) == 2 else year, month, number("day", 1))
    return np.where(real & (day != NO_TIME), day + clock, NO_TIME), east, 0, False
