"""The output folder's index: every dataset's state and trend, by need of attention."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from ..store.acceptance import accepted_starts
from ..store.owners import retired
from ..store.runs import RunStore
from .links import LastGood, last_good
from .overdue import overdue_from
from .rendering import render
from .standing import Standing

_BY_URGENCY = ("error", "failed", "overdue", "warned", "accepted", "passed")
_RUNS_OF_EACH, _RUNS_OF_ALL = 60, 2000
"""So that the page stays small however many datasets there are."""


@dataclass(frozen=True)
class Trend:
    """One figure over a dataset's runs, oldest first, as percentages of a small chart."""

    points: list[tuple[float, float, str]]
    """Across, down and the run's state."""
    low: float
    high: float


@dataclass(frozen=True)
class Entry:
    folder: str
    runs: list[Standing]
    """Newest first."""
    total: int
    overdue_from: datetime
    state: str
    last_good: LastGood | None
    outlier_share: Trend
    rows: Trend


def render_index(output: Path, *, is_served: bool = False) -> str:
    """`is_served` adds links to the review app."""
    stores = [RunStore(runs.parent) for runs in output.glob("*/runs")]
    each, now = min(_RUNS_OF_EACH, max(5, _RUNS_OF_ALL // (len(stores) or 1))), datetime.now(UTC)
    entries = list(filter(None, (_entry(store, each, now) for store in stores)))
    entries.sort(key=lambda entry: (_BY_URGENCY.index(entry.state), entry.folder.casefold()))
    gone = retired(output)
    return render(
        "index.html",
        entries=[entry for entry in entries if entry.folder not in gone],
        retired=[entry for entry in entries if entry.folder in gone],
        now=now,
        is_served=is_served,
    )


def _entry(store: RunStore, most: int, now: datetime) -> Entry | None:
    run_ids = store.run_ids()
    if not (runs := list(store.summaries(run_ids[:most]))):
        return None
    accepted, overdue = accepted_starts(store), overdue_from(runs)
    standings = [Standing.of(run, store, accepted) for run in runs]
    states = [standings[0].state, *["overdue"] * (overdue < now)]
    measured = [it for it in reversed(standings) if it.run.status != "error"]
    shares = [it.run.outlier_rows / max(1, it.run.rows_checked) for it in measured]
    return Entry(
        store.folder.name,
        standings,
        len(run_ids),
        overdue,
        min(states, key=_BY_URGENCY.index),
        None if runs[0].status == "passed" else last_good(store),
        _trend(shares, measured),
        _trend([float(it.run.rows_read) for it in measured], measured),
    )


def _trend(values: list[float], runs: list[Standing]) -> Trend:
    """From zero, so that a small change looks small."""
    high = max(values, default=0)
    points: list[tuple[float, float, str]] = [
        (
            round(100 - 100 * (len(values) - 1 - at) / max(1, len(values) - 1), 1),
            round(100 - 85 * value / (high or 1), 1),
            run.state,
        )
        for at, (value, run) in enumerate(zip(values, runs, strict=True))
    ]
    return Trend(points, min(values, default=0), high)
