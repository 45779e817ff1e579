"""PostgreSQL's spelling of each type, to Arrow and back.

A column gets an Arrow type only if that holds every one of its cells. Otherwise it stays text, as
with an `infinity` time or an interval of months, and PostgreSQL reads that back unchanged.
"""

import json
import re
from datetime import timedelta, tzinfo
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ..cells import as_text, cast_or_none, flat, matches
from ..mixed import mixed_field

_EXACT = {
    "boolean": pa.bool_(),
    "smallint": pa.int64(),
    "integer": pa.int64(),
    "bigint": pa.int64(),
    "real": pa.float64(),
    "double precision": pa.float64(),
    "bytea": pa.binary(),
}
_DURATION = r"^(?:(?P<days>\d{1,7}) days? ?)?(?P<clock>(?:[01]\d|2[0-3]):\d\d:\d\d(?:\.\d+)?)?$"
_ARRAY_TOKEN = re.compile(r'"((?:[^"\\]|\\.)*)"|([^{},"]+)|[{}]', re.DOTALL)
_JSON_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]\d+)?")
_IS_ARRAY, _SCALE_VARIES = b"array", b"scale varies"
_DIGITS = 38


class Column:
    def __init__(self, name: str, declared: str, zone: tzinfo) -> None:
        self.name, self.declared = name, declared
        self.base = re.sub(r"\(.*?\)", "", declared)
        self.is_array = self.base.endswith("[]")
        self.scales: set[int] = {int(scale) for scale in re.findall(r",(\d+)\)$", declared)}
        self.whole_digits = 0
        candidates = {
            "date": pa.date32(),
            "timestamp without time zone": pa.timestamp("us"),
            "timestamp with time zone": pa.timestamp("us", zone),
            "time without time zone": pa.time64("us"),
            "interval": pa.duration("us"),
            "numeric": pa.decimal128(_DIGITS, max(self.scales, default=0)),
        }
        self.type = (_EXACT | candidates).get(self.base, pa.string())
        self.depends_on_cells = self.base in candidates or self.is_array

    @property
    def field(self) -> pa.Field:
        if self.is_array or self.base in ("json", "jsonb"):
            field = mixed_field(self.name)
            return field.with_metadata(field.metadata | ({_IS_ARRAY: ""} if self.is_array else {}))
        metadata = {_SCALE_VARIES: ""} if len(self.scales) > 1 else None
        return pa.field(self.name, self.type, metadata=metadata)

    def observe(self, cells: pa.Array) -> None:
        """Falls back to text if one of these cells does not fit."""
        cells = cells.drop_null()
        if self.is_array:  # lower bounds, and the semicolons of box[], have no place in JSON
            self.is_array = self.base != "box[]" and bool(matches(cells, r"^\{").all())
        elif self.type != pa.string() and len(cells) and not self._fits(cells):
            self.type, self.scales = pa.string(), set()

    def parse(self, cells: pa.Array) -> pa.Array:
        if self.is_array:
            return pa.array([it and self._as_json(it) for it in cells.to_pylist()], pa.string())
        if pa.types.is_boolean(self.type):
            return pc.equal(cells, "t")
        if pa.types.is_binary(self.type):
            return pa.array([it and bytes.fromhex(it[2:]) for it in cells.to_pylist()], self.type)
        if pa.types.is_time(self.type):
            return (
                pc.binary_join_element_wise("1970-01-01", cells, " ")
                .cast("timestamp[us]")
                .cast(self.type)
            )
        if pa.types.is_duration(self.type):
            days, clock = pc.extract_regex(cells, _DURATION).flatten()
            clock = pc.binary_join_element_wise("1970-01-01", clock, " ")
            micros = pc.utf8_rtrim(clock, " ").cast("timestamp[us]").cast(pa.int64())
            days = pc.utf8_lpad(days, 1, "0").cast(pa.int64())
            return pc.add(pc.multiply(days, 86_400_000_000), micros).cast(self.type)
        return cells.cast(self.type)

    def _fits(self, cells: pa.Array) -> bool:
        if pa.types.is_duration(self.type):
            return bool(matches(cells, _DURATION).all())
        if pa.types.is_time(self.type):
            return not matches(cells, "^24").any()
        if not pa.types.is_decimal(self.type):
            return cast_or_none(cells, self.type) is not None
        parts = pc.extract_regex(cells, r"^-?(?P<whole>\d+)\.?(?P<fraction>\d*)$")
        if parts.null_count:
            return False
        whole, fraction = map(pc.binary_length, parts.flatten())
        self.scales |= set(fraction.unique().to_pylist())
        self.whole_digits = max(self.whole_digits, pc.max(whole).as_py())
        self.type = pa.decimal128(_DIGITS, min(max(self.scales), _DIGITS))
        return self.whole_digits + max(self.scales) <= _DIGITS

    def _as_json(self, array: str) -> str:
        element = self.base.removesuffix("[]")
        is_number = element == "numeric" or (element in _EXACT and element != "bytea")

        def token(match: re.Match[str]) -> str:
            quoted, word = match.groups()
            if quoted is not None:
                return json.dumps(re.sub(r"(?s)\\(.)", r"\1", quoted), ensure_ascii=False)
            if word is None or word == "NULL":
                return {"{": "[", "}": "]", "NULL": "null"}[match[0]]
            if element == "boolean":
                return "true" if word == "t" else "false"
            is_plain = is_number and _JSON_NUMBER.fullmatch(word)
            return word if is_plain else json.dumps(word, ensure_ascii=False)

        return _ARRAY_TOKEN.sub(token, array)


def spelled(field: pa.Field, cells: pa.Array) -> pa.Array:
    """Cells as COPY reads them."""
    cells, metadata = flat(cells), field.metadata or {}
    if _IS_ARRAY in metadata:
        arrays = (it and json.loads(it, parse_int=str, parse_float=str) for it in cells.to_pylist())
        return pa.array([None if it is None else _as_array(it) for it in arrays], pa.string())
    if "binary" in str(cells.type) and not pa.types.is_nested(cells.type):
        return pa.array(
            [None if it is None else rf"\x{it.hex()}" for it in cells.to_pylist()], pa.string()
        )
    if pa.types.is_duration(cells.type):
        return pa.array(map(_as_interval, cells.to_pylist()), pa.string())
    if _SCALE_VARIES in metadata:
        return pc.replace_substring_regex(as_text(cells), r"^([-\d]+\.\d*?)0*$", r"\1")
    return as_text(cells.cast(pa.float64()) if pa.types.is_floating(cells.type) else cells)


def _as_array(value: Any) -> str:
    if isinstance(value, list):
        return "{" + ",".join(map(_as_array, value)) + "}"
    return "NULL" if value is None else '"' + re.sub(r'(["\\])', r"\\\1", str(value)) + '"'


def _as_interval(span: timedelta | None) -> str | None:
    if span is None:
        return None
    sign, span = "-" if span < timedelta(0) else "", abs(span)
    return f"{sign}{span.days} days {sign}{span.seconds}.{span.microseconds:06} seconds"
