"""Applies a patch: to batches on their way out, and to the parsed columns."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from ..io.cells import flat
from ..io.numbers import write_numbers
from ..io.snapshot import Snapshot
from ..model.arrays import Floats, Ints, Mask, mask_of
from ..model.finding import Findings
from ..model.patch import Patch
from ..model.table import Table
from ..model.value_flags import Flag, ValueFlags, flag_name


class PatchedSnapshot(Snapshot):
    """The cleaned table, with its flag column. `start` is the source's first row in the patch."""

    def __init__(
        self,
        source: Snapshot,
        patch: Patch,
        flag_column: str,
        start: int = 0,
        flags: ValueFlags | None = None,
    ) -> None:
        self.source, self.patch, self.flag_column, self.start = source, patch, flag_column, start
        blanked = {name for name, edit in patch.edits.items() if pd.isna(edit.values).any()}
        fields = [f.with_nullable(True) if f.name in blanked else f for f in source.schema]
        self.flags = flags
        self.flagged = {flag_name(name): name for name in flags.others.edits} if flags else {}
        kind = pa.int8() if flags and flags.style == "qartod" else pa.string()
        fields += [
            pa.field(it, kind, metadata={"flag_of": name}) for it, name in self.flagged.items()
        ]
        fields.append(pa.field(flag_column, pa.bool_()))
        self.schema = pa.schema(fields, source.schema.metadata)
        self.dialect = source.dialect

    def batches(self, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
        return (cleaned for _, _, cleaned in self.beside_source(columns))

    def beside_source(
        self, columns: Sequence[str] | None = None
    ) -> Iterator[tuple[Ints, pa.RecordBatch, pa.RecordBatch]]:
        """For each batch's kept rows: their numbers, and their cells before and after."""
        schema, start = self.fields(columns), self.start
        names = None if columns is None else [n for n in columns if n in self.source.schema.names]
        batches = self.source.batches(names)
        batch = next(batches, None)
        batch = self.source.head(0, names) if batch is None else batch  # one batch at the least
        while batch is not None:
            cells = [self._cells(field.name, batch, start) for field in schema]
            cleaned, size = pa.RecordBatch.from_arrays(cells, schema=schema), len(batch)
            kept = ~mask_of(self.patch.dropped, size, start)
            if not kept.all():
                batch, cleaned = batch.filter(kept), cleaned.filter(kept)
            yield start + np.flatnonzero(kept), batch, cleaned
            start, batch = start + size, next(batches, None)

    def _cells(self, name: str, batch: pa.RecordBatch, start: int) -> pa.Array:
        if name == self.flag_column:
            return pa.array(mask_of(self.patch.flagged, len(batch), start))
        if self.flags and name in self.flagged:
            return flag_cells(self.flags, self.flagged[name], start, len(batch))
        cells = batch[name]
        if edit := self.patch.edits.get(name):
            first, stop = np.searchsorted(edit.rows, [start, start + len(batch)])
            if len(values := edit.values[first:stop]):
                new = (
                    pa.array(values, pa.string(), from_pandas=True).cast(flat(cells[:0]).type)
                    if values.dtype == object
                    else write_numbers(values, cells.type, self.dialect.of(name))
                )
                return _replaced(cells, mask_of(edit.rows, len(batch), start), new)
        return cells


def flag_cells(flags: ValueFlags, column: str, start: int, size: int) -> pa.Array:
    rows, values = flags.others.edits[column]
    first, stop = np.searchsorted(rows, [start, start + size])
    numbers = np.full(size, Flag.good, np.int8)
    numbers[rows[first:stop] - start] = values[first:stop]
    if flags.style == "qartod":
        return pa.array(numbers)
    words = {flag.value: flag.name for flag in Flag}
    return pa.array([words.get(it) for it in range(max(Flag) + 1)]).take(numbers)


def cleaned_values(table: Table, patch: Patch, name: str) -> Floats:
    """A copy of a parsed column after cleaning, with NaN in the rows that are dropped."""
    values = table.columns[name].values.copy()
    if edit := patch.edits.get(name):
        values[edit.rows] = edit.values
    values[patch.dropped] = np.nan
    return values


def patched_table(table: Table, findings: Findings, patch: Patch) -> Table:
    """The parsed columns after cleaning, without the faults that were only flagged."""
    faults = findings[(findings.action == "flag") & (findings.grade == "fault")]
    values = {name: cleaned_values(table, patch, name) for name in table.columns}
    for name, own in values.items():
        own[faults.row[faults.column == name]] = np.nan
    return table.with_values(values)


def _replaced(cells: pa.Array, mask: Mask, new: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(cells.type):
        return _replaced(flat(cells), mask, flat(new)).dictionary_encode().cast(cells.type)
    places = np.arange(len(cells))
    places[mask] = len(cells) + np.arange(len(new))
    return pa.concat_arrays([cells, new]).take(places)
