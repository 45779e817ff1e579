"""The cells of a reviews file: how people type them, and how they are written."""

import re
from collections.abc import Sequence
from datetime import datetime, time, timedelta, timezone

import numpy as np
import pyarrow as pa

from ..config.source import Source, Time
from ..io.cells import PADDING, TEXT_MARK, bare
from ..io.number_styles import with_number_styles
from ..io.numbers import OTHER_MARK, parse_numbers
from ..io.snapshot import Dialect
from ..io.time_spellings import NO_OFFSET, parts_of, read_spellings
from ..io.times import parse_times
from ..model.arrays import NO_TIME, Ints
from ..model.errors import ConfigError

COMMENT = re.compile(r"#(\s|$)")
_FORMULA = re.compile(r"[ \n]*[=+\-@\t\r]")
_PLAIN_NUMBER = re.compile(r"[-+]?\d+\.?\d*")
_END_OF_DAY = timedelta(days=1, microseconds=-1)
_CSV = Dialect("csv", ".csv")


def write_text(text: str) -> str:
    """Marks a text that would be run as a formula, trimmed, or skipped as a comment."""
    return TEXT_MARK + text if _needs_mark(text) else text


def read_text(cell: str) -> str:
    return cell[1:] if cell[:1] == TEXT_MARK and _needs_mark(cell[1:]) else cell.strip(PADDING)


def _needs_mark(text: str) -> bool:
    rest = text.lstrip(TEXT_MARK)
    is_formula = _FORMULA.match(rest) and not _PLAIN_NUMBER.fullmatch(rest)
    return bool(is_formula or COMMENT.match(rest) or rest != rest.strip(PADDING))


def write_time(moment: datetime | None, *, is_end: bool) -> str:
    if moment is None:
        return ""
    if not moment.tzinfo and moment.time() == (time.max if is_end else time.min):
        return moment.date().isoformat()
    return moment.isoformat(" ", "auto" if moment.second or moment.microsecond else "minutes")


def read_times(cells: Sequence[str], are_ends: Sequence[bool]) -> list[datetime | None]:
    """None for a cell that names no sure day. A bare date that is an end covers its whole day."""
    text = bare(pa.array(cells, pa.string())).fill_null("")
    wall, east, open_dates, _ = read_spellings(text)
    if len(at := np.flatnonzero(open_dates)):
        days = _open_days(open_dates[at])
        wall[at] = np.where(days == NO_TIME, NO_TIME, days + wall[at])
    moments: list[datetime | None] = []
    clocks = wall.view("datetime64[us]").tolist()
    for cell, clock, minutes, is_end in zip(text.to_pylist(), clocks, east, are_ends, strict=True):
        parts = parts_of(cell)
        if not isinstance(clock, datetime) or parts.isdisjoint(("day", "first")):
            moments.append(None)
            continue
        zone = None if minutes == NO_OFFSET else timezone(timedelta(minutes=int(minutes)))
        moments.append(clock.replace(tzinfo=zone) + _END_OF_DAY * (is_end and "hour" not in parts))
    return moments


def is_backward(start: datetime, to: datetime) -> bool:
    if bool(start.tzinfo) == bool(to.tzinfo):
        return start > to
    return start.replace(tzinfo=None) > to.replace(tzinfo=None)


def _open_days(dates: Ints) -> Ints:
    """Midnights of dates that may have the day or the month first. Together they decide which."""
    texts = [f"{it // 10**6:02}/{it // 10**4 % 100:02}/{it % 10**4:02}" for it in dates.tolist()]
    try:
        return parse_times(pa.table({"day": texts}), Time(columns=["day"]), _CSV)[0].utc
    except ConfigError:
        return np.full(len(dates), NO_TIME)


def decimal_mark(cells: Sequence[str], delimiter: str) -> str | None:
    """None if the cells leave it open."""
    batch = pa.record_batch({"value": pa.array(cells, pa.string())})
    try:
        dialect = with_number_styles(Dialect("csv", "", delimiter), [batch], Source(path="-"))
    except ConfigError:
        return None
    return dialect.of("value").decimal


def read_number(cell: str, decimal: str | None) -> float | None:
    """None if the cell is no number, or one that depends on an unknown decimal mark."""
    values = {}
    for mark in OTHER_MARK:
        value = parse_numbers(pa.array([cell]), Dialect("csv", "", decimal=mark, unit=""))[0][0]
        if not np.isnan(value):
            values[mark] = float(value)
    if len(set(values.values())) == 1:
        return next(iter(values.values()))
    return values.get(decimal or "")
