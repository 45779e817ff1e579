"""Finds what is no reading at all, in the raw rows: invalid cells and sentinels."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..checks import Auto
from ..checks.numbers.sentinels import find_sentinels
from ..config.dataset import Dataset
from ..io.snapshot import Snapshot
from ..model.finding import Findings
from ..model.table import Table, Unreadable
from .plan import subjects
from .readings import readings_of


def screen(table: Table, snapshot: Snapshot, dataset: Dataset) -> tuple[Table, Findings]:
    """The table without its sentinels, and a finding for each of those and each invalid cell."""
    found = [part for bad in table.unreadable for part in _invalid(bad, table, snapshot, dataset)]
    by_auto = {
        names[0]
        for detector in dataset.detectors
        if isinstance(detector, Auto)
        for names in subjects(detector, dataset)
    }
    blanked, timed = {}, bool(table.timed().all())
    for name in dataset.columns or []:
        if not (dataset.resample or name in by_auto):
            continue  # the classic methods keep their textbook results
        readings, rows = readings_of(table, (name,), dataset, timed=timed)
        verdict = find_sentinels(readings)
        at = np.flatnonzero(verdict.flagged)
        told = verdict.explain(at)
        # One that could be real stays in the table, for every detector to see.
        is_certain = np.array(told.grades, object) == "fault"
        if len(at := at[is_certain]):
            rows = at if rows is None else rows[at]
            blanked[name] = table.columns[name].values.copy()
            blanked[name][rows] = np.nan
            found.append(
                Findings.of(
                    rows,
                    column=name,
                    subject=name,
                    detector="auto" if name in by_auto else "sentinel",
                    value=readings.values[at],
                    score=verdict.score[at],
                    cause="sentinel",
                    reason=np.array(told.reasons, object)[is_certain],
                )
            )
    return table.with_values(blanked), Findings.joined(found)


def _invalid(
    bad: Unreadable, table: Table, snapshot: Snapshot, dataset: Dataset
) -> Iterator[Findings]:
    places = snapshot.places(table.numbered(bad.rows))
    reasons = np.array(
        [
            f"'{t[:200]}' {bad.problem} ({place})"
            for t, place in zip(bad.texts, places, strict=True)
        ],
        object,
    )
    pair = next((p.columns for p in dataset.geo if bad.column in p.columns), (bad.column,))
    common = {"subject": ", ".join(pair), "detector": "invalid", "cause": "invalid"}
    # An infinity or a latitude of 401 is still a number.
    value = pd.to_numeric(bad.texts, errors="coerce") if bad.column in table.columns else np.nan
    yield Findings.of(
        bad.rows,
        column=bad.column,
        value=value * 1.0,
        text=bad.texts,
        reason=reasons,
        **common,
    )
    for partner in set(pair) - {bad.column}:  # half a point is no point
        values = table.columns[partner].values[bad.rows]
        held = ~np.isnan(values)
        yield Findings.of(
            bad.rows[held],
            column=partner,
            value=values[held],
            reason=reasons[held],
            **common,
        )
