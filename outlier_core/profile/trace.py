"""Values over time, reduced to about one pair of extremes a pixel."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import NO_TIME, Floats, Ints, Mask
from ..table import Table
from .chunks import chunks

BUCKETS = 900
KEPT_WHOLE = 1500


@dataclass(frozen=True)
class Trace:
    x: Ints
    """Rising times in microseconds, or row numbers where the table has no time."""
    low: Floats
    high: Floats

    @classmethod
    def of(
        cls, table: Table, rows: Ints | None, values: Floats, leave_out: Mask | None = None
    ) -> "Trace":
        """The trace of values that belong to these rows of the table, or to all of them."""
        parts = []
        for part in chunks(values):
            y = values[part]
            if leave_out is not None:
                y = np.where(leave_out[part], np.nan, y)
            parts.append(_reduce(positions(table, part if rows is None else rows[part]), y, y))
        return cls.merge(parts)

    @classmethod
    def merge(cls, parts: Sequence["Trace"]) -> "Trace":
        return _reduce(
            *map(np.concatenate, zip(*((p.x, p.low, p.high) for p in parts), strict=True))
        )


def positions(table: Table, rows: Ints | slice) -> Ints:
    """Where rows lie on a figure's x-axis: at their time, or else their number."""
    if table.time is not None:
        return table.time.utc[rows]
    return table.numbered(np.arange(rows.start, rows.stop) if isinstance(rows, slice) else rows)


def _reduce(x: Ints, low: Floats, high: Floats) -> Trace:
    if len(x) and x.min() == NO_TIME:
        timed = x != NO_TIME
        x, low, high = x[timed], low[timed], high[timed]
    if len(x) > KEPT_WHOLE or (len(x) > BUCKETS and (low < high).any()):
        x, low, high = _extremes_by_bucket(x, low, high)
    shown = np.flatnonzero(~np.isnan(low))
    shown = shown[np.argsort(x[shown], kind="stable")]
    return Trace(x[shown], low[shown], high[shown])


def _extremes_by_bucket(x: Ints, low: Floats, high: Floats) -> tuple[Ints, Floats, Floats]:
    first = int(x.min())
    width = (int(x.max()) - first) // BUCKETS + 1
    if (x[1:] < x[:-1]).any():
        # Sorting by bucket is enough, and NumPy sorts 16-bit keys by radix.
        order = np.argsort(((x - first) // width).astype(np.uint16), kind="stable")
        x, low, high = x[order], low[order], high[order]
    starts = np.unique(np.searchsorted(x, first + width * np.arange(BUCKETS)))
    starts = starts[starts < len(x)]
    return x[starts], np.fmin.reduceat(low, starts), np.fmax.reduceat(high, starts)
