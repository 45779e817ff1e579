"""Puts each group's readings on a regular grid of time. The result is a new source."""

from dataclasses import dataclass, replace
from datetime import timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..config.dataset import Dataset
from ..config.resample import Aggregate, Resample
from ..io.snapshot import Snapshot, TableSnapshot
from ..model import limits
from ..model.arrays import Floats, Ints, Mask, mask_of
from ..model.errors import ConfigError, Problem
from ..model.finding import Findings
from ..model.patch import Patch
from ..model.table import Column, Groups, Table, Times, pick
from ..stats import estimates, grouped
from ..stats.circle import Circle
from .findings import cells_at
from .grid import Grid
from .patch import patched_table
from .plan import resampled_names, resampled_time
from .readings import circle_of
from .timeline import Remark


@dataclass(frozen=True)
class Resampled:
    table: Table
    snapshot: TableSnapshot
    remarks: list[Remark]


def resample(
    table: Table, snapshot: Snapshot, dataset: Dataset, first: int, kept: Mask | None = None
) -> Resampled:
    """`first` is the whole dataset's earliest time. Only `kept` rows count, if that is given."""
    rules = dataset.resample
    assert rules and table.time
    grid = Grid.starting(rules, Times(np.array([first]), table.time.zone))
    bins = _Bins(table, table.timed() if kept is None else table.timed() & kept, grid, rules)
    columns: dict[str, Column] = {}
    names = resampled_names(dataset)
    for name, column in table.columns.items():
        circle = circle_of(name, column.values, dataset)
        outputs = rules.outputs(name)
        if name in dataset.coordinates:  # a sum or a maximum of coordinates is no place
            listed = isinstance(rules.agg, dict) and name in rules.agg
            outputs = {name: next(iter(outputs.values())) if listed else "mean"}
        for output, aggregate in outputs.items():
            columns[output] = bins.column(column, aggregate, circle)
    times = Times(bins.labels, table.time.zone)
    groups = table.groups and Groups(bins.groups.astype(np.int32), table.groups.keys)
    cells = {resampled_time(dataset): pa.array(times.stamps(times.utc))}
    cells |= {name: _cells(column) for name, column in columns.items()}
    if groups:
        cells |= {name: groups.keys[name].take(groups.codes) for name in dataset.group_by}
    for name in rules.agg if isinstance(rules.agg, dict) else ():
        if name not in table.columns:
            texts = cells_at(bins.rows, [name], table, snapshot)[name]
            cells |= {output: bins.texts(texts, how) for output, how in rules.outputs(name).items()}
    arrow = pa.table({name: cells[name] for name in names})
    dialect = replace(snapshot.dialect.without(None), columns={})
    resampled = Table(len(bins.labels), columns, times, groups)
    return Resampled(resampled, TableSnapshot(arrow, dialect), bins.thin(times))


def resample_cleaned(
    table: Table,
    snapshot: Snapshot,
    dataset: Dataset,
    first: int,
    findings: Findings,
    patch: Patch,
) -> Resampled:
    """Resamples after cleaning. Dropped rows and faults that are only flagged stay out."""
    kept = ~mask_of(patch.dropped, table.size)
    return resample(patched_table(table, findings, patch), snapshot, dataset, first, kept)


def _cells(column: Column) -> pa.Array:
    cells = pa.array(column.values, from_pandas=True)
    fits = column.whole and not (np.abs(column.values) > 2**53).any()
    return cells.cast(pa.int64()) if fits else cells


class _Bins:
    """Every group's bins, from its first reading to its last, and the rows that fall in each."""

    def __init__(self, table: Table, timed: Mask, grid: Grid, rules: Resample) -> None:
        assert table.time
        rows, offsets = table.in_order(timed)
        self.rules, self.order = rules, rows
        self.size = table.size
        self.time = pick(table.time.utc, rows)
        bins, counts = grid.bins(Times(self.time, table.time.zone)), np.diff(offsets)
        first, sizes = np.zeros((2, len(counts)), int)
        first[counts > 0] = np.minimum.reduceat(bins, offsets[:-1][counts > 0])
        sizes[counts > 0] = np.maximum.reduceat(bins, offsets[:-1][counts > 0]) + 1
        sizes -= first
        if (total := sizes.sum(dtype=float)) > max(limits.UPSAMPLED_ROWS, table.size):
            span = table.time.stamps(np.array([self.time.min(), self.time.max()]))
            message = (
                f"From {span[0]} to {span[1]} this makes {total:,.0f} rows; the limit is "
                f"{limits.UPSAMPLED_ROWS:,}. Use wider bins, or correct a wrong time."
            )
            raise ConfigError(Problem(("resample", "every"), message))
        self.offsets = grouped.offsets_of(sizes)
        self.groups = grouped.numbers(self.offsets)
        shift = self.offsets[:-1] - first
        self.labels = grid.labels(np.arange(len(self.groups)) - shift[self.groups], table.time)
        # A clock set back across midnight must not send a reading to an earlier bin.
        self.slots = np.maximum.accumulate(bins + np.repeat(shift, counts))

    @property
    def rows(self) -> Ints:
        return np.arange(self.size) if self.order is None else self.order

    def column(self, column: Column, aggregate: Aggregate, circle: Circle | None) -> Column:
        values = pick(column.values, self.order)
        missing = np.isnan(values)
        held = np.flatnonzero(~missing) if missing.any() else None
        values, slots = pick(values, held), pick(self.slots, held)
        whole = column.whole and self.rules.fill != "interpolate"
        if self.rules.samples:
            return replace(self._on_grid(values, pick(self.time, held), slots, circle), whole=whole)
        edges = np.searchsorted(slots, np.arange(len(self.labels) + 1))
        if aggregate == "count":
            return Column(np.diff(edges).astype(float), whole=True)
        result = _aggregate(values, slots, edges, aggregate, circle)
        result[np.diff(edges) < self.rules.min_count] = np.nan
        whole &= aggregate not in ("mean", "median")
        if self.rules.fill is None:
            return Column(result, whole)
        full = np.flatnonzero(~np.isnan(result))
        return replace(self._on_grid(result[full], self.labels[full], full, circle), whole=whole)

    def texts(self, cells: pa.ChunkedArray, aggregate: Aggregate) -> pa.ChunkedArray:
        blank = pc.equal(cells.cast(pa.string()).fill_null(""), "").to_numpy()
        places = np.full(self.size, np.nan)
        places[self.rows[~blank]] = np.flatnonzero(~blank)
        picked = _cells(replace(self.column(Column(places), aggregate, None), whole=False))
        picked = pc.floor(picked).cast(pa.int64())
        return picked if aggregate == "count" else cells.take(picked)

    def _on_grid(self, values: Floats, time: Ints, slots: Ints, circle: Circle | None) -> Column:
        """The readings sampled at each bin's label. Each counts as a reading just once."""
        fill, result = self.rules.fill, np.full(len(self.labels), np.nan)
        if not len(values):
            return Column(result)
        bins = np.arange(len(self.labels))
        left, right = (
            np.searchsorted(slots, bins) + np.bincount(slots[early], minlength=len(bins))
            for early in (time <= self.labels[slots], time < self.labels[slots])
        )
        left -= 1
        edges = np.searchsorted(slots, self.offsets)
        has_left, has_right = left >= edges[self.groups], right < edges[self.groups + 1]
        used = right if fill == "bfill" else left
        known = {"ffill": has_left, "bfill": has_right}.get(str(fill), has_left & has_right)
        result[known] = values[used[known]]
        if fill == "interpolate":
            at = known & (left < right)
            result[at] = estimates.between(
                values, time, left[at], right[at], self.labels[at], circle
            )
        again = (used[1:] == used[:-1]) & known[1:] & known[:-1]
        filled = np.append(again, False) if fill == "bfill" else np.insert(again, 0, False)
        if gap := self.rules.max_gap:
            before = np.where(has_left, time.take(left, mode="clip"), self.labels)
            after = np.where(has_right, time.take(right, mode="clip"), self.labels)
            is_far = (after - before > gap // timedelta.resolution) & (
                filled | (fill == "interpolate")
            )
            result[is_far], filled = np.nan, filled & ~is_far
        return Column(result, filled=filled)

    def thin(self, times: Times) -> list[Remark]:
        """A part of a day makes a low daily sum that is no fault of the readings."""
        if self.rules.samples:
            return []
        counts = np.bincount(self.slots, minlength=len(self.labels))
        used = np.flatnonzero(counts)
        usual = estimates.medians(
            counts[used].astype(float), np.searchsorted(used, self.offsets), None
        )
        few = (counts > 0) & (counts < self.rules.min_count)
        kinds = {
            f"Thin bins left missing, with fewer than {self.rules.min_count} readings": few,
            "Thin bins, with at most three quarters of the usual readings": (
                (counts > 0) & ~few & (counts <= 0.75 * usual[self.groups])
            ),
        }
        return [
            Remark(subject, int(mask.sum()), times.stamps(times.utc[mask]).min())
            for subject, mask in kinds.items()
            if mask.any()
        ]


@np.errstate(over="ignore")
def _aggregate(
    values: Floats, slots: Ints, edges: Ints, aggregate: Aggregate, circle: Circle | None
) -> Floats:
    if aggregate == "median":
        return estimates.medians(values, edges, circle)
    if aggregate == "mean" and circle:
        return circle.wrap(circle.means(values, slots, len(edges) - 1))
    counts = np.diff(edges)
    full = counts > 0
    starts, result = edges[:-1][full], np.full(len(counts), np.nan)
    match aggregate:
        case "first":
            result[full] = values[starts]
        case "last":
            result[full] = values[edges[1:][full] - 1]
        case "min" | "max":
            result[full] = (np.minimum if aggregate == "min" else np.maximum).reduceat(
                values, starts
            )
        case _:
            result[full] = np.add.reduceat(values, starts) / (
                counts[full] if aggregate == "mean" else 1
            )
    return result
