"""A snapshot as a typed pandas frame."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa

from ..config.dataset import Dataset
from ..inference import measured_columns
from ..io.cells import is_text
from ..io.frames import CODES, UNREADABLE
from ..io.snapshot import Snapshot
from .load import load
from .retype import converted, converters, fit_floats


def to_frame(snapshot: Snapshot, dataset: Dataset, *, lossless: bool = False) -> pd.DataFrame:
    """Numbers as numbers, the time as times, and codes as they are read.

    Invalid cells become missing too, unless it is `lossless`: then they stay as their text.
    """
    names = snapshot.schema.names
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
    for bad in table.unreadable if lossless else ():
        if bad.column in names and (is_text(snapshot.schema.field(bad.column).type)):
            frame[bad.column] = frame[bad.column].astype(object)
            frame.loc[bad.rows, bad.column] = bad.texts
    if table.unreadable and not lossless:
        faults = [(f.column, f.rows.tolist(), f.texts, f.problem) for f in table.unreadable]
        frame.attrs[UNREADABLE] = json.dumps(faults)
    if table.codes:
        codes = [(c.column, c.rule, c.rows.tolist(), c.read_as, c.is_most) for c in table.codes]
        frame.attrs[CODES] = json.dumps(codes)
    return frame


def _to_pandas(cells: pa.ChunkedArray, exact: bool) -> pd.Series:
    """Among missing cells, pandas would turn long ids into floats."""
    if exact and pa.types.is_integer(cells.type) and cells.null_count:
        return cells.to_pandas(types_mapper=pd.ArrowDtype).convert_dtypes()
    return cells.to_pandas()
