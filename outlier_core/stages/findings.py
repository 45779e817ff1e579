"""Says which row each finding is about, in terms that hold from run to run."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..config.dataset import Dataset
from ..io.snapshot import Snapshot
from ..model.arrays import NO_TIME, Ints, Texts
from ..model.finding import Findings, spell_ids, value_ids
from ..model.table import Table, join_cells
from .episodes import episodes


def identified(found: Findings, table: Table, snapshot: Snapshot, dataset: Dataset) -> Findings:
    """The findings by row, each with its key, time, group, id and episode."""
    found = replace(found.by_row(), zone=table.time.zone if table.time else None)
    if not len(found):
        return found
    rows = found.row
    for codes in table.codes:  # a cell with a mark may be flagged, but is not cleaned
        is_marked = (found.column == codes.column) & np.isin(rows, codes.rows)
        found = found.changed(is_marked & (found.grade == "fault"), grade="suspect")
    group, key = _groups(rows, table), row_keys(rows, table, snapshot, dataset)
    found = replace(
        found,
        key=key,
        id=value_ids(key, found.column),
        time=table.time.utc[rows] if table.time else found.time,
        group=found.group if group is None else _texts(group),
    )
    return replace(found, episode=episodes(found, table))


def row_keys(rows: Ints, table: Table, snapshot: Snapshot, dataset: Dataset) -> Texts:
    return _texts(_keys(rows, _groups(rows, table), table, snapshot, dataset))


def _groups(rows: Ints, table: Table) -> pa.Array | None:
    return table.groups.labels.take(table.groups.codes[rows]) if table.groups else None


def _texts(cells: pa.Array) -> Texts:
    return np.asarray(cells.to_numpy(zero_copy_only=False))


def cells_at(rows: Ints, columns: list[str], table: Table, snapshot: Snapshot) -> pa.Table:
    """The source's cells in these rows of the table, which may repeat."""
    once, repeats = np.unique(rows, return_inverse=True)
    return snapshot.take(table.numbered(once), columns).take(repeats)


def _keys(
    rows: Ints, group: pa.Array | None, table: Table, snapshot: Snapshot, dataset: Dataset
) -> pa.Array:
    """Names that a row keeps from run to run, wherever it moves in the file."""
    if dataset.key:
        return join_cells(cells_at(rows, dataset.key, table, snapshot))
    if table.time is None:
        return _content_keys(rows, table, snapshot)
    utc = table.time.utc[rows]
    time = pa.array(utc.view("datetime64[us]")).cast(pa.string())
    time = pc.replace_substring(time, ".000000", "")
    time = pc.binary_join_element_wise(time, "Z" if table.time.zone else "", "")
    keys = join_cells(pa.table({"group": group, "time": time})) if table.groups else time
    untimed = utc == NO_TIME
    if not untimed.any():
        return keys
    return pc.replace_with_mask(keys, untimed, _content_keys(rows[untimed], table, snapshot))


def _content_keys(rows: Ints, table: Table, snapshot: Snapshot) -> pa.Array:
    plain = [
        field.name
        for field in snapshot.schema
        if not (pa.types.is_nested(field.type) or "binary" in str(field.type))
    ]
    content = _texts(join_cells(cells_at(rows, plain, table, snapshot)))
    return pa.array(spell_ids(pd.util.hash_array(content), "#"), pa.string())
