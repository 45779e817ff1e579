"""Finds the column or columns that hold a table's time."""

import numpy as np
import pyarrow as pa

from ..io.cells import bare, is_moment, is_number, is_text, matches
from ..io.numbers import parse_numbers
from ..io.snapshot import Dialect
from ..io.time_numbers import find_unit
from ..io.time_spellings import parts_of
from ..model.arrays import Floats
from .names import names_time, words_of

_CALENDAR = ("year", "month", "day", "hour", "minute", "second")
_SIDE_TIMES = {"updated", "modified", "end", "dropoff", "birth", "loaded", "exported", "received"}


def find_time(head: pa.RecordBatch, dialect: Dialect) -> list[str]:
    """One column, a date and a clock, or a year, month and day. Empty if there is no time."""
    parts = {name: _parts(name, head[name], dialect.of(name)) for name in head.schema.names}
    dated = [name for name in parts if "year" in parts[name]]
    clocks = [name for name in parts if "hour" in parts[name] and name not in dated]
    by_word = {" ".join(words_of(name)): name for name in parts if not parts[name]}
    if dated:
        best = max(dated, key=lambda name: _merit(name, head[name], parts[name]))
        if "hour" in parts[best] or not parts[best] & {"day", "first"}:
            return [best]
        return [best, *(clocks or _calendar(by_word, _CALENDAR[3:], head, dialect))[:1]]
    calendar = _calendar(by_word, _CALENDAR, head, dialect)
    if len(calendar) == 3 and clocks:
        return [*calendar, clocks[0]]
    return calendar or [name for name in clocks if names_time(name)][:1]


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
    is_midnight = is_moment(cells.type) and all(t.endswith(" 00:00:00") for t in texts.to_pylist())
    return parts - {"hour"} if is_midnight else parts


def _number_parts(name: str, values: Floats) -> set[str]:
    """Numbers are a time only under a time's name, and small ones may still be durations."""
    if not names_time(name) or find_unit(values) == "seconds":
        return set()
    if np.median(values) > 1e8:
        return {"year", "hour"}
    if not {"date", "datetime", "timestamp", "datum"} & set(words_of(name)):
        return set()
    return {"year", "hour"} if (values % 1).any() else {"year", "day"}


def _merit(name: str, cells: pa.Array, parts: set[str]) -> tuple[bool, ...]:
    is_side = bool(_SIDE_TIMES & set(words_of(name)))
    varies = len(bare(cells).drop_null().unique()) > 1
    return varies, 2 * cells.null_count < len(cells), not is_side, names_time(name), "hour" in parts


def _calendar(
    by_word: dict[str, str], words: tuple[str, ...], head: pa.RecordBatch, dialect: Dialect
) -> list[str]:
    """The columns of whole numbers named by these words, as far as none is lacking."""
    found = []
    for word in words:
        if word not in by_word:
            break
        values, invalid = parse_numbers(head[by_word[word]], dialect)
        low, high = (1500, 2200) if word == "year" else (0, 60)
        if invalid.any() or not np.isin(values, range(low, high)).any():
            break
        found.append(by_word[word])
    return found
