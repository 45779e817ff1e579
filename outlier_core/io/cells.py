"""Small operations on Arrow columns that readers and writers share."""

from contextlib import suppress
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..model.arrays import Mask
from .exact_json import dumps

Cells: TypeAlias = pa.Array | pa.ChunkedArray

MISSING_WORDS = frozenset(
    {"", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "-nan", "nat", "null", "(null)", "none"}
    | {"nil", "missing", "no data", "nodata", "\\n", "?", ".", "..", "...", "-", "--", "---"}
    | {"–", "—"}
)
"""The usual spellings of "no value" in a column of numbers or times, in lower case."""

PADDING = " \t\r\n\0\N{NO-BREAK SPACE}\N{IDEOGRAPHIC SPACE}\N{ZERO WIDTH SPACE}\ufeff"
TEXT_MARK = "'"
"""As in a spreadsheet, it starts a text that would pass for something else."""


def is_text(kind: pa.DataType) -> bool:
    return value_type(kind) in (pa.string(), pa.large_string(), pa.string_view())


def is_number(kind: pa.DataType) -> bool:
    tests = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
    return any(test(value_type(kind)) for test in tests)


def is_moment(kind: pa.DataType) -> bool:
    return bool(pa.types.is_timestamp(value_type(kind)) or pa.types.is_date(value_type(kind)))


def is_label(field: pa.Field) -> bool:
    """Whether the source itself says that the column is a coordinate or a flag."""
    return b"describes" in (field.metadata or {})


def value_type(kind: pa.DataType) -> pa.DataType:
    return kind.value_type if pa.types.is_dictionary(kind) else kind


def flat(cells: Cells) -> pa.Array:
    """One array, with no dictionary."""
    if isinstance(cells, pa.ChunkedArray):
        cells = cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()
    return cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells


def as_mask(answers: Cells) -> Mask:
    """Arrow's booleans for NumPy. Null is false."""
    return np.asarray(answers.fill_null(False) if answers.null_count else answers, dtype=bool)


def matches(text: pa.Array, pattern: str) -> Mask:
    return as_mask(pc.match_substring_regex(text, pattern))


def cast_or_none(text: pa.Array, kind: pa.DataType) -> pa.Array | None:
    """The cells in another type, if they all fit it."""
    try:
        text[:16].cast(kind)  # a cast is slow to fail, so try a few cells first
        return text.cast(kind)
    except pa.ArrowInvalid:
        return None


def as_text(cells: Cells, decimal: str = ".") -> pa.Array:
    """Cells of any type as text that reads back to the same values."""
    cells = flat(cells)
    kind = cells.type
    if getattr(kind, "tz", None):
        return _with_offsets(cells)
    if pa.types.is_timestamp(kind) or pa.types.is_time(kind):
        with suppress(pa.ArrowInvalid):  # fractions of a second stay
            cells = cells.cast(pa.timestamp("s") if is_moment(kind) else pa.time32("s"))
    try:
        text = cells.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return pa.array(map(spelled, cells.to_pylist()), pa.string())
    return pc.replace_substring(text, ".", decimal) if is_number(kind) and decimal != "." else text


def trimmed(cells: Cells) -> pa.Array:
    """Cells as text without padding."""
    return pc.utf8_trim(as_text(cells), PADDING)


def bare(cells: Cells) -> pa.Array:
    """Cells as text to find a number or a time in: in plain characters, null if missing."""
    text = trimmed(cells)
    if not is_ascii(text):
        text = pc.replace_substring(pc.utf8_normalize(text, "NFKC"), "−", "-")
    text = pc.ascii_ltrim(text, TEXT_MARK)
    return pc.if_else(pc.is_in(pc.ascii_lower(text), pa.array(MISSING_WORDS)), None, text)


def comparable(cells: Cells, like: pa.DataType) -> pa.Array:
    """Cells of a column of this type, or values typed for it, in one spelling."""
    text = trimmed(cells).fill_null("")
    if pa.types.is_boolean(like):
        return pc.ascii_lower(text)
    if pa.types.is_timestamp(like):
        return pc.replace_substring_regex(text, " 00:00:00$", "")
    if not holds_any(text, "."):
        return text
    # 7 and 7.0 are one number, but the ids 7 and 007 differ.
    return pc.replace_substring_regex(text, r"^(-?(?:0|[1-9]\d*))(?:\.0+|(\.\d*[1-9])0+)$", r"\1\2")


def text_bytes(text: pa.Array) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
    """Where each cell of a string array starts and ends, and the bytes of them all."""
    _, offsets, data = text.buffers()
    if not len(text) or data is None:
        return np.zeros(len(text) + 1, np.int32), np.empty(0, np.uint8)
    edges = np.frombuffer(offsets, np.int32, len(text) + 1, text.offset * 4)
    content = np.frombuffer(data, np.uint8)[edges[0] : edges[-1]]
    return (edges - edges[0] if edges[0] else edges), content


def is_ascii(text: pa.Array) -> bool:
    return bool(text_bytes(text)[1].max(initial=0) < 128)


def holds_any(text: pa.Array, characters: str) -> bool:
    """Whether any cell has one of these characters. Far quicker than asking each cell."""
    content = text_bytes(text)[1].tobytes()
    return any(character.encode() in content for character in characters)


def _with_offsets(moments: pa.Array) -> pa.Array:
    """Several times as quick as Arrow's own cast, and with the colon that most readers expect."""
    wall = pa.array(moments.to_pandas().dt.tz_localize(None))
    east = pc.minutes_between(moments.cast(wall.type), wall).dictionary_encode()
    minutes = east.dictionary.to_pylist()
    offsets = [f"{'-' if m < 0 else '+'}{abs(m) // 60:02}:{abs(m) % 60:02}" for m in minutes]
    return pc.binary_join_element_wise(
        as_text(wall), pa.array(offsets, pa.string()).take(east.indices), ""
    )


def spelled(value: object) -> str | None:
    if value is None:
        return None
    if isinstance(value, list | dict):
        return dumps(value)
    return value.hex() if isinstance(value, bytes) else str(value)
