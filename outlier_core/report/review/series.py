"""Some columns of one group over a span, reduced to what a screen can show."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from ...model.arrays import NO_TIME, Floats, Ints, Mask, distinct
from ...model.errors import ConfigError, choices
from ...model.finding import NO_ROW, firsts
from ...model.terms import CORRECTED, NO_READING
from ...model.wording import shorten
from ...store.series import ExpectedRange, SeriesPart
from .clock import read_clock, spell_clocks

_BUCKETS = 800
_MARK_CELLS = 300, 60
_SAMPLE, _RELATED = 5000, 2


class View(BaseModel):
    """Its ends are times, or row numbers where the table has no time."""

    columns: list[str] = Field(min_length=1, max_length=8)
    group: str = ""
    start: str | None = None
    to: str | None = None


@dataclass(frozen=True)
class _Window:
    """The rows in view, and one more on either side so that lines reach the edges."""

    part: SeriesPart
    ranks: slice
    x: Ints
    """Moments, or row numbers."""
    span: tuple[int, int]
    whole: tuple[int, int]

    @classmethod
    def of(cls, part: SeriesPart, group: slice, view: View) -> "_Window":
        x = _positions(part, group)
        first = int(np.searchsorted(x, NO_TIME, "right"))
        whole = (int(x[first]), int(x[-1])) if first < len(x) else (0, 0)
        start = whole[0] if view.start is None else _position(part, view.start)
        stop = whole[1] if view.to is None else _position(part, view.to, earliest=False)
        start, stop = min(start, stop), max(start, stop)
        low = max(int(np.searchsorted(x, start)) - 1, first)
        high = min(int(np.searchsorted(x, stop, "right")) + 1, len(x))
        ranks = slice(group.start + low, group.start + high)
        return cls(part, ranks, x[low:high], (start, stop), whole)

    def clocks(self, x: Any) -> Ints:
        x, time = np.asarray(x, np.int64), self.part.time
        return np.asarray(time.stamps(x).tz_localize(None).asi8) if time else x

    def spelled(self, clocks: Ints) -> list[Any]:
        return spell_clocks(clocks) if self.part.time else clocks.tolist()

    def buckets(self, x: Ints) -> Ints:
        """Where each bucket starts. Few readings get one each."""
        if len(x) <= 2 * _BUCKETS:
            return np.arange(len(x))
        edges = np.linspace(*self.span, _BUCKETS).astype(np.int64)
        starts = distinct(np.searchsorted(x, edges), [0, len(x) - 1])
        return starts[starts < len(x)]


def series_view(parts: list[SeriesPart], findings: pd.DataFrame, view: View) -> dict[str, Any]:
    window = _Window.of(*_find(parts, view.group), view)
    for column in view.columns:
        check_column(window.part, column)
    start, stop = window.clocks(window.span)
    at = findings["clock" if window.part.time else "row"]
    is_shown = (findings["group"] == view.group) & at.between(start, stop)
    # The line has corrected values already, and what resampling kept out is on no line.
    is_shown &= (findings["action"] != CORRECTED) & (findings["row"] != NO_ROW)
    flags = findings[["column", "grade", "cause"]].assign(x=at, y=findings["number"])[is_shown]
    return {
        "span": window.spelled(window.clocks(window.span)),
        "whole": window.spelled(window.clocks(window.whole)),
        "rows": int(np.diff(np.searchsorted(window.x, np.add(window.span, (0, 1))))[0]),
        "is_reduced": len(window.x) > 2 * _BUCKETS,
        "panels": [_panel(window, name, flags[flags["column"] == name]) for name in view.columns],
    }


def related_columns(parts: list[SeriesPart], group: str, column: str) -> list[str]:
    """Those that follow this one most closely, by the ranks of a sample."""
    part, ranks = _find(parts, group)
    check_column(part, column)
    rows = part.rows_at(slice(ranks.start, ranks.stop, (ranks.stop - ranks.start) // _SAMPLE + 1))
    sample = pd.DataFrame({name: part.column(name)[rows] for name in part.columns}).rank()
    sample = (sample - sample.mean()).fillna(0)
    closeness = (sample.T @ sample[column]).abs() / (sample**2).sum() ** 0.5
    return list(closeness.drop(column).dropna().nlargest(_RELATED).index)


def check_column(part: SeriesPart, column: str) -> None:
    if column not in part.columns:
        raise ConfigError(f"'{shorten(column)}' has no series. {choices(column, part.columns)}")


def _find(parts: list[SeriesPart], group: str) -> tuple[SeriesPart, slice]:
    for part in parts:
        if ranks := part.ranks_of(group):
            return part, ranks
    raise ConfigError(f"There is no group '{shorten(group)}'.")


def _positions(part: SeriesPart, ranks: slice | Ints) -> Ints:
    rows = part.rows_at(ranks)
    if part.time:
        return np.asarray(part.time.utc[rows])
    return part.source_rows(np.arange(rows.start, rows.stop) if isinstance(rows, slice) else rows)


def _position(part: SeriesPart, text: str, *, earliest: bool = True) -> int:
    if part.time:
        # Zones know no times outside these years.
        clock = np.clip([read_clock(text)], read_clock("1678"), read_clock("2262"))
        return int(part.time.from_local(clock, earliest=earliest)[0])
    try:
        return int(np.clip(round(float(text)), -(2**50), 2**50))
    except (ValueError, OverflowError):
        raise ConfigError(f"'{shorten(text)}' is not a row number.") from None


def _panel(window: _Window, column: str, flags: pd.DataFrame) -> dict[str, Any]:
    rows = window.part.rows_at(window.ranks)
    values, filled = window.part.column(column)[rows], window.part.filled(column)
    x, y = _line(window, values if filled is None else np.where(filled[rows], np.nan, values))
    # A code such as -999 would flatten the series, so it is marked at the edge.
    heights = flags["y"].where(~flags["cause"].isin(NO_READING) & np.isfinite(flags["y"]))
    inside = y[(x >= window.span[0]) & (x <= window.span[1])]
    extent = _extent(np.append(inside, heights)) or _extent(y)
    good = _extent(inside[~np.isin(inside, heights[flags["grade"] != "event"])])
    band = window.part.expected_range(column)
    panel = {
        "column": column,
        "line": _trace(window, x, y),
        "filled": None,
        "extent": extent,
        "good_extent": good or extent,
        "band": _band(window, band),
        "is_band_partial": bool(band and band.opens.sum() > len(window.part.groups)),
        "marks": _marks(window, flags.assign(y=heights), extent or [0, 1]),
    }
    if filled is not None:
        panel["filled"] = _trace(window, *_line(window, np.where(filled[rows], values, np.nan)))
    return panel


def _line(window: _Window, values: Floats) -> tuple[Ints, Floats]:
    """Each reading, or each bucket's lowest and highest. A NaN breaks it at a gap."""
    x, starts = window.x, window.buckets(window.x)
    if not len(x):
        return x, values
    steps = np.diff(x[:: len(x) // _SAMPLE + 1]) / (len(x) // _SAMPLE + 1)
    usual = np.median(steps) if len(steps) else 0
    is_gap = x[starts[1:]] - x[starts[1:] - 1] > max(5 * usual, np.ptp(window.span) / 100)
    gaps = np.flatnonzero(is_gap) + 1
    if len(starts) < len(x):
        extremes = [reduce.reduceat(values, starts) for reduce in (np.fmin, np.fmax)]
        x, values, gaps = x[starts].repeat(2), np.column_stack(extremes).ravel(), 2 * gaps
    return np.insert(x, gaps, x[gaps]), np.insert(values, gaps, np.nan)


def _band(window: _Window, band: ExpectedRange | None) -> dict[str, Any] | None:
    if band is None:
        return None
    low, high = np.searchsorted(band.ranks, [window.ranks.start, window.ranks.stop])
    # A range may run into the view from a place outside it.
    low -= low < len(band.ranks) and not band.opens[low]
    high += high < len(band.ranks) and not band.opens[high]
    x = _positions(window.part, band.ranks[low:high])
    if not len(x) or x[-1] == NO_TIME:
        return None
    x, opens = np.maximum(x, x[x != NO_TIME][0]), band.opens[low:high]
    starts = window.buckets(x)
    return {
        "detector": band.detector,
        "x": window.spelled(window.clocks(x[starts])),
        "opens": opens[starts].tolist(),
        "lower": finite(np.fmin.reduceat(band.lower[low:high], starts)),
        "upper": finite(np.fmax.reduceat(band.upper[low:high], starts)),
    }


def _marks(window: _Window, flags: pd.DataFrame, extent: list[float]) -> list[dict[str, Any]]:
    """The worst finding in each cell of a grid, grade by grade."""
    (start, stop), (low, high) = window.clocks(window.span), extent
    across = (flags["x"] - start) / max(stop - start, 1) * _MARK_CELLS[0]
    up = (flags["y"] / 2 - low / 2) / (high / 2 - low / 2 or 1) * _MARK_CELLS[1]
    shown = flags.iloc[firsts(across.to_numpy() // 1, up.to_numpy() // 1)]
    return [
        {
            "grade": grade,
            "x": window.spelled(own["x"].to_numpy()),
            "y": finite(own["y"].to_numpy()),
            "findings": own.index.tolist(),
        }
        for grade, own in shown.groupby("grade", observed=True)
    ]


def _trace(window: _Window, x: Ints, y: Floats) -> dict[str, Any]:
    return {"x": window.spelled(window.clocks(x)), "y": finite(y)}


def _extent(values: Floats) -> list[float] | None:
    is_known: Mask = np.isfinite(values)
    return (
        [float(values[is_known].min()), float(values[is_known].max())] if is_known.any() else None
    )


def finite(values: Floats) -> list[float | None]:
    """For JSON, which has no NaN."""
    return list(np.where(np.isfinite(values), values.astype(object), None).tolist())  # type: ignore[call-overload]
