"""Builds the lines of the findings table, and says which row each is about."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..config.dataset import Dataset
from ..io.snapshot import Snapshot
from ..model.arrays import NO_TIME, Ints
from ..model.results import FINDING_COLUMNS, Trial
from ..model.table import Table, join_cells

_TEXTS = ("column", "subject", "detector", "cause", "reason", "text")
_NUMBERS = ("value", "score", "severity", "expected", "lower", "upper")
_DEFAULTS = {"order": -1} | dict.fromkeys(_TEXTS, "") | dict.fromkeys(_NUMBERS, np.nan)
_TYPES = {"order": pa.int64()} | dict.fromkeys(_TEXTS, pa.large_string())


def lines(rows: Ints, **cells: Any) -> pa.Table:
    """A line a row. Each cell is one value for all or one a row. `order` is the detector's."""
    columns = {"row": pa.array(rows, pa.int64())}
    for name, value in (_DEFAULTS | cells).items():
        kind = _TYPES.get(name, pa.float64())
        one = isinstance(value, str | int | float)
        columns[name] = (
            pa.repeat(pa.scalar(value, kind), len(rows)) if one else pa.array(value, kind)
        )
    return pa.table(columns)


def joined(parts: Iterable[pa.Table]) -> pa.Table:
    return pa.concat_tables(list(parts) or [lines(np.empty(0, int))])


def with_cells(found: pa.Table, **cells: Any) -> pa.Table:
    return pa.table({name: cells.get(name, found[name]) for name in found.column_names})


def flagged_lines(trial: Trial, order: int) -> pa.Table:
    verdict, names = trial.verdict, trial.readings.names
    at = np.flatnonzero(verdict.flagged)
    if not len(at):
        return joined([])
    score = verdict.score[at]
    severity = np.abs(score) / (verdict.cutoff or 1)
    causes, reasons = verdict.explain(at)
    numbers = {"value": trial.readings.values[at], **verdict.band(at)._asdict()}
    return joined(
        lines(
            trial.table_rows(at),
            order=order,
            column=name,
            subject=trial.subject,
            detector=trial.name,
            score=score,
            severity=np.inf if trial.detector.is_rule else severity,
            cause=causes,
            reason=reasons,
            **{key: values.reshape(len(at), -1)[:, place] for key, values in numbers.items()},
        )
        for place, name in enumerate(names)
    )


def described(found: pa.Table, table: Table, snapshot: Snapshot, dataset: Dataset) -> pd.DataFrame:
    """The lines by row and detector, each with its row's key, time and group."""
    found = found.sort_by([("row", "ascending"), ("order", "ascending")])
    rows = found["row"].to_numpy()
    blank = pa.repeat("", len(rows))
    utc = table.time.utc[rows] if table.time else np.full(len(rows), NO_TIME)
    group = table.groups.labels.take(table.groups.codes[rows]) if table.groups else blank
    added = {
        "key": _keys(rows, group, table, snapshot, dataset) if len(rows) else blank,
        "group": group,
        "action": pa.repeat("flag", len(rows)),
        "new_value": np.full(len(rows), np.nan),
        "rank": table.rank_of(rows),
        "new": np.zeros(len(rows), bool),
    }
    columns = {name: found[name] for name in found.column_names if name != "order"} | added
    frame = pa.table(columns).to_pandas()
    frame["time"] = table.time.stamps(utc) if table.time else utc.view("datetime64[us]")
    return frame[list(dict.fromkeys([*FINDING_COLUMNS, *frame.columns]))]


def cells_at(rows: Ints, columns: list[str], table: Table, snapshot: Snapshot) -> pa.Table:
    """The source's cells in these rows of the table, which may repeat."""
    once, repeats = np.unique(rows, return_inverse=True)
    return snapshot.take(table.numbered(once), columns).take(repeats)


def _keys(
    rows: Ints, group: pa.Array, table: Table, snapshot: Snapshot, dataset: Dataset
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
    content = join_cells(cells_at(rows, plain, table, snapshot)).to_numpy(zero_copy_only=False)
    digits = pd.util.hash_array(content).astype(">u8").tobytes().hex().encode()
    # The prefix stops a spreadsheet from reading the hash as a number.
    return pc.binary_join_element_wise("#", pa.array(np.frombuffer(digits, "S16"), pa.string()), "")
