"""The x-axis that figures share: the wall clock, or row numbers where a table has no time."""

from dataclasses import dataclass
from datetime import tzinfo

import numpy as np
import pandas as pd

from ...model.arrays import NO_TIME, Floats, Ints
from ...model.table import Times
from ...model.wording import moment
from ..charts import axes, inks
from ..charts.panel import Panel
from ..profile.table import Profile
from ..profile.trace import BUCKETS, Trace, usual_span

_DOTTED = 120


@dataclass(frozen=True)
class Timeline:
    timed: bool
    zone: tzinfo | None

    @classmethod
    def of(cls, profile: Profile) -> "Timeline":
        return cls(profile.timed, profile.zone)

    def positions(self, findings: pd.DataFrame) -> Ints:
        """As profiles count them."""
        if not self.timed:
            return np.asarray(findings["row"].to_numpy(np.int64, na_value=NO_TIME))
        return np.asarray(pd.DatetimeIndex(findings["time"]).as_unit("us").asi8)

    def x(self, positions: Ints) -> Floats:
        local = Times(positions, self.zone).local
        return np.where(positions == NO_TIME, np.nan, local)

    def spell(self, position: int) -> str:
        if not self.timed:
            return f"row {position:,}"
        if position == NO_TIME:
            return "no time"
        return moment(Times(np.empty(0, np.int64), self.zone).stamps(np.array([position]))[0])

    def axis(self, positions: Ints) -> axes.Axis:
        known = positions[positions != NO_TIME]
        ends = np.array(usual_span(known))
        if not self.timed:
            return axes.linear(ends[0], ends[1], "Row", whole=True, pad=0.02)
        days = dict.fromkeys(self.spell(end)[:10] for end in ends)
        label = f"Time{f' ({self.zone})' if self.zone else ''}, {' to '.join(days)}"
        if np.ptp(known) > np.ptp(ends):
            label += ", less stray times"
        first, last = sorted(Times(ends, self.zone).local.tolist())
        return axes.timeline(first, last, label)

    def draw(self, panel: Panel, trace: Trace, name: str, *, joined: bool = True) -> None:
        """As a line where there is a value a pixel, and as an envelope where there are more."""
        x = self.x(trace.x)
        inside = (x >= panel.x.low) & (x <= panel.x.high)
        panel.dots(x[~inside], trace.high[~inside], inks.DOT)
        x, low, high = x[inside], trace.low[inside], trace.high[inside]
        single = np.array_equal(low, high)
        if single and not (self.timed and joined):
            return panel.dots(x, low, inks.DOT, name)
        broken = np.insert([x, low, high], gaps(x, 4 / BUCKETS), np.nan, axis=1)
        if single:
            panel.line(broken[0], broken[1], inks.DATA, name)
        else:
            panel.band(broken[0], broken[1], broken[2], inks.ENVELOPE, name)
        marked = (high > panel.y.high) | (low < panel.y.low) | (single and len(x) <= _DOTTED)
        return panel.dots(x[marked], np.where(low < panel.y.low, low, high)[marked], inks.DOT)


def gaps(x: Floats, least_share: float) -> Ints:
    """Where a line should break rather than bridge a time without readings."""
    steps = np.diff(x)
    if not len(steps):
        return np.empty(0, np.int64)
    return np.flatnonzero(steps > max(4 * np.median(steps), least_share * (x[-1] - x[0]))) + 1
