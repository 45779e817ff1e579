"""The schema that every run derives from its input: cleaning changed only what it reported."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pandera.pandas as pandera
import pyarrow as pa
import pyarrow.compute as pc

from ..model.arrays import Ints
from ..model.summary import Check
from ..stages.patch import Patched, mask_of
from .lazily import EXAMPLES, failure_cases, outcome


@dataclass
class Ledger:
    """What went out, tallied batch by batch, so that no table need be held whole."""

    layouts: set[tuple[tuple[str, str], ...]] = field(default_factory=set)
    written: int = 0
    unexplained: Counter[str] = field(default_factory=Counter)
    """For each column, the cells that changed with no finding or `missing` code to say so."""

    def enter(self, step: Patched, explained: dict[str, Ints]) -> None:
        self.layouts.add(_layout(step.cleaned.schema))
        self.written += len(step.cleaned)
        source = step.source if step.kept.all() else step.source.filter(step.kept)
        for name in set(source.schema.names) & set(step.cleaned.schema.names):
            before, after = source[name], step.cleaned[name]
            if not _same_memory(before, after) and not before.equals(after):
                rows = explained.get(name, np.empty(0, int))
                free = mask_of(rows, step.start, len(step.source))[step.kept]
                self.unexplained[name] += int((_differ(before, after) & ~free).sum())

    def __add__(self, other: "Ledger") -> "Ledger":
        return Ledger(
            self.layouts | other.layouts,
            self.written + other.written,
            self.unexplained + other.unexplained,
        )


def audit(ledger: Ledger, source: pa.Schema, rows: int, flag_column: str) -> list[Check]:
    """Validates the ledger, a line for each column, against the source and its rows not dropped."""
    names, types = zip(*_layout(source), (flag_column, "bool"), strict=True)
    expected = dict(enumerate(zip(names, types, strict=True)))
    layout = {line for layout in ledger.layouts for line in enumerate(layout)}
    lines = pd.DataFrame(
        [
            (name, (at, (name, kind)), ledger.written, ledger.unexplained[name])
            for at, (name, kind) in sorted(layout)
        ],
        columns=["name", "layout", "rows", "unexplained"],
    ).set_index("name")
    same_layout = [
        pandera.Check(lambda line: expected.get(line[0]) == line[1], element_wise=True),
        pandera.Check(lambda lines: len(lines) == len(expected)),
    ]
    requirements = {
        "layout": (
            "same columns and types",
            "The output has the source's columns and types.",
            same_layout,
        ),
        "rows": (
            "every row accounted for",
            "Each row is written or rejected.",
            [pandera.Check.eq(rows)],
        ),
        "unexplained": (
            "unflagged values unchanged",
            "Only reported values differ from the source.",
            [pandera.Check.eq(0)],
        ),
    }
    schema = pandera.DataFrameSchema(
        {key: pandera.Column(checks=checks) for key, (_, _, checks) in requirements.items()}
    )
    failures = failure_cases(schema, lines)
    results = []
    for key, (name, requirement, _) in requirements.items():
        columns = failures["index"][failures["column"] == key].dropna()
        count = int((failures["column"] == key).sum())
        results.append(
            outcome(name, requirement, count, (f"column {c}" for c in columns[:EXAMPLES]))
        )
    return results


def _layout(schema: pa.Schema) -> tuple[tuple[str, str], ...]:
    return tuple((column.name, str(column.type)) for column in schema)


def _same_memory(before: pa.Array, after: pa.Array) -> bool:
    def place(cells: pa.Array) -> object:
        return cells.offset, len(cells), [part and part.address for part in cells.buffers()]

    return place(before) == place(after)


def _differ(before: pa.Array, after: pa.Array) -> np.ndarray:
    if before.type != after.type or len(before) != len(after):
        return np.ones(len(before), bool)
    if pa.types.is_nested(before.type):  # only a NaN inside makes equal cells look unequal
        return np.array(
            [repr(a.as_py()) != repr(b.as_py()) for a, b in zip(before, after, strict=True)]
        )
    blank = pc.and_(before.is_null(nan_is_null=True), after.is_null(nan_is_null=True))
    same = pc.or_(pc.equal(before, after).fill_null(False), blank)
    return ~np.asarray(same)
