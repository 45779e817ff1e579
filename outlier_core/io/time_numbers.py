"""Times that are written as numbers: since 1970, as a spreadsheet's days, or as years."""

import numpy as np
import pyarrow as pa

from ..model.arrays import DAY, NO_TIME, SECOND, Floats, Ints
from .cells import as_text
from .time_spellings import read_spellings

EPOCHS = {"epoch_s": 1e6, "epoch_ms": 1e3, "epoch_us": 1.0, "epoch_ns": 1e-3}
"""Microseconds in each unit."""
UNITS = (*EPOCHS, "excel", "year", "seconds")
_EXCEL_1970 = 25_569


def find_unit(values: Floats) -> str | None:
    """What these numbers count. None if they are dates without separators, like 20240131."""
    low, middle, high = np.quantile(np.abs(values), [0.05, 0.5, 0.95], method="nearest")
    digits = len(f"{middle:.0f}")
    if (
        digits in (6, 8, 10, 12, 14)
        and 18 <= low / 10 ** (digits - 2) <= high / 10 ** (digits - 2) < 22
    ):
        sample = values[:: len(values) // 2000 + 1]
        spelled = read_spellings(as_text(pa.array(sample.clip(0, 1e15).astype(np.int64))))
        if np.mean(spelled.wall != NO_TIME) > 0.9:
            return None
    if low >= 1500 and high <= 2200:
        return "year"
    if low >= 10_000 and high <= 65_000:
        return "excel"
    if middle < 1e8:
        return "seconds"
    return next((unit for unit, micros in EPOCHS.items() if middle * micros < 1e17), "epoch_ns")


def read_numbers(values: Floats, unit: str) -> Ints:
    """Microseconds since 1970, or NO_TIME."""
    if unit == "excel":  # few exports keep enough digits for fractions of a second
        micros = np.rint((values - _EXCEL_1970) * (DAY / SECOND)) * SECOND
    elif unit == "year":
        years = np.floor(np.nan_to_num(values).clip(0, 10_000))
        starts = (years - 1970).astype(np.int64).astype("datetime64[Y]").astype("datetime64[us]")
        micros = starts.astype(np.int64) + (values - years) * 365 * DAY
    else:
        micros = np.rint(values * EPOCHS.get(unit, SECOND))
    real = (micros > -62e15) & (micros < 253e15)  # the years 1 to 9999
    return np.where(real, np.where(real, micros, 0).astype(np.int64), NO_TIME)
