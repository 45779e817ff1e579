"""A growing table's periods: a bar for each, and a line for those that did not simply pass."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from typing import ClassVar

from ...model.summary import Period, Summary

_MOST_BARS, _MOST_LINES = 120, 30


@dataclass(frozen=True)
class PeriodStrip:
    words: ClassVar = {
        "failed": "failed",
        "warned": "unusual",
        "accepted": "accepted",
        "filling": "still filling",
        "passed": "passed",
    }
    signs: ClassVar = {"failed": "✕", "warned": "!", "accepted": "○", "filling": "…", "passed": "✓"}

    shown: list[Period]
    total: int
    most_rows: int
    counts: dict[str, int]
    notable: list[Period]
    """Failed ones first, then the newest."""
    unlisted: int
    ends: dict[datetime, datetime]
    """By their starts."""

    def span_of(self, period: Period) -> str:
        """As an ISO 8601 interval."""
        return f"{period.start.isoformat()}/{self.ends[period.start].isoformat()}"


def period_strip(summary: Summary, accepted: Collection[datetime] = ()) -> PeriodStrip | None:
    """`accepted` are the starts of periods that have been accepted since the run."""
    by_start = {period.start: period for period in [*summary.earlier_periods, *summary.periods]}
    periods = [
        period.model_copy(update={"status": "accepted"})
        if start in accepted and period.status in ("failed", "warned")
        else period
        for start, period in sorted(by_start.items())
    ]
    if not periods:
        return None
    order, counts = list(PeriodStrip.words), Counter[str](period.status for period in periods)
    notable = [period for period in reversed(periods) if period.status in order[:3]]
    notable.sort(key=lambda period: order.index(period.status))
    shown, starts = periods[-_MOST_BARS:], sorted(by_start)
    length = min((later - start for start, later in pairwise(starts)), default=timedelta(0))
    return PeriodStrip(
        shown,
        len(periods),
        max(1, *(period.rows for period in shown)),
        {status: counts[status] for status in order if counts[status]},
        notable[:_MOST_LINES],
        len(notable[_MOST_LINES:]),
        {start: start + length for start in starts},
    )
