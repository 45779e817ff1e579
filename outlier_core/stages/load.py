"""Parses the columns in use."""

import numpy as np
import pyarrow as pa

from ..arrays import Ints
from ..config.dataset import Dataset
from ..io.numbers import parse_numbers
from ..io.snapshot import Snapshot
from ..io.times import parse_times
from ..table import Column, Groups, Table, Unreadable


def load(snapshot: Snapshot, dataset: Dataset, groups: pa.Table | None = None) -> Table:
    cells = pa.Table.from_batches(snapshot.batches(), snapshot.schema)
    columns, unreadable, coded = {}, [], {}
    for name in [*(dataset.columns or []), *dataset.coordinates]:
        values, invalid = parse_numbers(cells[name], snapshot.dialect)
        if len(rows := np.flatnonzero(invalid)):
            texts = [str(cell) for cell in cells[name].take(rows).to_pylist()]
            unreadable.append(Unreadable(name, rows, texts, "is not a number"))
        if len(
            rows := np.flatnonzero(np.isin(values, list(map(float, dataset.missing_codes(name)))))
        ):
            coded[name], values[rows] = rows, np.nan
        columns[name] = Column(values, pa.types.is_integer(cells[name].type))
    time = found = None
    if dataset.time:
        time, _ = parse_times(cells.select(dataset.time.columns), dataset.time, snapshot.dialect)
    if dataset.group_by:
        grouped = cells.select(dataset.group_by).to_pandas().groupby(dataset.group_by, dropna=False)
        codes = grouped.ngroup().to_numpy(np.int32)
        found = Groups(
            codes, cells.select(dataset.group_by).take(np.unique(codes, return_index=True)[1])
        )
    return Table(len(cells), columns, time, found, unreadable, coded)


def survey(snapshot: Snapshot, dataset: Dataset) -> tuple[pa.Table, Ints]:
    groups = load(snapshot, dataset).groups
    assert groups
    return groups.keys, np.bincount(groups.codes)
