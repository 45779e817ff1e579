"""Codes among numbers: those that a config lists, and the marks and words that files use."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..model.arrays import Floats, Mask, Texts
from .cells import Cells, as_mask, bare, is_text, matches, trimmed, value_type
from .numbers import parse_numbers
from .snapshot import Dialect

_MARKED = (
    r"^(?P<before>[<>≤≥]=?|~)? ?(?P<number>[^<>]*?\d[^<>]*?) ?(?P<after>[*#+†‡]{1,3}|[A-Za-z])?$"
)
_NO_READING = (
    r"(?i)^(mm|m|unavailable|unknown|not (available|measured|recorded|reported|detected)|n\.?/?d\.?"
    r"|nr|bdl|< ?(lod|loq|lor|m?dl|rl)|:)$"
)
_WORD = r"(?i)^(\D{1,60}|\d+ ?(-|–|to) ?\d+|.{0,12}\b(than|or|and|under|over)\b.{1,20})$"
_ERROR = r"(?i)^(#|[-+]?(inf|infinity|∞)$)"


def holds_code(cells: Cells, codes: list[str], values: Floats) -> Mask:
    """Which cells are one of the codes, by their `values` or else by their text."""
    numbers, _ = parse_numbers(pa.array(codes, pa.string()), Dialect("csv", ""))
    if pa.types.is_float32(value_type(cells.type)):
        numbers = numbers.astype(np.float32).astype(float)
    coded = np.isin(values, numbers)
    if np.isnan(numbers).any() and (is_text(cells.type) or np.isnan(values).any()):
        coded |= as_mask(pc.is_in(trimmed(cells), pa.array(code.strip() for code in codes)))
    return coded


def spelled_codes(cells: Cells, dialect: Dialect) -> tuple[Texts, Floats]:
    """What kind of code each cell that is no number could be, if any, and the number in it.

    A `lettered` number or a `word` may as well be a fault: only its column can tell.
    """
    text = bare(cells).fill_null("")
    before, number, after = pc.extract_regex(text, _MARKED).flatten()
    values, _ = parse_numbers(number, replace(dialect, unit=dialect.unit or ""))
    has_number = ~np.isnan(values)
    kinds = {
        "": matches(text, _ERROR),
        "below": has_number & matches(before, "[<≤]"),
        "above": has_number & (matches(before, "[>≥]") | matches(after, r"\+")),
        "lettered": has_number & matches(after, "[A-Za-z]"),
        "footnote": has_number & (matches(before, ".") | matches(after, ".")),
        "trace": matches(text, "^(T|(?i:tr|trace))$"),
        "no reading": matches(text, _NO_READING),
        "word": matches(text, _WORD),
    }
    return np.select(list(kinds.values()), list(kinds), "").astype(object), values
