"""Finds the column or columns that hold a table's time."""

from typing import Any

import numpy as np
import pyarrow as pa

from ..io.cells import bare, is_moment, is_number, is_text, matches
from ..io.numbers import parse_numbers
from ..io.snapshot import Dialect
from ..io.time_numbers import find_unit
from ..io.time_spellings import parts_of
from ..model.arrays import Floats
from .names import CALENDAR, DAY_OF_YEAR, names_time, words_of

_CLOCK = ["hour", "minute", "second"]
_RANGES = {
    "year": [*range(100), *range(1500, 2200)],
    "month": range(1, 13),
    "day": range(1, 32),
    "hour": range(25),
    "minute": range(60),
    "second": range(61),
}
_SOUND = "sound"
"""Stands among a column's parts if nearly all of its cells are times."""
_SIDE_TIMES = {"updated", "modified", "end", "dropoff", "birth", "loaded", "exported", "received"}


def find_time(head: pa.RecordBatch, dialect: Dialect) -> dict[str, Any]:
    """The `time` key: one column, a date and a clock, or a year and its parts. Empty if none."""
    parts = {name: _parts(name, head[name], dialect.of(name)) for name in head.schema.names}
    dated = [name for name in parts if "year" in parts[name]]
    clocks = [name for name in parts if "hour" in parts[name] and name not in dated]
    plain = head.select([name for name in parts if not parts[name]])
    if dated:
        best = max(dated, key=lambda name: _merit(name, head[name], parts[name]))
        if "hour" in parts[best] or not parts[best] & {"day", "first"}:
            return {"columns": [best]}
        return {"columns": [best, *(clocks[:1] or _calendar(plain, _CLOCK, dialect))]}
    columns = _calendar(plain, [*CALENDAR], dialect)
    directives = ["%Y", "%m", "%d", "%H", "%M", "%S"][: len(columns)]
    if len(columns) == 1 and (days := [n for n in parts if "".join(words_of(n)) in DAY_OF_YEAR]):
        columns += [days[0], *_calendar(plain, _CLOCK, dialect)]
        directives = ["%Y", "%j", "%H", "%M", "%S"][: len(columns)]
    if columns and np.nanmax(parse_numbers(head[columns[0]], dialect)[0]) < 100:
        # A year in two digits is one only as the start of a whole date.
        columns, directives = columns * (len(columns) > 2), ["%y", *directives[1:]]
    if len(columns) > 1 and {"%y", "%j"} & set(directives):
        return {"columns": columns, "format": " ".join(directives)}
    if len(columns) == 3 and clocks:
        columns.append(clocks[0])
    columns = columns or [name for name in clocks if names_time(name)][:1]
    return {"columns": columns} if columns else {}


def _parts(name: str, cells: pa.Array, dialect: Dialect) -> set[str]:
    """The parts of a time that most of the cells have."""
    if not (is_text(cells.type) or is_number(cells.type) or pa.types.is_temporal(cells.type)):
        return set()
    texts = bare(cells[:: len(cells) // 200 + 1]).drop_null()
    values, invalid = parse_numbers(texts, dialect)
    if invalid.sum() < len(texts) / 2:
        return _number_parts(name, values[~invalid])
    # 18.30.00 has the shape of a date, but not under this name.
    is_clock_name = {"time", "zeit", "uhrzeit", "hour", "ora"} & set(words_of(name)[:1])
    if is_clock_name and len(texts) and matches(texts, r"^\d\d?\.\d\d\.\d\d$").mean() > 0.5:
        return {"hour"}
    found = [parts for text in texts.to_pylist() if (parts := parts_of(text))]
    if 2 * len(found) <= len(texts):
        return set()
    parts = {
        part for part in set().union(*found) if 2 * sum(part in one for one in found) > len(found)
    }
    parts |= {_SOUND} if len(found) > 0.9 * len(texts) else set()
    is_midnight = is_moment(cells.type) and all(t.endswith(" 00:00:00") for t in texts.to_pylist())
    return parts - {"hour"} if is_midnight else parts


def _number_parts(name: str, values: Floats) -> set[str]:
    """Numbers are a time only under a time's name, and small ones may still be durations."""
    if not names_time(name) or find_unit(values) == "seconds":
        return set()
    if np.median(values) > 1e8:
        return {"year", "hour", _SOUND}
    if not {"date", "datetime", "timestamp", "datum", "yyyymmdd"} & set(words_of(name)):
        return set()
    return {"year", _SOUND, "hour" if (values % 1).any() else "day"}


def _merit(name: str, cells: pa.Array, parts: set[str]) -> tuple[bool, ...]:
    is_side = bool(_SIDE_TIMES & set(words_of(name)))
    varies, is_filled = len(bare(cells).drop_null().unique()) > 1, 2 * cells.null_count < len(cells)
    return varies, is_filled, not is_side, names_time(name), _SOUND in parts, "hour" in parts


def _calendar(head: pa.RecordBatch, parts: list[str], dialect: Dialect) -> list[str]:
    """The columns that hold these parts of a time, as far as none is lacking.

    `mm` is the month after a year, and the minute after an hour.
    """
    found: list[str] = []
    for part in parts:
        named = (n for n in head.schema.names if n not in found and _word(n) in CALENDAR[part])
        if not (name := next((n for n in named if _holds(part, head[n], dialect)), None)):
            break
        # `min` far from the hour is a minimum.
        if part in _CLOCK[1:] and _word(name) != part and not _follows(name, found[-1], head):
            break
        found.append(name)
    return found


def _word(name: str) -> str:
    """Without the number that tells two columns of one name apart."""
    return " ".join(words_of(name.removesuffix("_2")))


def _follows(name: str, other: str, head: pa.RecordBatch) -> bool:
    return bool(head.schema.names.index(name) == head.schema.names.index(other) + 1)


def _holds(part: str, cells: pa.Array, dialect: Dialect) -> bool:
    if not (is_text(cells.type) or is_number(cells.type)):
        return False
    values, invalid = parse_numbers(cells, dialect)
    fits = np.isin(values, _RANGES[part])
    if part == "month" and invalid.any():  # by name
        names = [name for name in bare(cells).unique()[:50].to_pylist() if name]
        return all(parts_of(f"2000 {name}") for name in names) or fits.mean() > 0.9
    return bool(fits.sum() > 0.9 * np.count_nonzero(invalid | ~np.isnan(values)))
