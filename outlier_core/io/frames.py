"""pandas frames as snapshots, and back."""

import json
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from ..config.dataset import Dataset
from ..inference import measured_columns
from ..model.arrays import NO_TIME, Ints
from ..model.errors import ConfigError
from ..model.table import Unreadable
from ..stages.load import load
from ..stages.retype import converted, converters, fit_floats
from .cells import flat, is_text
from .snapshot import Dialect, Marked, Snapshot

UNREADABLE = "outlier_core.unreadable"
"""The key in `frame.attrs` for what `read` could not parse, so that `detect` still reports it.

It holds one JSON text, because pandas copies `attrs` deeply on every operation.
"""


class FrameSnapshot(Snapshot):
    """Converts a column only when it is read. Python objects are read as their text."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame, self.dialect = frame, Dialect("parquet", ".parquet")
        self.columns: dict[str, pd.Series | pd.Index] = {str(n): c for n, c in frame.items()}
        if len(self.columns) < frame.shape[1]:
            names = frame.columns.astype(str)
            raise ConfigError(f"The frame has two columns named '{names[names.duplicated()][0]}'.")
        for level, name in enumerate(frame.index.names):
            if name is not None or isinstance(frame.index, pd.DatetimeIndex):
                label = "index" if name is None else str(name)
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


def snapshot_of(frame: pd.DataFrame) -> Snapshot:
    return FrameSnapshot(frame)


def to_frame(
    snapshot: Snapshot, dataset: Dataset, columns: Sequence[str] | None = None
) -> pd.DataFrame:
    """Numbers as numbers, the time as times, and `missing` codes as missing."""
    names = snapshot.schema.names if columns is None else list(columns)
    checked = measured_columns(snapshot, dataset) if dataset.columns is None else dataset.columns
    has_time = dataset.time and set(dataset.time.columns) <= set(names)
    # Impossible coordinates are still numbers, so points are read as plain columns.
    numbers = [name for name in [*checked, *dataset.coordinates] if name in names]
    update = {"columns": numbers, "geo": [], "time": dataset.time if has_time else None}
    dataset = dataset.model_copy(update=update)
    table = load(snapshot, dataset)

    parsed = {}
    for name, column in table.columns.items():
        if is_text(snapshot.schema.field(name).type) and fit_floats(column.values):
            is_integer = column.whole and not np.isnan(column.values).any()
            parsed[name] = column.values.astype(np.int64) if is_integer else column.values
    times = dataset.time.columns if dataset.time else []
    if table.time:
        parsed[times[0]] = table.time.stamps(table.time.utc).array
    others = [name for name in names if name not in parsed]
    convert = converters(snapshot, dataset, [name for name in others if name not in times])
    parts = [converted(batch, convert) for batch in snapshot.batches(others)] if others else []
    cells = pa.Table.from_batches(parts) if parts else snapshot.fields(others).empty_table()
    parsed |= {name: _to_pandas(cells[name], exact=name not in numbers) for name in others}

    frame = pd.DataFrame({name: parsed[name] for name in names}, pd.RangeIndex(table.size))
    for name in table.coded_missing.keys() & set(names):
        frame[name] = frame[name].mask(frame.index.isin(table.coded_missing[name]))
    if table.unreadable:
        faults = [(f.column, f.rows.tolist(), f.texts, f.problem) for f in table.unreadable]
        frame.attrs[UNREADABLE] = json.dumps(faults)
    return frame


def _to_pandas(cells: pa.ChunkedArray, exact: bool) -> pd.Series:
    """Among missing cells, pandas would turn long ids into floats."""
    if exact and pa.types.is_integer(cells.type) and cells.null_count:
        return cells.to_pandas(types_mapper=pd.ArrowDtype).convert_dtypes()
    return cells.to_pandas()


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
