"""The config's own codes for "no reading"."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..model.arrays import Floats, Mask
from .cells import Cells, as_mask, is_text, trimmed, value_type
from .numbers import parse_numbers
from .snapshot import Dialect


def holds_code(cells: Cells, codes: list[str], values: Floats) -> Mask:
    """Which cells are one of the codes, by their `values` or else by their text."""
    numbers, _ = parse_numbers(pa.array(codes, pa.string()), Dialect("csv", ""))
    if pa.types.is_float32(value_type(cells.type)):
        numbers = numbers.astype(np.float32).astype(float)
    coded = np.isin(values, numbers)
    if np.isnan(numbers).any() and (is_text(cells.type) or np.isnan(values).any()):
        coded |= as_mask(pc.is_in(trimmed(cells), pa.array(code.strip() for code in codes)))
    return coded
