"""Cells to numbers, and back."""

from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..model.arrays import Floats, Mask
from .cells import (
    Cells,
    as_mask,
    as_text,
    bare,
    cast_or_none,
    flat,
    holds_any,
    is_number,
    is_text,
    matches,
    value_type,
)
from .snapshot import Dialect

OTHER_MARK = {".": ",", ",": "."}
_CURRENCIES = tuple("$€£¥₹")
_UNIT = (
    r"^[-+(]?(?P<before>[$€£¥₹] ?)?[-+]?[\d.,' ]*\d(?P<after> ?[%$€£°μA-Za-z][A-Za-z/23]{0,5})?\)?$"
)


def _spelling(mark: str) -> str:
    """The pattern of a number with this decimal mark, with or without thousands separators."""
    grouped = rf"[1-9]\d{{0,2}}(,\d\d)*([{OTHER_MARK[mark]} '’]\d{{3}})+"
    plain = rf"(\d+([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?"
    return rf"^[-+]?({plain}|{grouped}([{mark}]\d*)?)$"


def parse_numbers(cells: Cells, dialect: Dialect) -> tuple[Floats, Mask]:
    """The values, NaN where a cell is missing or invalid, and which cells are invalid."""
    cells = flat(cells)
    if pa.types.is_decimal(cells.type):  # Arrow's direct cast can miss the nearest float
        values = _floats(as_text(cells))
    elif is_number(cells.type) or pa.types.is_boolean(cells.type):
        values = _floats(cells)
    elif pa.types.is_duration(cells.type):
        values = _floats(cells.cast(pa.int64()))
    else:
        values = _read_text(as_text(cells), dialect.decimal, dialect.unit)
    invalid = np.isinf(values)
    return (np.where(invalid, np.nan, values) if invalid.any() else values), invalid


def are_whole(cells: Cells, values: Floats, dialect: Dialect) -> bool:
    """Whether the cells are integers by type, or by spelling: `17`, but not `17.0`."""
    if not is_text(cells.type):
        kind = value_type(cells.type)
        return bool(pa.types.is_integer(kind)) or getattr(kind, "scale", None) == 0
    if (np.floor(values) < values).any():
        return False
    text = as_text(cells)
    if not holds_any(text, dialect.decimal):
        return True
    return not (as_mask(pc.match_substring(text, dialect.decimal)) & ~np.isnan(values)).any()


def write_numbers(values: Floats, like: pa.DataType, dialect: Dialect) -> pa.Array:
    """New cells for a column of this type. NaN gives a missing cell."""
    missing = np.isnan(values)
    if missing.all():
        return pa.nulls(len(values), like)
    if pa.types.is_dictionary(like):
        return write_numbers(values, like.value_type, dialect).dictionary_encode().cast(like)
    if pa.types.is_integer(like):
        span = np.iinfo(like.to_pandas_dtype())
        highest = np.floor(np.nextafter(span.max + 1.0, 0))
        values = np.clip(np.rint(values), span.min, highest)
    elif pa.types.is_decimal(like):
        exact = [None if v != v else Decimal(f"{v:.{like.scale}f}") for v in values.tolist()]
        return pa.array(exact, like)
    elif pa.types.is_duration(like):
        return write_numbers(values, pa.int64(), dialect).cast(like)
    elif is_text(like):
        return spell_numbers(values, dialect.decimal).cast(like)
    return pa.array(values, mask=missing).cast(like, safe=False)


def spell_numbers(values: Floats, decimal: str = ".") -> pa.Array:
    """Computed values as text: 15 digits hide the noise of floating point."""
    with np.errstate(all="ignore"):
        scale = 10.0 ** (14 - np.floor(np.log10(np.abs(values))))
        tidy = np.where((scale >= 1) & (scale <= 1e22), np.rint(values * scale) / scale, values)
    whole = (np.rint(tidy) == tidy) & (np.abs(tidy) < 2.0**63)
    integers = pa.array(np.where(whole, tidy, 0).astype(np.int64))  # these take no exponent
    return pc.if_else(whole, as_text(integers), as_text(pa.array(tidy, from_pandas=True), decimal))


def _floats(cells: pa.Array) -> Floats:
    return np.asarray(cells.cast(pa.float64(), safe=False))


def _read_plain(text: pa.Array, mark: str) -> Floats | None:
    """The values, if every cell is a number with nothing around or within it."""
    if mark == ",":
        if holds_any(text, "."):
            return None
        text = pc.replace_substring(text, ",", ".")
    floats = cast_or_none(text, pa.float64())
    return None if floats is None else _floats(floats)


def _read_text(text: pa.Array, mark: str, unit: str | None) -> Floats:
    """NaN for a missing cell, and infinity for one that is no number."""
    if (values := _read_plain(text, mark)) is not None:
        return values
    text = bare(text)
    if (values := _read_plain(text, mark)) is not None:
        return values
    filled = as_mask(text.is_valid())
    valid = matches(text, _spelling(mark))
    if (filled & ~valid).any():
        text = _from_accounting(without_unit(text, shared_unit(text) if unit is None else unit))
        # One file of a folder may differ from the others.
        if 2 * only_with(OTHER_MARK[mark], text) > filled.sum() > 1:
            mark = OTHER_MARK[mark]
        valid = matches(text, _spelling(mark))
    text = pc.if_else(valid, text, None)
    for separator in f"{OTHER_MARK[mark]} '’":
        if holds_any(text, separator):
            text = pc.replace_substring(text, separator, "")
    return np.where(filled & ~valid, np.inf, _floats(pc.replace_substring(text, ",", ".")))


def only_with(mark: str, text: pa.Array) -> int:
    """How many cells are numbers with this decimal mark, and none with the other."""
    marked = text.filter(matches(text, "[.,]")) if holds_any(text, ".,") else text[:0]
    fits, fits_other = (matches(marked, _spelling(m)) for m in (mark, OTHER_MARK[mark]))
    return int((fits & ~fits_other).sum())


def shared_unit(text: pa.Array) -> str:
    """The currency sign or unit that most cells have, if any."""
    sample = text.drop_null()[:200]
    for units in pc.extract_regex(sample, _UNIT).flatten():
        for unit in pc.ascii_trim(units.drop_null(), " ").value_counts().to_pylist():
            if unit["values"] and 2 * unit["counts"] > len(sample) > 1:
                return str(unit["values"])
    return ""


def without_unit(text: pa.Array, unit: str) -> pa.Array:
    if not unit:
        return text
    text = (
        pc.replace_substring_regex(text, rf"^([-+(]?)\Q{unit}\E ?", r"\1")
        if unit in _CURRENCIES
        else text
    )
    return pc.replace_substring_regex(text, rf"(\d) ?\Q{unit}\E(\)?)$", r"\1\2")


def _from_accounting(text: pa.Array) -> pa.Array:
    """Rewrites accountants' `(12)`, `12-` where that is the column's habit, and the zero `$-`."""
    text = pc.if_else(pc.equal(pc.ascii_ltrim(text, " "), "-"), "0", text)
    if holds_any(text, "("):
        text = pc.replace_substring_regex(text, r"^\((\d[^)]*)\)$", r"-\1")
    if pc.ends_with(text, "-").true_count >= 3 and not pc.starts_with(text, "-").true_count:
        text = pc.replace_substring_regex(text, r"^(.*\d)-$", r"-\1")
    return text
