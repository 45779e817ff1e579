"""Parses the columns in use, batch by batch."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..config.dataset import Dataset
from ..inference import coded_columns
from ..io.cells import as_text
from ..io.codes import holds_code
from ..io.groups import GroupReader, number_rows
from ..io.growing import Growing
from ..io.numbers import are_whole, parse_numbers
from ..io.snapshot import Snapshot
from ..io.times import TimeReader, time_text
from ..model.arrays import NO_TIME, Ints, Mask
from ..model.table import Column, Table, Unreadable
from .codes import NO_NUMBER, with_codes, with_codes_of

_LONGITUDES = (-180, 360, "is no longitude: those run from −180 to 360")
_LATITUDES = (-90, 90, "is no latitude: those run from −90 to 90")


def load(snapshot: Snapshot, dataset: Dataset, groups: pa.Table | None = None) -> Table:
    """The table, or its partition that holds these `groups`."""
    loader = _Loader(snapshot, dataset, groups)
    for batch, faults in snapshot.marked_batches(loader.names):
        loader.add(batch, faults)
    table = loader.table()
    if groups is None:
        table = with_codes(table, snapshot.dialect)
        return replace(table, codes=[*table.codes, *snapshot.codes(dataset.numbers)])
    names = [bad.column for bad in table.unreadable if bad.problem == NO_NUMBER]
    if not names:
        return table
    # Only a whole column tells its codes from its faults.
    update = {"columns": names, "geo": [], "time": None}
    return with_codes_of(load(snapshot, dataset.model_copy(update=update)), table)


def group_sizes(snapshot: Snapshot, dataset: Dataset) -> tuple[pa.Table, Ints]:
    """The sorted keys of the groups, and how many rows each has."""
    reader = GroupReader(snapshot.fields(dataset.group_by))
    sizes = Growing(np.int64)
    for batch in snapshot.batches(dataset.group_by):
        codes, firsts = number_rows(batch.columns)
        reader.add(batch.take(firsts))
        sizes.add(np.bincount(codes))
    groups = reader.take()
    return groups.keys, np.bincount(groups.codes, sizes.array(), len(groups.keys)).astype(np.int64)


class _Loader:
    def __init__(self, snapshot: Snapshot, dataset: Dataset, among: pa.Table | None) -> None:
        self.snapshot, self.dataset, self.among = snapshot, dataset, among
        self.size = self.rows_seen = 0
        numbers = dataset.numbers
        self.values = {name: Growing(np.float64) for name in numbers}
        self.whole = dict.fromkeys(numbers, True)
        self.ranges = {pair.lon: _LONGITUDES for pair in dataset.geo}
        self.ranges |= {pair.lat: _LATITUDES for pair in dataset.geo}
        self.codes = coded_columns(snapshot, dataset)
        self.coded = {name: Growing(np.int64) for name in self.codes}
        self.time_names = dataset.time.columns if dataset.time else []
        self.times = dataset.time and TimeReader(dataset.time, snapshot.dialect)
        self.timeless = Growing(np.int64)
        """Rows whose time is blank, or is part of another fault."""
        self.groups = GroupReader(snapshot.fields(dataset.group_by)) if dataset.group_by else None
        self.source_rows = Growing(np.int64)
        self.faults: dict[tuple[str, str], list[Unreadable]] = defaultdict(list)
        self.names = list(
            dict.fromkeys([*numbers, *self.codes, *self.time_names, *dataset.group_by])
        )

    def add(self, batch: pa.RecordBatch, faults: list[Unreadable]) -> None:
        keep = None
        if self.groups:
            keep = self.groups.add(batch.select(self.dataset.group_by), self.among)
        filled = self.times.add(self._time_cells(batch), keep) if self.times else None
        if keep is not None:
            self.source_rows.add(self.rows_seen + np.flatnonzero(keep))
            self.rows_seen += len(keep)
            batch, faults = batch.filter(keep), [_kept(fault, keep) for fault in faults]
        ragged = np.zeros(len(batch), bool)
        for fault in faults:
            self._note(fault)
            ragged[fault.rows] |= fault.column == ""
        if filled is not None:
            self.timeless.add(self.size + np.flatnonzero(~filled | ragged))
        for name in self.values | self.codes:
            self._add_column(name, batch[name], ragged)
        self.size += len(batch)

    def table(self) -> Table:
        if self.times:
            self.times.check_mostly_read()
        groups = self.groups.take() if self.groups else None
        time = self.times.take(groups.codes if groups else None) if self.times else None
        source_rows = None if self.among is None else self.source_rows.array()
        unreadable = [
            Unreadable(
                column,
                np.concatenate([p.rows for p in parts]),
                [t for p in parts for t in p.texts],
                problem,
            )
            for (column, problem), parts in self.faults.items()
        ]
        untimed = np.flatnonzero(time.utc == NO_TIME) if time else np.empty(0, int)
        if len(rows := np.setdiff1d(untimed, self.timeless.array(), assume_unique=True)):
            cells = self.snapshot.take(
                rows if source_rows is None else source_rows[rows], self.time_names
            )
            texts = time_text(cells).to_pylist()
            unreadable.append(Unreadable(self.time_names[0], rows, texts, "is not a time"))
        columns = {
            name: Column(values.array(), self.whole[name]) for name, values in self.values.items()
        }
        coded = {name: rows.array() for name, rows in self.coded.items() if rows.size}
        return Table(self.size, columns, time, groups, unreadable, coded, source_rows)

    def _time_cells(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        columns = batch.select(self.time_names).columns
        for at, name in enumerate(self.time_names):
            if name in self.codes:
                values, _ = parse_numbers(columns[at], self.snapshot.dialect)
                columns[at] = pc.if_else(
                    holds_code(columns[at], self.codes[name], values), None, columns[at]
                )
        return pa.record_batch(columns, self.time_names)

    def _add_column(self, name: str, cells: pa.Array, ragged: Mask) -> None:
        values, invalid = parse_numbers(cells, self.snapshot.dialect.of(name))
        void = ragged
        if name in self.codes:
            coded = holds_code(cells, self.codes[name], values) & ~ragged
            self.coded[name].add(self.size + np.flatnonzero(coded))
            void = void | coded
        if name not in self.values:
            return
        self._note_cells(name, cells, invalid & ~void, NO_NUMBER)
        if name in self.ranges:
            low, high, problem = self.ranges[name]
            impossible = ((values < low) | (values > high)) & ~void
            self._note_cells(name, cells, impossible, problem)
            void = void | impossible
        values = np.where(void, np.nan, values) if void.any() else values
        self.values[name].add(values)
        self.whole[name] = self.whole[name] and are_whole(
            cells, values, self.snapshot.dialect.of(name)
        )

    def _note_cells(self, name: str, cells: pa.Array, wrong: Mask, problem: str) -> None:
        if len(rows := np.flatnonzero(wrong)):
            spellings = as_text(cells.take(rows)).dictionary_encode()  # equal texts share memory
            texts = np.array(spellings.dictionary.to_pylist(), object)[spellings.indices]
            self._note(Unreadable(name, rows, texts.tolist(), problem))

    def _note(self, fault: Unreadable) -> None:
        if len(fault.rows):
            self.faults[fault.column, fault.problem].append(
                replace(fault, rows=fault.rows + self.size)
            )


def _kept(fault: Unreadable, keep: Mask) -> Unreadable:
    kept = fault.only(keep[fault.rows])
    return replace(kept, rows=keep.cumsum()[kept.rows] - 1)
