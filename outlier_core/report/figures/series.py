"""A column over time, with its outliers marked, and what cleaning made of them."""

from collections.abc import Iterator

import numpy as np

from ...model.arrays import NO_TIME, Floats, Ints
from ...model.finding import Findings, firsts
from ...model.wording import group_name, shorten
from ..profile.cloud import Span
from ..profile.columns import ColumnProfile, Series
from ..profile.distribution import Distribution
from ..profile.trace import BUCKETS, Trace
from ..timeline import Timeline
from . import style
from .axes import number_axis
from .figure import ReportFigure
from .flags import mark_findings, plot_stretch, stretches
from .marks import label_points, off_scale_note, scatter
from .time_axis import TimeAxis

_MOST_DATED = 4
_REACH, _STRETCH_REACH = 2.5, 10
"""How far the axis grows to take in a flag, in ranges of the good values."""


def series(
    column: ColumnProfile, findings: Findings, timeline: Timeline, grouped: bool
) -> ReportFigure:
    title = f"{shorten(column.name)} {'over time' if timeline.timed else 'row by row'}"
    figure = _figure(title, column, grouped)
    for name, group, own in _groups(column, findings, timeline):
        _before(figure, f"Group {name}" if grouped else "", column, group.before, own, timeline)
    return figure.arrange()


def cleaning(
    column: ColumnProfile, findings: Findings, timeline: Timeline, grouped: bool
) -> ReportFigure:
    figure = _figure(f"{shorten(column.name)} before and after cleaning", column, grouped)
    for name, group, own in _groups(column, findings, timeline):
        titles = [f"Group {name}, {it.lower()}" if grouped else it for it in ("Before", "After")]
        before = _before(figure, titles[0], column, group.before, own, timeline)
        ax = figure.add_panel(titles[1])
        number_axis(ax.yaxis, before.ax.get_ylim(), column.name, pad=0)
        time = TimeAxis(figure, ax, timeline, _positions(group.before, own, timeline))
        time.plot(group.after, "Values")
        x, changed = time.x(timeline.positions(own)), own.is_changed
        mark_findings(ax, x[~changed], own[~changed])
        x, new = x[changed], own[changed]
        marked = np.ones(len(x), bool)
        for run in stretches(x, new, np.ptp(ax.get_xlim())):
            plot_stretch(ax, x[run], new.new_value[run], style.GREEN)
            marked[run[1:-1]] = False
        scatter(ax, x[marked], new.new_value[marked], style.NEW_VALUE, "New value")
    return figure.arrange()


def _figure(title: str, column: ColumnProfile, grouped: bool) -> ReportFigure:
    figure = ReportFigure(title, wide=True)
    if grouped:
        note = "The groups with the most outliers." if column.outliers else "The largest group."
        figure.notes.append(note)
    return figure


def _groups(
    column: ColumnProfile, findings: Findings, timeline: Timeline
) -> Iterator[tuple[str, Series, Findings]]:
    """Each group that is drawn, with the worst finding of each of its flagged values."""
    assert column.detail
    placed = findings.in_table & (timeline.positions(findings) != NO_TIME)
    placed &= findings.column == column.name
    drawable = [group for group in column.detail.series if len(group.before.x)]
    for group in drawable:
        if group.group.outliers or group is drawable[0]:
            own = findings[placed & (findings.group == group.group.label)].worst_first()
            yield shorten(group_name(group.group.label), 26), group, own[firsts(own.row)]


def _before(
    figure: ReportFigure,
    title: str,
    column: ColumnProfile,
    trace: Trace,
    findings: Findings,
    timeline: Timeline,
) -> TimeAxis:
    ax = figure.add_panel(title)
    time = TimeAxis(figure, ax, timeline, _positions(trace, findings, timeline))
    at, values, readings = timeline.positions(findings), findings.value, findings.is_reading
    x, reach = time.x(at), np.full(len(at), _REACH)
    for run in stretches(x, findings, np.ptp(ax.get_xlim())):
        reach[run] = _STRETCH_REACH
    shown = np.append(trace.low, trace.high[trace.high > trace.low])
    good = shown if (flagged := np.isin(shown, values)).all() else shown[~flagged]
    low, high = _widened(Distribution.of(good).bulk(), values[readings], reach[readings])
    has_arrows = ((values < low) | (values > high)).any()
    number_axis(ax.yaxis, (low, high), column.name, pad=0.16 if has_arrows else 0.06)
    time.plot(trace, "Values")
    mark_findings(ax, x, findings)
    group = title.removesuffix(", before") if title != "Before" else ""
    figure.notes += off_scale_note(ax.get_ylim(), np.append(shown, values), group)

    # Date the farthest flag, and the next few episodes if they stand clear of the good values.
    ranked = np.argsort(-np.abs(values / 2 - np.median(good / 2)), kind="stable")
    ranked = ranked[(readings & ~np.isnan(values))[ranked]]
    ranked = ranked[firsts(findings.episode[ranked])][:_MOST_DATED]
    dated = [it for it in ranked if it == ranked[0] or not good.min() <= values[it] <= good.max()]
    label_points(ax, [(x[it], values[it], timeline.label(at[it])) for it in dated], (x, values))
    return time


def _positions(trace: Trace, findings: Findings, timeline: Timeline) -> Ints:
    """Those of the trace and of about as many flags, so that neither looks like strays."""
    flags = np.sort(timeline.positions(findings))
    return np.concatenate([trace.x, flags[:: len(flags) // BUCKETS + 1], flags[-1:]])


def _widened(span: Span, flagged: Floats, reach: Floats) -> Span:
    """The span, widened to the flags that do not flatten it."""
    low, high = span
    margin = reach * ((high - low) or np.inf)
    near = flagged[(flagged >= low - margin) & (flagged <= high + margin)]
    return near.min(initial=low), near.max(initial=high)
