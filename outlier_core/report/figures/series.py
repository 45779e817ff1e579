"""A column over time, with its outliers marked, and what cleaning made of them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...model.arrays import NO_TIME, Floats, Ints
from ...model.wording import group_name, shorten
from ..charts import axes, inks
from ..charts.panel import Figure, Panel
from ..profile.columns import ColumnProfile, Series
from ..profile.distribution import Distribution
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
        caption = _caption(column, grouped)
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
        caption = _caption(column, grouped)
        yield Figure("cleaning", column.name, title, panels, caption, wide=True)


def _caption(column: ColumnProfile, grouped: bool) -> str:
    if not grouped:
        return ""
    return "The groups with the most outliers." if column.outliers else "The largest group."


def _groups(
    column: ColumnProfile, findings: pd.DataFrame, timeline: Timeline, grouped: bool
) -> Iterator[tuple[str, Series, pd.DataFrame]]:
    """Each group that is drawn, with one finding for each of its flagged values."""
    drawable = [one for one in (column.detail.series if column.detail else []) if len(one.before.x)]
    for series in drawable:
        if series.group.outliers or series is drawable[0]:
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
    shown = np.append(trace.low, trace.high[trace.high > trace.low])
    good = shown if np.isin(shown, values).all() else shown[~np.isin(shown, values)]
    low, high = _with_near(*Distribution.of(good).bulk(), values[readings])
    arrows = ((values < low) | (values > high)).any()
    y = axes.linear(low, high, column.name, pad=0.16 if arrows else 0.06)
    panel = Panel(timeline.axis(np.append(trace.x, np.sort(at)[:: len(at) // 900 + 1])), y, title)
    timeline.draw(panel, trace, "Values")
    _mark_flags(panel, findings, timeline)
    everything = np.concatenate([shown, values[~np.isnan(values)]])
    panel.note_off_scale(y, everything.min(), everything.max())
    _date_extremes(panel, at[readings], values[readings], good, timeline)
    return panel


def _date_extremes(
    panel: Panel, at: Ints, values: Floats, good: Floats, timeline: Timeline
) -> None:
    """The farthest flag, and the next few if they stand clear of the good values."""
    ranked = np.argsort(-np.abs(values / 2 - np.median(good / 2)), kind="stable")[:_DATED]
    for line in ranked:
        if line == ranked[0] or not good.min() <= values[line] <= good.max():
            panel.label(timeline.x(at[[line]])[0], values[line], timeline.spell(at[line]))


def _with_near(low: float, high: float, flagged: Floats) -> tuple[float, float]:
    """The range, widened to the flags that do not flatten it."""
    reach = 2.5 * (high - low) or np.inf
    near = flagged[(flagged >= low - reach) & (flagged <= high + reach)]
    return near.min(initial=low), near.max(initial=high)


def _mark_flags(panel: Panel, findings: pd.DataFrame, timeline: Timeline) -> None:
    x, values = timeline.x(timeline.positions(findings)), findings["value"].to_numpy()
    accepted = (findings["action"] == "accepted").to_numpy()
    panel.dots(x[accepted], values[accepted], inks.ACCEPTED, "Accepted")
    panel.dots(x[~accepted], values[~accepted], inks.outlier(len(x)), "Outlier")
