"""Rows that repeat an earlier one's cells."""

import numpy as np
import pandas as pd
import pyarrow as pa

from ..config.dataset import Dataset
from ..io.cells import as_mask, flat
from ..io.groups import group_cells, number_rows
from ..io.hashes import Hashes
from ..io.snapshot import Snapshot
from ..model.arrays import Ints, Mask
from ..model.finding import Findings
from ..model.wording import listed


def duplicate_findings(snapshot: Snapshot, dataset: Dataset) -> Findings:
    """The first row with a key is no repeat."""
    if not dataset.key:
        return Findings.of()
    cells = pa.Table.from_batches(snapshot.batches(dataset.key), snapshot.fields(dataset.key))
    rows, firsts = repeats(cells)
    reasons = [
        f"Repeats the {listed(dataset.key)} of {place}." for place in snapshot.places(firsts)
    ]
    return Findings.of(rows, detector="key", cause="duplicate", reason=reasons)


def repeats(cells: pa.Table) -> tuple[Ints, Ints]:
    """The rows that repeat, each with the first of its like. As in SQL, a blank repeats nothing."""
    if not len(cells) or (cells.num_columns == 1 and _rises(flat(cells.column(0)))):
        return np.empty(0, np.int64), np.empty(0, np.int64)
    keys = group_cells(cells.combine_chunks().to_batches()[0])
    codes, firsts = number_rows(keys.columns)
    rows = np.flatnonzero(firsts[codes] != np.arange(len(codes)))
    for column in keys.columns:
        rows = rows[as_mask(column.take(rows).is_valid())]
    return rows, firsts[codes[rows]]


def is_repeat(hashes: Hashes) -> Mask:
    return np.asarray(pd.Index(hashes, copy=False).duplicated())


def _rises(cells: pa.Array) -> bool:
    if not pa.types.is_integer(cells.type) or cells.null_count:
        return False
    numbers = np.asarray(cells)
    return bool((numbers[1:] > numbers[:-1]).all())
