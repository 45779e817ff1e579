"""Applies a patch: to batches on their way out, and to the parsed columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from ..io.cells import flat
from ..io.numbers import write_numbers
from ..io.snapshot import Dialect, Snapshot
from ..model.arrays import Ints, Mask
from ..model.results import Patch
from ..model.table import Table


@dataclass(frozen=True)
class Patched:
    """One batch, before and after."""

    start: int
    source: pa.RecordBatch
    cleaned: pa.RecordBatch
    kept: Mask

    @property
    def rows(self) -> Ints:
        """The source's number for each cleaned row."""
        return self.start + np.flatnonzero(self.kept)


def patched(
    snapshot: Snapshot,
    patch: Patch,
    flag_column: str,
    columns: Sequence[str] | None = None,
    start: int = 0,
) -> Iterator[Patched]:
    """Each batch of the snapshot, whose first row is `start`. There is always at least one."""
    batch = None
    for batch in snapshot.batches(columns):
        yield apply_patch(batch, start, patch, flag_column, snapshot.dialect)
        start += len(batch)
    if batch is None:
        yield apply_patch(snapshot.head(0, columns), start, patch, flag_column, snapshot.dialect)


def apply_patch(
    batch: pa.RecordBatch, start: int, patch: Patch, flag_column: str, dialect: Dialect
) -> Patched:
    cleaned = batch
    for name in patch.edits.keys() & set(batch.schema.names):
        edit = patch.edits[name]
        first, stop = np.searchsorted(edit.rows, [start, start + len(batch)])
        if first < stop:
            new = write_numbers(edit.values[first:stop], batch[name].type, dialect)
            cells = _replaced(batch[name], mask_of(edit.rows, start, len(batch)), new)
            at = batch.schema.get_field_index(name)
            cleaned = cleaned.set_column(at, batch.schema.field(at), cells)
    flags = pa.array(mask_of(patch.flagged, start, len(batch)))
    cleaned = cleaned.append_column(flag_column, flags)
    kept = ~mask_of(patch.dropped, start, len(batch))
    return Patched(start, batch, cleaned if kept.all() else cleaned.filter(kept), kept)


def patched_table(table: Table, findings: pd.DataFrame, patch: Patch) -> Table:
    """The parsed columns after cleaning, without the values that are still flagged."""
    still_flagged = findings[findings["action"] == "flag"]
    values = {}
    for name, column in table.columns.items():
        values[name] = column.values.copy()
        if edit := patch.edits.get(name):
            values[name][edit.rows] = edit.values
        values[name][still_flagged["row"][still_flagged["column"] == name]] = np.nan
    return table.with_values(values)


def mask_of(rows: Ints, start: int, size: int) -> Mask:
    """Which of `size` rows from `start` are among `rows`, which rise."""
    first, stop = np.searchsorted(rows, [start, start + size])
    mask = np.zeros(size, bool)
    mask[rows[first:stop] - start] = True
    return mask


def _replaced(cells: pa.Array, mask: Mask, new: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(cells.type):
        return _replaced(flat(cells), mask, flat(new)).dictionary_encode().cast(cells.type)
    places = np.arange(len(cells))
    places[mask] = len(cells) + np.arange(len(new))
    return pa.concat_arrays([cells, new]).take(places)
