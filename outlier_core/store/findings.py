"""Reads a stored run's findings.csv back, in any of its formats."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from ..io.cells import TEXT_MARK
from ..io.files import explaining
from ..io.findings import PLAIN_NUMBER
from ..model.arrays import NO_TIME
from ..model.finding import FINDING_COLUMNS, NO_ROW
from ..model.terms import ACCEPTED


def read_findings(path: Path | None) -> pd.DataFrame:
    """The file's columns as text, but for `row` and `score`. No path gives no findings.

    It adds `number`, the value if it is one, and `clock`, the time's wall clock in microseconds.
    """
    table = pa.table(dict.fromkeys(FINDING_COLUMNS, pa.array([], pa.string())))
    if path:
        with explaining(f"Cannot read {path.name}", pa.ArrowException):
            table = csv.read_csv(
                path,
                parse_options=csv.ParseOptions(newlines_in_values=True),
                convert_options=csv.ConvertOptions(
                    column_types=table.schema,
                    include_columns=FINDING_COLUMNS,
                    include_missing_columns=True,
                ),
            )
    columns = {name: _unmarked(table[name]) for name in FINDING_COLUMNS}
    clock = pc.replace_substring_regex(table["time"], r"(Z|[-+]\d\d:\d\d)$", "")
    clock = pc.if_else(pc.match_substring_regex(clock, r"^\d{4}-"), clock, None)
    # Format 1 had no grades and no episodes.
    grade = pc.if_else(pc.equal(columns["action"], ACCEPTED), "event", "fault")
    value = pc.binary_join_element_wise(columns["row"], columns["key"], "")
    columns |= {
        "grade": pc.coalesce(columns["grade"], grade),
        "episode": pc.coalesce(columns["episode"], value),
        "row": _numbers(columns["row"]).fill_null(NO_ROW).cast(pa.int64()),
        "score": _numbers(columns["score"]).fill_null(np.nan),
        "number": _numbers(columns["value"]).fill_null(np.nan),
        "clock": clock.cast(pa.timestamp("us")).cast(pa.int64()).fill_null(NO_TIME),
    }
    return pa.table(columns).to_pandas()


def _unmarked(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Without the mark that keeps a spreadsheet from running a text."""
    if not pc.any(pc.starts_with(cells, TEXT_MARK)).as_py():
        return cells
    return pc.replace_substring_regex(cells, r"^'([ \n]*[=+\-@\t\r])", r"\1")


def _numbers(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(pc.match_substring_regex(cells, PLAIN_NUMBER), cells, None).cast(pa.float64())
