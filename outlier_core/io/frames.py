"""pandas frames as snapshots."""

import json
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from ..model.arrays import NO_TIME, Ints
from ..model.errors import ConfigError
from ..model.table import Codes, Unreadable
from .cells import flat
from .snapshot import Dialect, Marked, Snapshot

UNREADABLE = "outlier_core.unreadable"
"""The key in `frame.attrs` for what `read` could not parse, so that `detect` still reports it.

It holds one JSON text, because pandas copies `attrs` deeply on every operation.
"""
CODES = "outlier_core.codes"
"""The same for the codes that `read` turned into numbers or missing values."""


class FrameSnapshot(Snapshot):
    """Converts a column only when it is read. Python objects are read as their text."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame, self.dialect = frame, Dialect("parquet", ".parquet")
        self.columns: dict[str, pd.Series | pd.Index] = {str(n): c for n, c in frame.items()}
        if len(self.columns) < frame.shape[1]:
            names = frame.columns.astype(str)
            raise ConfigError(f"The frame has two columns named '{names[names.duplicated()][0]}'.")
        self.index_names = []
        for level, name in enumerate(frame.index.names):
            if name is not None or isinstance(frame.index, pd.DatetimeIndex):
                label = (
                    str(name)
                    if name is not None
                    else "level_0"
                    if "index" in self.columns
                    else "index"
                )
                self.index_names.append(label)
                self.columns.setdefault(label, frame.index.get_level_values(level))
        self.schema = pa.schema((n, _to_arrow(c.array[:0]).type) for n, c in self.columns.items())

    def batches(self, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
        yield self.head(len(self.frame), columns)

    def head(self, count: int, columns: Sequence[str] | None = None) -> pa.RecordBatch:
        return self._rows(slice(count), columns)

    def take(self, rows: Ints, columns: Sequence[str] | None = None) -> pa.Table:
        return pa.table(self._rows(rows, columns))

    def marked_batches(self, columns: Sequence[str]) -> Iterator[Marked]:
        yield self.head(len(self.frame), columns), list(self._still_unreadable(columns))

    def codes(self, columns: Sequence[str]) -> list[Codes]:
        """Rows are found again by their labels, and count only while their cells are as read."""
        found = []
        for column, rule, labels, read_as, is_most in json.loads(self.frame.attrs.get(CODES, "[]")):
            if column in columns:
                is_as_read = np.asarray(self.columns[column].isin(read_as.values()))
                rows = np.flatnonzero(self.frame.index.isin(labels) & is_as_read)
                found += [Codes(column, rule, rows, read_as, is_most)] if len(rows) else []
        return found

    def _rows(self, rows: slice | Ints, columns: Sequence[str] | None) -> pa.RecordBatch:
        schema = self.fields(columns)
        if not len(schema):
            return pa.record_batch({"": pa.nulls(len(self.frame.index[rows]))}).select([])
        cells = [_to_arrow(self.columns[name].array[rows]) for name in schema.names]
        return pa.RecordBatch.from_arrays(cells, schema=schema)

    def _still_unreadable(self, columns: Sequence[str]) -> Iterator[Unreadable]:
        """Rows are found again by their labels, and count only while their cells are missing."""
        for column, labels, texts, problem in json.loads(self.frame.attrs.get(UNREADABLE, "[]")):
            text_of = dict(zip(labels, texts, strict=True))
            rows = np.flatnonzero(self.frame.index.isin(labels))
            floats = [
                name for name in columns if pa.types.is_floating(self.schema.field(name).type)
            ]
            if not column or column in columns:
                for name in [column] if column else floats:
                    rows = rows[pd.isna(self.columns[name].array[rows])]
                yield Unreadable(
                    column, rows, [text_of[at] for at in self.frame.index[rows]], problem
                )


def _to_arrow(cells: pd.api.extensions.ExtensionArray) -> pa.Array:
    if isinstance(cells, pd.Categorical):
        return _to_arrow(cells.categories.array).take(pa.array(cells.codes, mask=cells.codes < 0))
    if isinstance(cells, pd.arrays.PeriodArray):
        return pa.array(cells.to_timestamp())
    if isinstance(cells, pd.arrays.DatetimeArray) and cells.asi8.min(initial=0) != NO_TIME:
        return pa.array(cells.asi8).view(pa.array(cells[:0]).type)  # Arrow's own NaT search is slow
    knows_arrow = hasattr(cells, "__arrow_array__") or cells.dtype.kind in "Mm"
    if knows_arrow and not isinstance(cells, pd.arrays.IntervalArray):
        return flat(pa.array(cells))
    if cells.dtype.kind in "fiub":
        return pa.array(np.asarray(cells))
    return pa.array(list(map(str, cells)), pa.string(), mask=np.asarray(pd.isna(cells)))
