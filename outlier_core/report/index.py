"""The output folder's index: every dataset's state and trend."""

from dataclasses import dataclass

from ..model.summary import Summary
from .rendering import render

_URGENCY = {"error": 0, "failed": 0, "passed": 1}
_RUNS_LISTED = 3000
"""Over all datasets, so that the page stays small however many there are."""


@dataclass(frozen=True)
class Trend:
    """One figure over a dataset's runs, oldest first, as percentages of a small chart."""

    points: list[tuple[float, float, str]]
    """Across, down and the run's status."""
    low: float
    high: float


@dataclass(frozen=True)
class Entry:
    folder: str
    runs: list[Summary]
    total: int
    outlier_share: Trend
    rows: Trend


def render_index(histories: dict[str, list[Summary]], totals: dict[str, int]) -> str:
    """`histories` has each dataset folder's newest runs, newest first."""
    each = max(5, _RUNS_LISTED // max(1, len(histories)))
    entries = [
        _entry(folder, runs[:each], totals.get(folder, len(runs)))
        for folder, runs in histories.items()
        if runs
    ]
    entries.sort(key=lambda entry: (_URGENCY[entry.runs[0].status], entry.folder.casefold()))
    failing = sum(entry.runs[0].status != "passed" for entry in entries)
    return render("index.html", entries=entries, failing=failing)


def _entry(folder: str, runs: list[Summary], total: int) -> Entry:
    measured = [run for run in reversed(runs) if run.status != "error"]
    shares = [run.outlier_rows / max(1, run.rows_checked) for run in measured]
    rows = [float(run.rows_read) for run in measured]
    return Entry(folder, runs, total, _trend(shares, measured), _trend(rows, measured))


def _trend(values: list[float], runs: list[Summary]) -> Trend:
    """From zero, so that a small change looks small."""
    high = max(values, default=0)
    points: list[tuple[float, float, str]] = [
        (
            round(100 - 100 * (len(values) - 1 - at) / max(1, len(values) - 1), 1),
            round(100 - 85 * value / (high or 1), 1),
            run.status,
        )
        for at, (value, run) in enumerate(zip(values, runs, strict=True))
    ]
    return Trend(points, min(values, default=0), high)
