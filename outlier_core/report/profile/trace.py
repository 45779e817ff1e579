"""Values over time, reduced to about one pair of extremes a pixel."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...model.arrays import NO_TIME, Floats, Ints, Mask, distinct
from ...model.table import Table
from ...stats.batches import slices

BUCKETS = 900
KEPT_WHOLE = 1500
_FINE = 30_000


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
        for part in slices(len(values)):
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


def usual_span(x: Ints) -> tuple[int, int]:
    """The first and last position, but for strays such as a clock that was reset to 1970."""
    return _without_strays(x, int(x.min()), int(x.max()))


def _without_strays(x: Ints, first: int, last: int) -> tuple[int, int]:
    sample = np.sort(x[:: len(x) // 500 + 1])
    low, high = (int(sample[at]) for at in (len(sample) // 30, -1 - len(sample) // 30))
    low, high = low - 3 * (high - low), high + 3 * (high - low)
    if low == high or low <= first <= last <= high:
        return first, last
    near = x[(x >= low) & (x <= high)]
    return int(near.min()), int(near.max())


def _reduce(x: Ints, low: Floats, high: Floats) -> Trace:
    if len(x) and (x[0] == NO_TIME or (x[1:] < x[:-1]).any()):
        order = _rough_order(x)
        x, low, high = np.maximum.accumulate(x[order]), low[order], high[order]
    if len(x) > KEPT_WHOLE or (len(x) > BUCKETS and (low < high).any()):
        first, last = _without_strays(x, int(x[0]), int(x[-1]))
        edges = np.append(np.linspace(first, last, BUCKETS - 2).astype(np.int64), [x[0], last + 1])
        starts = distinct(np.searchsorted(x, edges))
        starts = starts[starts < len(x)]
        x, low, high = x[starts], np.fmin.reduceat(low, starts), np.fmax.reduceat(high, starts)
    shown = ~np.isnan(low)
    return Trace(x[shown], low[shown], high[shown])


def _rough_order(x: Ints) -> Ints:
    """The rows that have a position, rising to well within a bucket, in linear time."""
    timed = np.flatnonzero(x != NO_TIME)
    x = x[timed]
    if len(x) <= _FINE:
        return timed[np.argsort(x, kind="stable")]
    first, last = usual_span(x)
    fine = ((x - first) // ((last - first) // _FINE + 1) + 1).clip(0, _FINE + 1)
    return timed[np.argsort(fine.astype(np.uint16), kind="stable")]  # NumPy sorts these by radix
