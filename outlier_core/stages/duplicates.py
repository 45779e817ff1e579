"""Rows that repeat an earlier one's cells."""

import numpy as np
import pandas as pd
import pyarrow as pa

from ..config.dataset import Dataset
from ..io.cells import as_mask, flat
from ..io.groups import group_cells, number_rows
from ..io.hashes import Hashes, row_hashes
from ..io.snapshot import Dialect, Snapshot, TableSnapshot
from ..model.arrays import Ints, Mask, mask_of
from ..model.finding import Findings
from ..model.wording import listed

_MANY = 200_000


def duplicate_findings(snapshot: Snapshot, dataset: Dataset) -> Findings:
    """The first row with a key is no repeat."""
    if not dataset.key:
        return Findings.of()
    cells = snapshot.to_table(dataset.key)
    rows, firsts = repeats(cells)
    reasons = [
        f"Repeats the {listed(dataset.key)} of {place}." for place in snapshot.places(firsts)
    ]
    return Findings.of(rows, detector="key", cause="duplicate", reason=reasons)


def repeats(cells: pa.Table) -> tuple[Ints, Ints]:
    """The rows that repeat, each with the first of its like. As in SQL, a blank repeats nothing."""
    if not len(cells) or any(_rises(flat(column)) for column in cells.columns):
        return np.empty(0, np.int64), np.empty(0, np.int64)
    keys, rows = group_cells(cells.combine_chunks().to_batches()[0]), np.arange(len(cells))
    if len(cells) > _MANY:  # only rows whose hashes repeat need to be compared
        [hashes] = row_hashes(TableSnapshot(keys, Dialect("parquet", "")), keys.column_names)
        rows = _alike(hashes)
        keys = keys.take(rows)
    codes, firsts = number_rows(keys.columns)
    is_repeat = firsts[codes] != np.arange(len(codes))
    for column in keys.columns:
        is_repeat &= as_mask(column.is_valid())
    return rows[is_repeat], rows[firsts[codes[is_repeat]]]


def _alike(hashes: Hashes) -> Ints:
    ordered = np.sort(hashes)
    shared = ordered[1:][ordered[1:] == ordered[:-1]]
    return (
        np.flatnonzero(pd.Index(hashes, copy=False).isin(shared))
        if len(shared)
        else np.empty(0, np.int64)
    )


def are_repeats(hashes: Hashes) -> Mask:
    rows = _alike(hashes)
    return mask_of(rows[pd.Index(hashes[rows]).duplicated()], len(hashes))


def _rises(cells: pa.Array) -> bool:
    if not pa.types.is_integer(cells.type) or cells.null_count:
        return False
    numbers = np.asarray(cells)
    return bool((numbers[1:] > numbers[:-1]).all())
