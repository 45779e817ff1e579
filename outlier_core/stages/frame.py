"""A snapshot as a typed pandas frame."""

import json
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..config.dataset import EVERY_COLUMN, Dataset
from ..config.source import Time
from ..inference import measured_columns
from ..io.cells import as_text, is_text, matches, trimmed
from ..io.frames import CODES, UNREADABLE
from ..io.snapshot import Snapshot, TableSnapshot
from ..io.times import parse_times
from ..model.errors import OutlierError
from .load import load
from .retype import converted, converters, fit_floats

_DATE = r"^\s*(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ]\w{1,9}[-/. ]\d{2,4})\b"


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


def with_dates(snapshot: Snapshot, dataset: Dataset, names: list[str]) -> pa.Table:
    """The columns as `read` gives them, and any text that spells dates as times."""
    typed = [
        name
        for name in names
        if not (is_text(snapshot.schema.field(name).type) or dataset.missing_codes(name))
    ]
    whole = snapshot.to_table(names)
    columns = {name: _without_nans(whole[name]) for name in typed}
    if wanted := [name for name in names if name not in typed]:
        columns |= _parsed(TableSnapshot(whole.select(wanted), snapshot.dialect), dataset)
    return pa.table({name: columns[name] for name in names})


def _without_nans(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    is_nan = pa.types.is_floating(cells.type) and pc.any(pc.is_nan(cells)).as_py()
    return pc.if_else(pc.is_nan(cells), None, cells) if is_nan else cells


def _parsed(snapshot: Snapshot, dataset: Dataset) -> dict[str, pa.Array]:
    names = snapshot.schema.names
    has_time = dataset.time and len(dataset.time.columns) == 1 and dataset.time.columns[0] in names
    keys = {
        "columns": [name for name in dataset.numbers if name in names],
        "time": dataset.time if has_time else None,
        "missing": {name: codes for name in names if (codes := dataset.missing.get(name))}
        | {EVERY_COLUMN: dataset.missing.get(EVERY_COLUMN, [])},
        "group_by": [],
        "geo": [],
    }
    frame = to_frame(snapshot, dataset.model_copy(update=keys))
    frame.attrs = {}
    columns = {name: pa.array(frame[name], from_pandas=True) for name in names}
    for name, cells in columns.items():
        if not is_text(cells.type):
            continue
        columns[name] = cells = pc.if_else(pc.equal(trimmed(cells), ""), None, cells)
        some = as_text(cells.drop_null()[:2000])
        if len(some) and matches(some, _DATE).mean() > 0.5:
            spec = Time(columns=[name], timezone=dataset.time and dataset.time.timezone)
            with suppress(OutlierError):
                times, _ = parse_times(pa.table({name: cells}), spec, snapshot.dialect)
                columns[name] = pa.array(times.stamps(times.utc))
    return columns


def _to_pandas(cells: pa.ChunkedArray, exact: bool) -> pd.Series:
    """Among missing cells, pandas would turn long ids into floats."""
    if exact and pa.types.is_integer(cells.type) and cells.null_count:
        return cells.to_pandas(types_mapper=pd.ArrowDtype).convert_dtypes()
    return cells.to_pandas()
