"""A column over time, with its outliers marked, and what cleaning made of them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...arrays import NO_TIME
from ...profile.columns import ColumnProfile, Series
from ...profile.distribution import Distribution
from ..charts import axes, inks
from ..charts.panel import Figure, Panel
from ..wording import group_name, shorten
from .timeline import Timeline

_DATED = 4
_UNCHANGED = ["flag", "accepted"]


def over_time(
    column: ColumnProfile, findings: pd.DataFrame, timeline: Timeline, grouped: bool
) -> Iterator[Figure]:
    panels = [
        _before(column, series, own, timeline, f"Group {name}" if name else "")
        for name, series, own in _groups(column, findings, timeline, grouped)
    ]
    if panels:
        title = f"{shorten(column.name)} {'over time' if timeline.timed else 'row by row'}"
        caption = "The groups with the most outliers." if grouped else ""
        yield Figure("series", column.name, title, panels, caption, wide=True)


def cleaning(
    column: ColumnProfile, findings: pd.DataFrame, timeline: Timeline, grouped: bool
) -> Iterator[Figure]:
    panels = []
    for name, series, own in _groups(column, findings, timeline, grouped):
        lead = f"Group {name}, before" if name else "Before"
        before = _before(column, series, own, timeline, lead)
        after = Panel(before.x, before.y, f"Group {name}, after" if name else "After")
        timeline.draw(after, series.after, "Values")
        _mark_flags(after, own.loc[own["action"].isin(_UNCHANGED)], timeline)
        new = own.loc[~own["action"].isin([*_UNCHANGED, "drop"])]
        after.dots(
            timeline.x(timeline.positions(new)),
            new["new_value"],
            inks.repaired(len(new)),
            "New value",
        )
        panels += [before, after]
    if panels:
        title = f"{shorten(column.name)} before and after cleaning"
        caption = "The groups with the most outliers." if grouped else ""
        yield Figure("cleaning", column.name, title, panels, caption, wide=True)


def _groups(
    column: ColumnProfile, findings: pd.DataFrame, timeline: Timeline, grouped: bool
) -> Iterator[tuple[str, Series, pd.DataFrame]]:
    """Each group that is drawn, with one finding for each of its flagged values."""
    for series in column.detail.series if column.detail else []:
        if len(series.before.x):
            own = findings.loc[
                (findings["group"] == series.group.label)
                & (timeline.positions(findings) != NO_TIME),
                ["row", "time", "value", "new_value", "severity", "action", "cause"],
            ]
            name = group_name(series.group.label) if grouped else ""
            yield name, series, own.drop_duplicates("row")


def _before(
    column: ColumnProfile, series: Series, findings: pd.DataFrame, timeline: Timeline, title: str
) -> Panel:
    trace, at = series.before, timeline.positions(findings)
    values = findings["value"].to_numpy()
    readings = ~findings["cause"].isin(["sentinel", "invalid"]).to_numpy()
    # The flags that stretch the scale are the outermost few, however many there are.
    ends = np.sort(values[readings])[[0, -1]] if readings.any() else np.empty(0)
    shown = np.concatenate([trace.low, trace.high])
    low, high = Distribution.of(np.concatenate([shown, ends])).bulk()
    low, high = _with_near(low, high, values[readings])
    arrows = ((values < low) | (values > high)).any()
    y = axes.linear(low, high, column.name, pad=0.16 if arrows else 0.06)
    panel = Panel(timeline.axis(np.concatenate([trace.x, at])), y, title)
    timeline.draw(panel, trace, "Values")
    _mark_flags(panel, findings, timeline)
    everything = np.concatenate([shown, values[~np.isnan(values)]])
    panel.note_off_scale(y, everything.min(), everything.max())
    distance = np.abs(values[readings] - np.median(shown))
    for line in np.flatnonzero(readings)[np.argsort(-distance, kind="stable")[:_DATED]]:
        panel.label(timeline.x(at[[line]])[0], values[line], timeline.spell(at[line]))
    return panel


def _with_near(low: float, high: float, flagged: np.ndarray) -> tuple[float, float]:
    """The range, widened to the flags that lie within its own width of it."""
    near = flagged[(flagged >= low - (high - low)) & (flagged <= high + (high - low))]
    return near.min(initial=low), near.max(initial=high)


def _mark_flags(panel: Panel, findings: pd.DataFrame, timeline: Timeline) -> None:
    x, values = timeline.x(timeline.positions(findings)), findings["value"].to_numpy()
    accepted = (findings["action"] == "accepted").to_numpy()
    panel.dots(x[accepted], values[accepted], inks.ACCEPTED, "Accepted")
    panel.dots(x[~accepted], values[~accepted], inks.outlier(len(x)), "Outlier")
