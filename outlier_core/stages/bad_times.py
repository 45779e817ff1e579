"""Sets aside the times that lie far from all the others, before anything goes by them."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ..checks import Auto
from ..checks.times.bad_time import BadTime, Days, usual_days
from ..config.dataset import Dataset
from ..model.arrays import DAY, NO_TIME
from ..model.finding import Findings
from ..model.table import Table, Times
from ..stats.readings import Readings


def believable_days(tables: Iterable[Table], dataset: Dataset) -> Days | None:
    """From all parts of a dataset. None if every time is believable, or no check asks."""
    if not dataset.time or not any(isinstance(it, Auto | BadTime) for it in dataset.detectors):
        return None
    days, counts = [], []
    for table in tables:
        assert table.time
        own = table.time.utc // DAY
        opens = np.flatnonzero(np.append(True, own[1:] != own[:-1])[: len(own)])
        days.append(own[opens])
        counts.append(np.diff(opens, append=len(own)))
    everyone, count = np.concatenate(days), np.concatenate(counts)
    is_timed = everyone != NO_TIME // DAY
    first = everyone[is_timed].min(initial=0)
    rows = np.bincount(everyone[is_timed] - first, count[is_timed])
    return usual_days(first + np.flatnonzero(rows), rows[rows > 0].astype(np.int64))


def without_bad_times(table: Table, dataset: Dataset, usual: Days | None) -> tuple[Table, Findings]:
    if usual is None or table.time is None or dataset.time is None:
        return table, Findings.of()
    rows = np.flatnonzero(table.timed())
    utc, local = table.time.utc[rows], table.time.local[rows]
    verdict = BadTime().judge(
        Readings(utc * 1.0, np.array([0, len(rows)]), None, utc, local), usual
    )
    at = np.flatnonzero(verdict.flagged)
    told, named = verdict.explain(at), [it for it in dataset.detectors if isinstance(it, BadTime)]
    found = Findings.of(
        rows[at],
        column=dataset.time.columns[0],
        subject=dataset.time.columns[0],
        detector="bad_time" if named else "auto",
        text=table.time.stamps(utc[at]).astype(str).tolist(),
        cause="bad_time",
        reason=told.reasons,
        grade=named[0].grade if named else told.grades,
    )
    kept = table.time.utc.copy()
    kept[rows[at]] = NO_TIME
    return replace(table, time=Times(kept, table.time.zone)), found
