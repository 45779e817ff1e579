"""Puts a run's results into the numbers and sentences that are stored."""

import platform
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..io.cells import is_number, is_text
from ..io.numbers import parse_numbers
from ..io.snapshot import Snapshot
from ..model.summary import ColumnShape, Shape
from ..report.profile.distribution import Distribution
from .examine import Examined

_WORST = 5
_DECILES_TO_DEVIATION = 2.563


def counts(examined: Examined) -> dict[str, Any]:
    """The summary's fields that follow from the findings."""
    findings, patch = examined.findings, examined.patch
    action = findings["action"]
    real = findings[action != "accepted"]
    # Raw values that resampling kept out have no row, and their key stands in for it.
    rows = real["row"].fillna(pd.Series(-1 - pd.factorize(real["key"])[0], real.index))
    recent = real[real["recent"]]
    coded = sum(len(cells) for cells in examined.coded_missing.values())
    return {
        "rows_read": examined.rows_read,
        "rows_checked": examined.whole.rows,
        "outlier_rows": len(patch.flagged),
        "accepted_rows": findings["row"][action == "accepted"].nunique(),
        "dropped_rows": len(patch.dropped),
        "changed_values": sum(len(edit.rows) for edit in patch.edits.values()) - coded,
        "excluded_values": int((action == "excluded").sum()),
        "untested_values": examined.whole.untested,
        "recent_outliers": rows[real["recent"]].nunique(),
        "new_outliers": rows[real["new"] & real["recent"]].nunique(),
        "causes": rows.groupby(real["cause"]).nunique().to_dict(),
        "worst": _worst(recent[recent["new"]] if recent["new"].any() else recent),
        "untested": examined.untested,
        "models": examined.models,
    }


def shape_of(examined: Examined, snapshot: Snapshot) -> Shape:
    def column(name: str, values: Distribution | None) -> ColumnShape:
        median = spread = None
        if values and values.count:
            median = values.quantile(0.5)
            spread = (values.quantile(0.9) - values.quantile(0.1)) / _DECILES_TO_DEVIATION
        return ColumnShape(missing_share=recent.missing_share(name), median=median, spread=spread)

    recent = examined.recent
    return Shape(
        rows=recent.rows,
        types=_kinds(snapshot),
        columns={name: column(name, examined.distributions.get(name)) for name in recent.readings},
        groups=recent.groups,
    )


@cache
def versions() -> dict[str, str]:
    packages = ("outlier-core", "pandas", "numpy", "pyarrow", "pandera")
    return {"python": platform.python_version()} | {name: version(name) for name in packages}


def _worst(findings: pd.DataFrame) -> list[str]:
    leading = findings.loc[findings["severity"].nlargest(20 * _WORST).index]
    return [
        f"{line.subject or 'row'} at {line.key}: {line.reason}"
        for line in leading.drop_duplicates(["key", "subject"])[:_WORST].itertuples()
    ]


def _kinds(snapshot: Snapshot) -> dict[str, str]:
    """Each column's type, as broadly as users think of it. Text is told by its first cells."""
    head = snapshot.head(2000, [field.name for field in snapshot.schema if is_text(field.type)])
    kinds = {}
    for name, kind in zip(snapshot.schema.names, snapshot.schema.types, strict=True):
        if is_text(kind):
            values, invalid = parse_numbers(head[name], snapshot.dialect)
            numbers, texts = np.count_nonzero(~np.isnan(values)), np.count_nonzero(invalid)
            kinds[name] = "text" if texts > numbers else "number" if numbers else "empty"
        elif is_number(kind):
            kinds[name] = "number"
        elif pa.types.is_temporal(kind):
            kinds[name] = "time"
        else:
            kinds[name] = "empty" if pa.types.is_null(kind) else str(kind)
    return kinds
