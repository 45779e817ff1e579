"""An x-axis of wall-clock time or of row numbers, and traces along it."""

from datetime import UTC

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num

from ...model.arrays import DAY, NO_TIME, SECOND, Floats, Ints
from ...model.table import Times
from ..profile.trace import BUCKETS, Trace, usual_span
from ..timeline import Timeline
from . import style
from .axes import number_axis, set_label
from .figure import ReportFigure
from .marks import clipped, envelope, scatter

_MOST_DOTTED = 120
_CALENDAR = np.array(["0100", "9900"], "datetime64[us]").astype(np.int64)
"""Python's dates end soon after these, and ticks need some room."""
_FORMATS = ["%Y", "%b", "%b %d", "%H:%M", "%H:%M", "%H:%M:%S"]
_ZERO_FORMATS = ["", "%Y", "%b %d", "%b %d", "%H:%M", "%H:%M:%S"]


class _DateLocator(AutoDateLocator):
    def __call__(self) -> list[float]:
        """Leaves out a month's last tick if it would run into the next month's first."""
        ticks = np.asarray(super().__call__())  # type: ignore[no-untyped-call]
        steps = np.diff(ticks, append=np.inf)
        return list(ticks[steps > 0.7 * np.median(steps[:-1])] if len(ticks) > 2 else ticks)


class TimeAxis:
    """Sets up a panel's x-axis to hold these positions, but for strays."""

    def __init__(
        self,
        figure: ReportFigure,
        ax: Axes,
        timeline: Timeline,
        positions: Ints,
        *,
        keep_strays: bool = False,
    ) -> None:
        self.ax, self.timeline = ax, timeline
        known = positions[positions != NO_TIME]
        ends = np.array((known.min(), known.max()) if keep_strays else usual_span(known))
        first, last = sorted(Times(ends, timeline.zone).local.tolist())
        zone = f" ({timeline.zone})" if timeline.zone else ""
        note = "Stray times lie beyond the ends of the axis."
        if timeline.timed and np.ptp(known) > np.ptp(ends) and note not in figure.notes:
            figure.notes.append(note)
        self._origin, self._unit, self._offset = 0, 1, 0.0
        if not timeline.timed:
            number_axis(ax.xaxis, (first, last), "Row", pad=0.02, integer=True)
        elif 0 < last - first < 10 * SECOND or not _CALENDAR[0] < first <= last < _CALENDAR[1]:
            self._origin, self._unit = first, SECOND
            label = f"Seconds after {timeline.label(ends[0])}{zone}"
            number_axis(ax.xaxis, (0, (last - first) / SECOND), label, pad=0.02)
        else:
            self._unit, self._offset = DAY, date2num(np.datetime64(0, "us"))  # type: ignore[no-untyped-call]
            pad = (last - first) // 50 or 60 * SECOND
            ax.set_xlim(*(np.array([first - pad, last + pad]) / DAY + self._offset))
            locator = _DateLocator(UTC)  # type: ignore[no-untyped-call]
            ax.xaxis.set_major_locator(locator)
            ax.xaxis.set_major_formatter(
                ConciseDateFormatter(locator, UTC, _FORMATS, None, _ZERO_FORMATS, False)  # type: ignore[no-untyped-call]
            )
            days = dict.fromkeys(timeline.label(end)[:10] for end in ends)
            set_label(ax.xaxis, f"{' to '.join(days)}{zone}")

    def x(self, positions: Ints) -> Floats:
        local = Times(positions, self.timeline.zone).local - self._origin
        return np.where(positions == NO_TIME, np.nan, local / self._unit + self._offset)

    def plot(self, trace: Trace, label: str, *, joined: bool = True) -> None:
        """As a line where there is a value a pixel, and as an envelope where there are more."""
        ax, x = self.ax, self.x(trace.x)
        (left, right), (bottom, top) = ax.get_xlim(), ax.get_ylim()
        inside = (x >= left) & (x <= right)
        scatter(ax, x[~inside], trace.high[~inside], style.DOT)
        x, low, high = x[inside], trace.low[inside], trace.high[inside]
        single = np.array_equal(low, high)
        if single and not (self.timeline.timed and joined):
            return scatter(ax, x, low, style.DOT, label)
        broken = np.insert([x, low, high], gaps(x, 4 / BUCKETS), np.nan, axis=1)
        if single:
            ax.plot(broken[0], clipped(ax, broken[1]), label=label, **style.LINE)
        else:
            envelope(ax, broken[0], broken[1], broken[2], style.MID_BLUE, label)
        marked = (high > top) | (low < bottom) | (single and len(x) <= _MOST_DOTTED)
        return scatter(ax, x[marked], np.where(low < bottom, low, high)[marked], style.DOT)


def gaps(x: Floats, least_share: float) -> Ints:
    """Where a line should break rather than bridge a time without readings."""
    steps = np.diff(x)
    if not len(steps):
        return np.empty(0, np.int64)
    return np.flatnonzero(steps > max(4 * np.median(steps), least_share * (x[-1] - x[0]))) + 1
