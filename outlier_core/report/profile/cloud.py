"""Points in a plane, thinned to one for each cell of a grid."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...model.arrays import Floats, Ints

_CELLS = 128
_KEPT_WHOLE = 3000
_SAMPLE = 2000

Span = tuple[float, float]


@dataclass(frozen=True)
class Cloud:
    """Real points. A fine grid covers the bulk and a coarse one the rest, so no stray is lost."""

    x: Floats
    y: Floats
    counts: Ints
    """How many points each one stands for."""

    @classmethod
    def of(cls, x: Floats, y: Floats, counts: Ints | None = None) -> "Cloud":
        whole = ~(np.isnan(x) | np.isnan(y))
        if not whole.all():
            x, y, counts = x[whole], y[whole], None if counts is None else counts[whole]
        if len(x) <= _KEPT_WHOLE:
            return cls(x.copy(), y.copy(), np.ones(len(x), np.int64) if counts is None else counts)
        column, row = _cell(x, _bulk(x, counts)), _cell(y, _bulk(y, counts))
        cell = column * _CELLS + row
        out = np.flatnonzero((column.view(np.uint32) >= _CELLS) | (row.view(np.uint32) >= _CELLS))
        if len(out):
            far_x, far_y = (_cell(v[out], (v[out].min(), v[out].max())) for v in (x, y))
            cell[out] = (_CELLS + 2 + far_x) * _CELLS + far_y
        cell_of = cell.astype(np.intp)
        totals = np.bincount(cell_of, counts)
        chosen = np.empty(len(totals), np.intp)
        chosen[cell_of] = np.arange(len(x))
        chosen = chosen[totals > 0]
        return cls(x[chosen], y[chosen], totals[totals > 0].astype(np.int64))

    @classmethod
    def merge(cls, parts: Sequence["Cloud"]) -> "Cloud":
        if len(parts) == 1:
            return parts[0]
        x, y, counts = zip(*((part.x, part.y, part.counts) for part in parts), strict=True)
        return cls.of(np.concatenate(x), np.concatenate(y), np.concatenate(counts))

    def bulk(self) -> tuple[Span, Span]:
        return _bulk(self.x, self.counts), _bulk(self.y, self.counts)


def _bulk(values: Floats, counts: Ints | None) -> Span:
    """The middle 98% and a margin, by an even sample."""
    total = len(values) if counts is None else int(counts.sum())
    picks = np.linspace(0, total - 1, min(total, _SAMPLE)).astype(np.int64)
    if counts is not None:
        picks = np.searchsorted(counts.cumsum(), picks, "right")
    sample, trimmed = np.sort(values[picks]), len(picks) // 100
    low, high = float(sample[trimmed]), float(sample[-1 - trimmed])
    margin = (high - low) / 2
    return max(low - margin, float(values.min())), min(high + margin, float(values.max()))


def _cell(values: Floats, span: Span) -> NDArray[np.int32]:
    """From 0 to _CELLS - 1 inside the span, and -1 or _CELLS outside it."""
    low, high = map(float, span)
    with np.errstate(over="ignore", invalid="ignore"):
        place = values - low
        place *= min((_CELLS - 0.5) / (high / 2 - low / 2 or 0.5) / 2, 1e300)
        place += 1
    return place.clip(0, _CELLS + 1, out=place).astype(np.int32) - np.int32(1)
