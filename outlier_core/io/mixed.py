"""Columns whose cells differ in type, as workbooks, JSON and SQLite allow.

Such a column is text, in which each cell is spelled so that its type can be restored.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from .cells import TEXT_MARK, is_text
from .exact_json import decoder, dumps, parse_float

_SCALARS = {str, bool, int, float, Decimal, bytes, date, datetime, time, timedelta}
_NUMBER = re.compile(r"-?((0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?|inf)", re.ASCII)
_DURATION = re.compile(r"(-?)(\d{2,9}):([0-5]\d):([0-5]\d(?:\.\d+)?)")
_MOMENTS = {
    date: re.compile(r"\d{4}-\d\d-\d\d"),
    datetime: re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?"),
    time: re.compile(r"\d\d:\d\d:\d\d(\.\d+)?"),
}


def mixed_field(name: str) -> pa.Field:
    return pa.field(name, pa.string(), metadata={"mixed": "true"})


def is_mixed(field: pa.Field) -> bool:
    return b"mixed" in (field.metadata or {})


def to_column(name: str, values: Sequence[Any], decimal: str = ".") -> tuple[pa.Field, pa.Array]:
    """Python values as a column of their type, or else a mixed one."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {date, datetime}:
        values = [datetime.combine(v, time()) if type(v) is date else v for v in values]
        kinds = {datetime}
    if kinds == {datetime} and (zone := next(filter(None, values)).tzinfo):
        # Arrow can be told to ignore zones, and importing pandera tells it.
        utc = [it and it.astimezone(UTC).replace(tzinfo=None) for it in values]
        cells = pa.array(utc, pa.timestamp("us")).cast(pa.timestamp("us", zone))
        return pa.field(name, cells.type), cells
    if kinds == {int, float} or (len(kinds) <= 1 and kinds <= _SCALARS):
        with suppress(pa.ArrowException, OverflowError, TypeError):
            cells = pa.array(values)
            if pa.types.is_decimal128(cells.type):  # leave room for a larger value
                cells = cells.cast(pa.decimal128(38, cells.type.scale))
            return pa.field(name, cells.type), cells
    return mixed_field(name), spell(values, decimal)


def to_table(columns: Sequence[tuple[pa.Field, pa.Array]]) -> pa.Table:
    return pa.table([cells for _, cells in columns], pa.schema(field for field, _ in columns))


def to_values(field: pa.Field, cells: pa.Array, decimal: str) -> list[Any]:
    """The Python values of any column."""
    values: list[Any] = cells.to_pylist()
    if is_mixed(field) and is_text(cells.type):
        return [value and _restored(value, decimal) for value in values]
    return values


def unmarked(field: pa.Field, text: pa.Array) -> pa.Array:
    """A text column for a place with no types to tell apart."""
    return pc.replace_substring_regex(text, f"^{TEXT_MARK}", "") if is_mixed(field) else text


def spell(values: Sequence[Any], decimal: str) -> pa.Array:
    """The cells of a mixed column."""
    return pa.array([_spelled(value, decimal) for value in values], pa.string())


def _spelled(value: Any, decimal: str) -> str | None:
    if value is None or value != value:
        return None
    if isinstance(value, str):
        return value if _restored(value, decimal) is value else TEXT_MARK + value
    if isinstance(value, bool | list | dict):
        return dumps(value)
    if isinstance(value, bytes):
        return f"\\x{value.hex()}"
    if isinstance(value, timedelta):
        hours, rest = divmod(abs(value), timedelta(hours=1))
        return f"{'-' * (value.days < 0)}{hours:02}{str(rest)[1:]}"
    return (
        str(value).lower().replace(".", decimal)
        if isinstance(value, float | Decimal)
        else str(value)
    )


def _restored(text: str, decimal: str) -> Any:
    if text.startswith(TEXT_MARK):
        return text[1:]
    with suppress(ValueError):
        if _NUMBER.fullmatch(number := text.replace(decimal, ".")):
            return int(number) if number.lstrip("-").isdigit() else parse_float(number)
        if text in ("true", "false") or text.startswith(("[", "{")):
            return decoder.decode(text)
        if re.fullmatch(r"\\x([0-9a-f]{2})*", text):
            return bytes.fromhex(text[2:])
        if span := _DURATION.fullmatch(text):
            hours, minutes, seconds = map(float, span.groups()[1:])
            if span[1] or hours >= 24:
                return timedelta(0, seconds, 0, 0, minutes, hours) * (-1 if span[1] else 1)
        for kind, pattern in _MOMENTS.items():
            if pattern.fullmatch(text):
                return kind.fromisoformat(text)  # type: ignore[attr-defined]
    return text
