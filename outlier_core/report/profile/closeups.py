"""The readings around a detector's strongest flags, with what it expected of them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...model.arrays import Floats, Ints, distinct
from ...model.table import Table
from ...stages.trial import Trial
from ...stats.readings import Band
from .trace import positions

_CANDIDATES = 600
_PER_CAUSE = 10
_CONTEXT = 36
_MOST_ROWS = 300


@dataclass(frozen=True)
class CloseUp:
    cause: str
    strength: float
    peak: int
    """The source row of the strongest flag."""
    rows: Ints
    """Source rows of one group, in time order."""
    x: Ints
    values: Floats
    band: Band


def close_ups(trial: Trial, table: Table) -> list[CloseUp]:
    """More than a page shows, as some flags are later outvoted or accepted."""
    readings, verdict = trial.readings, trial.verdict
    first, last, peaks = _strongest_runs(trial, table)
    if not len(peaks):
        return []
    by_row = np.argsort(peaks)
    causes = np.empty(len(peaks), object)
    causes[by_row] = list(verdict.explain(peaks[by_row]).causes)
    chosen = _limited_per_cause(causes)
    windows = [_window(trial, first[run], last[run], peaks[run]) for run in chosen]
    needed = distinct(*windows)
    band = verdict.band(needed)
    return [
        CloseUp(
            str(causes[run]),
            float(strength(verdict.score[peaks[[run]]])[0]),
            int(table.numbered(trial.table_rows(peaks[[run]]))[0]),
            table.numbered(trial.table_rows(window)),
            positions(table, trial.table_rows(window)),
            readings.values[window],
            Band(*(part[np.searchsorted(needed, window)] for part in band)),
        )
        for run, window in zip(chosen, windows, strict=True)
    ]


def strongest(close_ups: Iterable[CloseUp]) -> list[CloseUp]:
    ranked = sorted(close_ups, key=lambda close_up: -close_up.strength)
    return [ranked[at] for at in _limited_per_cause(close_up.cause for close_up in ranked)]


def strength(score: Floats) -> Floats:
    """A flag without a score broke a rule, and so comes first."""
    return np.where(np.isnan(score), np.inf, np.abs(score))


def _limited_per_cause(causes: Iterable[str]) -> list[int]:
    seen: Counter[str] = Counter()
    chosen = []
    for at, cause in enumerate(causes):
        seen[cause] += 1
        if seen[cause] <= _PER_CAUSE:
            chosen.append(at)
    return chosen


def _strongest_runs(trial: Trial, table: Table) -> tuple[Ints, Ints, Ints]:
    """The first, last and strongest reading of each run of flags, strongest run first."""
    flags = np.flatnonzero(trial.verdict.flagged)
    if not len(flags):
        return flags, flags, flags
    opens = (np.diff(flags, prepend=-2) > 1) | np.isin(flags, trial.readings.offsets)
    opens |= table.time is None  # rows without a time form no runs
    starts, run = np.flatnonzero(opens), opens.cumsum() - 1
    size = strength(trial.verdict.score[flags])
    peak = np.maximum.reduceat(size, starts)
    at_peak = np.flatnonzero(size == peak[run])
    peaks = flags[at_peak[np.diff(run[at_peak], prepend=-1) > 0]]
    best = np.argsort(-peak, kind="stable")[:_CANDIDATES]
    return flags[starts[best]], flags[np.append(starts[1:], len(flags))[best] - 1], peaks[best]


def _window(trial: Trial, first: int, last: int, peak: int) -> Ints:
    group = int(trial.readings.group_of(np.array([peak]))[0])
    context = max(_CONTEXT, (last - first) // 2)
    start = max(first - context, trial.readings.offsets[group])
    stop = min(last + context + 1, trial.readings.offsets[group + 1])
    if stop - start <= _MOST_ROWS:
        return np.arange(start, stop)
    # A long window keeps the lowest and highest reading of each part, and of the run itself.
    values = trial.readings.values.reshape(len(trial.readings), -1)[:, 0]
    edges = distinct(np.linspace(start, stop, _MOST_ROWS // 2).astype(np.int64), [first, last + 1])
    extremes = [
        a + pick(values[a:b]) for a, b in pairwise(edges) for pick in (np.argmin, np.argmax)
    ]
    return distinct(np.array(extremes), [first, peak, last])
