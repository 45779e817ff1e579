"""Reduces each period, or a whole batch, to the few numbers that drift is judged by.

Measures are a frame with a line for each period. Its columns are (group, column, measure), where
an empty group means the whole table.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..config.dataset import Dataset
from ..model.arrays import NO_TIME, Floats, Ints, Mask
from ..model.calendar import Calendar
from ..model.table import Table, pick
from ..stats import grouped
from .watched import MISSING, Watched

Key = tuple[str, str, str]
ROWS: Key = ("", "", "rows")
SLOTS = 24
"""A period's rows are counted in so many parts of it."""
SHARE_OF = "="
"""Starts the measure that is the share of one value of a category."""
_SAMPLE = 2000
"""Rows of each group and period."""
_LEGS = 8
"""The level is followed through so many parts of them."""
_DECILES_TO_DEVIATION = 2.563
_MOST_COLUMNS, _MOST_GROUPS, _MOST_COUNTS = 200, 200, 5_000_000
_SMALLEST_SHARE = 0.01


def measure_cells(table: Table, dataset: Dataset, periods: Ints | None) -> pd.DataFrame:
    """A line for each period and group. Those of separate groups can be stacked."""
    edges = table.offsets
    if periods is not None:
        ordered = pick(periods, table.order)
        edges = np.append(edges, np.flatnonzero(ordered[1:] != ordered[:-1]) + 1)
    edges = np.unique(edges)
    sizes = np.diff(edges)
    offsets = grouped.offsets_of(np.minimum(sizes, _SAMPLE))
    cell, place = grouped.numbers(offsets), grouped.places(offsets)
    # An even step could fall in with a cycle in the rows.
    place = (place + place * 0.618034 % 1) * sizes[cell] / np.diff(offsets)[cell]
    rows = edges[cell] + place.astype(np.int64)
    rows = rows if table.order is None else table.order[rows]

    columns: dict[tuple[str, str], Floats] = {("", "rows"): sizes * 1.0}
    for name in dataset.numbers[:_MOST_COLUMNS]:
        values = table.columns[name].values[rows]
        columns[name, "missing"] = grouped.counts(np.isnan(values), offsets) / np.diff(offsets)
        if name not in dataset.circular and name not in dataset.coordinates:
            held = grouped.select(values, offsets, ~np.isnan(values))
            columns |= {
                (name, kind): it for kind, it in _of_numbers(*held, bool(table.time)).items()
            }
    first = rows[offsets[:-1]]
    labels = (
        table.groups.labels.take(table.groups.codes[first]).to_pylist()
        if table.groups
        else [""] * len(first)
    )
    index = pd.MultiIndex.from_arrays([0 * first if periods is None else periods[first], labels])
    return pd.DataFrame(columns, index)


def _of_numbers(values: Floats, offsets: Ints, is_timed: bool) -> dict[str, Floats]:
    low, level, high = grouped.quantiles(values, offsets, None, 0.1, 0.5, 0.9)
    with np.errstate(all="ignore"):
        measures = {
            "level": level,
            "spread": (high - low) / _DECILES_TO_DEVIATION,
            "negative": grouped.counts(values < 0, offsets) / np.diff(offsets),
        }
    if is_timed:
        cuts = offsets[:-1, None] + np.diff(offsets)[:, None] * np.arange(_LEGS) // _LEGS
        path = grouped.medians(values, np.append(cuts, len(values))).reshape(-1, _LEGS)
        measures |= {"first": path[:, 0], "last": path[:, -1], "swing": np.ptp(path, axis=1)}
        measures["step"] = np.abs(np.diff(path)).max(axis=1)
    return measures


def from_cells(cells: pd.DataFrame, is_grouped: bool) -> pd.DataFrame:
    """The table's level and spread are those of the group with its middle row."""
    cells = cells[cells.index.get_level_values(0) != NO_TIME]
    if not cells.index.is_unique:  # a clock that is set back may enter a period twice
        cells = cells.groupby(level=[0, 1]).agg(
            {it: "sum" if it[1] == "rows" else "first" for it in cells}
        )
    if not is_grouped:
        return pd.concat({"": cells.droplevel(1)}, axis=1)
    rows, (period, numbers) = (
        cells["", "rows"],
        pd.factorize(cells.index.get_level_values(0), sort=True),
    )
    whole = pd.DataFrame(
        {it: _weighted_medians(cells[it].to_numpy(), rows.to_numpy(), period) for it in cells},
        numbers,
        cells.columns,
    )
    whole["", "rows"] = rows.groupby(level=0).sum()
    for share in (it for it in cells if it[1] in ("missing", "negative")):
        whole[share] = (cells[share] * rows).groupby(level=0).sum() / whole["", "rows"]
    parts, groups = [pd.concat({"": whole}, axis=1)], cells.index.get_level_values(1).nunique()
    if groups * len(whole) <= _MOST_COUNTS:
        kept = cells if groups <= _MOST_GROUPS else cells[[("", "rows")]]
        kept = kept.rename(index={"": "(blank)"}, level=1)
        parts.append(kept.unstack(1).reorder_levels([2, 0, 1], axis=1))
    return pd.concat(parts, axis=1)


def _weighted_medians(values: Floats, weights: Floats, period: Ints) -> Floats:
    order = np.lexsort((values, period))
    reached = np.cumsum(np.append(0, (weights * ~np.isnan(values))[order]))
    offsets = grouped.offsets_of(np.bincount(period))
    middles = reached.searchsorted((reached[offsets[:-1]] + reached[offsets[1:]]) / 2) - 1
    return np.asarray(values[order[middles.clip(offsets[:-1], offsets[1:] - 1)]])


def measure_rows(
    columns: Sequence[Watched], repeats: dict[str, Mask], periods: Ints | None
) -> pd.DataFrame:
    """Of the columns that no detector judges, and of rows that repeat."""
    codes, numbers = (0, np.zeros(1, np.int64)) if periods is None else pd.factorize(periods)

    def shares(kinds: Ints | Mask, count: int) -> Floats:
        keys = kinds if periods is None else codes * count + kinds
        counts = np.bincount(keys, minlength=len(numbers) * count).reshape(-1, count)
        return np.asarray(counts / counts.sum(axis=1, keepdims=True).clip(1))

    measures: dict[Key, Floats] = {
        ("", "", name): shares(it, 2)[:, 1] for name, it in repeats.items()
    }
    for column in columns:
        own = shares(
            column.codes.clip(max=len(column.values) - 1) + 2
            if column.values
            else (column.codes == MISSING),
            len(column.values) + 2,
        )
        measures["", column.name, "missing"] = own[:, 1]
        for value, share in zip(column.values, own[:, 2:].T, strict=True):
            if share.max(initial=0) >= _SMALLEST_SHARE:
                measures["", column.name, SHARE_OF + value] = share
    return frame_of(measures, numbers).drop(NO_TIME, errors="ignore")


def measure_slots(table: Table, calendar: Calendar, periods: Ints) -> pd.DataFrame:
    """How each period's rows spread over it."""
    assert table.time
    timed = periods != NO_TIME
    codes, numbers = pd.factorize(periods[timed])
    starts, ends = calendar.starts(numbers), calendar.starts(numbers + 1)
    slots = ((table.time.utc[timed] - starts[codes]) * (SLOTS / (ends - starts))[codes]).astype(
        np.int64
    )
    counts = np.bincount(codes * SLOTS + slots.clip(0, SLOTS - 1), minlength=len(numbers) * SLOTS)
    return frame_of(
        {("", "", f"slot {at}"): it * 1.0 for at, it in enumerate(counts.reshape(-1, SLOTS).T)},
        numbers,
    )


def frame_of(measures: dict[Key, Floats], periods: Ints) -> pd.DataFrame:
    columns = pd.MultiIndex.from_tuples(list(measures), names=[None] * 3)
    return pd.DataFrame(
        np.array(list(measures.values())).reshape(len(measures), len(periods)).T, periods, columns
    )
