"""The schema that every run derives from its source: cleaning changed only what it reported."""

from collections.abc import Collection, Mapping
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..io.cells import as_mask, bare, flat
from ..model.arrays import Ints, Mask, mask_of
from .engine import Validation, failure_cases, pandera

_UNCHANGED = "unflagged values unchanged"


def validate_batch(
    output: pa.RecordBatch,
    layout: pa.Schema,
    rows: Ints,
    source: pa.RecordBatch,
    may_change: Mapping[str, Ints],
    retyped: Collection[str] = (),
) -> list[Validation]:
    """Validates a typed batch as it is written, against the same `rows` of the source."""
    columns = {}
    for field in layout:
        checks = []
        if field.name in output.schema.names and field.name in source.schema.names:
            before, after = source[field.name], output[field.name]
            if _memory(before) != _memory(after) and not before.equals(after):
                free = _among(rows, may_change.get(field.name, rows[:0]))
                checks = [
                    pandera.Check(
                        partial(_is_kept, before, free, field.name in retyped),
                        name=_UNCHANGED,
                        ignore_na=False,
                    )
                ]
        columns[field.name] = pandera.Column(
            pd.ArrowDtype(field.type), checks, nullable=field.nullable
        )
    frame = pd.DataFrame(
        {name: pd.arrays.ArrowExtensionArray(output[name]) for name in output.schema.names},
        copy=False,
    )
    failures = failure_cases(pandera.DataFrameSchema(columns, strict=True, ordered=True), frame)

    cases = list(zip(failures["column"], failures["check"], failures["failure_case"], strict=True))
    changed = dict.fromkeys(column for column, check, _ in cases if check == _UNCHANGED)
    return [
        Validation(
            "same columns and types",
            "The output has the source's columns and types.",
            others=[
                f"{column}: {check}, {case}" for column, check, case in cases if check != _UNCHANGED
            ],
        ),
        Validation(
            _UNCHANGED,
            "Only reported values differ from the source.",
            others=[f"column {name}" for name in changed],
        ),
    ]


def validate_count(written: int, expected: int) -> Validation:
    others = [] if written == expected else [f"{written:,} rows in place of {expected:,}"]
    return Validation("every row accounted for", "Each row is written or rejected.", others=others)


def _among(rows: Ints, others: Ints) -> Mask:
    """Both rise."""
    if not len(rows):
        return np.zeros(0, bool)
    return np.asarray(mask_of(others, rows[-1] - rows[0] + 1, rows[0])[rows - rows[0]])


def _memory(cells: pa.Array) -> object:
    """Equal for a column that passed through untouched, which thus needs no comparing."""
    return cells.offset, len(cells), [part and part.address for part in cells.buffers()]


def _is_kept(before: pa.Array, free: Mask, was_retyped: bool, written: pd.Series) -> pd.Series:
    before, after = flat(before), flat(pa.array(written))
    blank = as_mask(after.is_null(nan_is_null=True))
    if was_retyped:  # its spelling is gone, but it must still be there
        same = ~blank
        same[blank] = as_mask(bare(before.filter(blank)).is_null())
    elif before.type != after.type:
        same = np.zeros(len(after), bool)
    elif pa.types.is_nested(before.type):  # only a NaN inside makes equal cells look unequal
        same = np.array(
            [repr(a.as_py()) == repr(b.as_py()) for a, b in zip(before, after, strict=True)], bool
        )
    else:
        same = as_mask(pc.equal(before, after)) | (
            blank & as_mask(before.is_null(nan_is_null=True))
        )
    return pd.Series(free | same, written.index)
