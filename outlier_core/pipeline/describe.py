"""Puts a run's results into the numbers and sentences that are stored."""

import platform
from collections import Counter
from functools import cache
from importlib.metadata import version
from typing import Any, get_args

import numpy as np
import pyarrow as pa

from ..io.cells import is_number, is_text
from ..io.numbers import parse_numbers
from ..io.snapshot import Snapshot
from ..model.arrays import Ints, Mask, distinct
from ..model.finding import Findings, codes_of, firsts, indices
from ..model.secrets import redact
from ..model.summary import Shape, Summary
from ..model.terms import ACCEPTED, EXCLUDED, Grade
from ..stages.measures import ROWS
from .examine import Examined
from .stage import Run

_WORST = 5


def begun(run: Run) -> Summary:
    """What is known of a run before it has done anything."""
    source = run.dataset.source
    assert source
    return Summary(
        dataset=run.name,
        run_id=run.id,
        status="error",
        exit_code=3,
        dry_run=run.dry_run,
        started=run.started,
        source=redact(source.path or source.database or ""),
        config=run.config.written(run.name),
        versions=versions(),
    )


def counts(examined: Examined, findings: Findings, recent: Mask) -> dict[str, Any]:
    """The summary's fields that follow from the findings."""
    patch, outliers = examined.patch, findings.is_outlier
    # Raw values that resampling kept out have no row, and their key stands in for it.
    rows = findings.row.copy()
    rows[~findings.in_table] = -1 - codes_of(findings.key[~findings.in_table])

    def count(which: Mask | Ints) -> int:
        return len(distinct(rows[which]))

    coded = sum(map(len, examined.coded_missing.values()))
    recent = recent & outliers
    new = recent & findings.is_new
    ranked = np.lexsort((findings.grade != "fault", ~outliers))
    grades = Counter(
        findings.grade[ranked[firsts(rows[ranked], findings.subject[ranked])]].tolist()
    )
    return {
        "rows_read": examined.rows_read,
        "rows_checked": examined.whole.rows,
        "outlier_rows": len(patch.flagged),
        "accepted_rows": count(findings.action == ACCEPTED),
        "dropped_rows": len(patch.dropped),
        "changed_values": sum(len(edit.rows) for edit in patch.edits.values()) - coded,
        "estimated_values": examined.estimates,
        "excluded_values": int(np.count_nonzero(findings.action == EXCLUDED)),
        "untested_values": examined.whole.untested,
        "recent_outliers": count(recent),
        "new_outliers": count(new),
        "causes": {
            cause: count(at[outliers[at]])
            for cause, at in sorted(indices(findings.cause).items())
            if outliers[at].any()
        },
        "grades": {grade: grades[grade] for grade in get_args(Grade)},
        "worst": _worst(findings, new if new.any() else recent),
        "untested": examined.untested,
        "models": examined.models,
    }


def shape_of(examined: Examined) -> Shape:
    """A growing table's measures are kept by period instead."""
    measures = {ROWS: 0.0}
    if not examined.survey.periods and len(lines := examined.measures):
        measures = lines.iloc[0].to_dict()
    return Shape(
        types=_kinds(examined.opened.snapshot),
        measured=examined.opened.plan.source.columns or [],
        measures=[(*key, value) for key, value in measures.items() if np.isfinite(value)],
    )


@cache
def versions() -> dict[str, str]:
    packages = ("outlier-core", "pandas", "numpy", "pyarrow", "pandera")
    return {"python": platform.python_version()} | {name: version(name) for name in packages}


def _worst(findings: Findings, which: Mask) -> list[str]:
    """One sentence an episode, faults first."""
    at = np.flatnonzero(which)
    at = at[np.lexsort((-findings.severity[at], findings.grade[at] != "fault"))]
    leading = findings[at[firsts(findings.episode[at])[:_WORST]]]
    return [
        f"{subject or 'row'} at {key}: {reason}{' (suspect)' * (grade == 'suspect')}"
        for subject, key, reason, grade in zip(
            leading.subject, leading.key, leading.reason, leading.grade, strict=True
        )
    ]


def _kinds(snapshot: Snapshot) -> dict[str, str]:
    """Each column's type, as broadly as users think of it. Text is told by its first cells."""
    head = snapshot.head(2000, [field.name for field in snapshot.schema if is_text(field.type)])
    kinds = {}
    for name, kind in zip(snapshot.schema.names, snapshot.schema.types, strict=True):
        if is_text(kind):
            values, invalid = parse_numbers(head[name], snapshot.dialect.of(name))
            numbers, texts = np.count_nonzero(~np.isnan(values)), np.count_nonzero(invalid)
            kinds[name] = "text" if texts > numbers else "number" if numbers else "empty"
        elif is_number(kind):
            kinds[name] = "number"
        elif pa.types.is_temporal(kind):
            kinds[name] = "time"
        else:
            kinds[name] = "empty" if pa.types.is_null(kind) else str(kind)
    return kinds
