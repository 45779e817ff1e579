"""The readings around an episode, with what the detector expected, for a reader to judge."""

import numpy as np

from ...model.arrays import NO_TIME, Floats, Mask, Texts
from ...model.finding import Findings
from ...model.wording import number
from ..profile.closeups import CloseUp
from ..profile.cloud import Cloud, Span
from ..profile.distribution import Distribution
from ..profile.points import wrap_longitude
from ..timeline import Timeline
from . import style
from .axes import number_axis
from .figure import ReportFigure
from .flags import shade
from .maps import add_map
from .marks import clipped, label_points, off_scale_note, scatter, scatter_grades
from .time_axis import TimeAxis, gaps

_FIXES, _NEIGHBOURS = 4, 400
_MOST_MARKED = 24


def value_close_up(
    close_up: CloseUp,
    columns: tuple[str, ...],
    episode: Findings,
    flags: Findings,
    timeline: Timeline,
) -> ReportFigure:
    """`flags` are all of the subject's. Of a row judged as a whole, its oddest column is drawn."""
    own, grades = np.isin(close_up.rows, episode.row), _grades(close_up, flags)
    flagged, peak = grades != "", int(np.argmax(close_up.rows == close_up.peak))
    table = close_up.values.reshape(len(own), -1)
    away = np.abs(table - np.median(table, axis=0))
    column = int(np.argmax(away[peak] / (away.mean(axis=0) + 1e-300)))
    values = table[:, column]
    expected, lower, upper = (part.reshape(table.shape)[:, column] for part in close_up.band)
    positions = close_up.x
    if (positions == NO_TIME).any():
        timeline, positions = Timeline(False, None), close_up.rows

    figure = ReportFigure()
    ax = figure.add_panel()
    span = _value_range(values, own, flagged, np.append(lower, upper))
    number_axis(ax.yaxis, span, columns[column], pad=0.08)
    x = TimeAxis(figure, ax, timeline, positions, keep_strays=True).x(positions)
    # A rule may have only one bound, and a stretch none.
    bounded = ~(np.isnan(lower) & np.isnan(upper))
    lower = np.where(bounded & np.isnan(lower), -np.inf, lower)
    upper = np.where(bounded & np.isnan(upper), np.inf, upper)
    parts = clipped(ax, [lower, upper, expected, values])
    across, lower, upper, expected, line = np.insert([x, *parts], gaps(x, 0.15), np.nan, axis=1)
    if timeline.timed:
        ax.plot(across, line, zorder=2.1, **style.LINE)
    else:
        scatter(ax, x[~flagged], values[~flagged], style.DOT)
    if not np.isnan(expected).all():
        ax.plot(across, expected, label="Expected", **style.GUIDE)
    if bounded.any():
        band = style.tint(style.BLUE, 0.15)
        ax.fill_between(across, lower, upper, color=band, lw=0, label="Expected range", zorder=0.45)
    marked = flagged.copy()
    if timeline.timed and own.sum() > _MOST_MARKED:
        colour, at = style.GRADE_COLOURS[grades[peak] or "fault"], np.flatnonzero(own)
        shade(ax, x[at[0]], x[at[-1]], colour)
        ax.plot(x, np.where(own, parts[-1], np.nan), color=colour, linewidth=1.5, zorder=2.2)
        marked[at[1:-1]] = False
    scatter_grades(ax, x[marked], values[marked], grades[marked])
    label_points(ax, [(x[peak], values[peak], number(values[peak]))], (x, values))
    figure.notes += off_scale_note(ax.get_ylim(), values)
    return figure.arrange()


def point_close_up(
    close_up: CloseUp, episode: Findings, flags: Findings, cloud: Cloud | None
) -> ReportFigure:
    """A jump on its stretch of track, and any other point among the good ones nearest to it."""
    at_peak = int(np.argmax(close_up.rows == close_up.peak))
    peak, grades = close_up.values[at_peak], _grades(close_up, flags)
    on_track = close_up.cause == "too_fast"
    if on_track:
        others = close_up.values[max(0, at_peak - _FIXES) : at_peak + _FIXES + 1]
    elif cloud and len(cloud.x):
        others = _neighbourhood(cloud, peak)
    else:
        others = close_up.values[grades == ""]
    own = np.isin(close_up.rows, episode.row)
    places = np.vstack([close_up.values[own], others])
    places[:, 0] = wrap_longitude(places[:, 0], peak[0])
    figure = ReportFigure()
    ax = add_map(figure, places, aspect=0.55)
    (lon, lat), (other_lon, other_lat) = (part.T for part in np.split(places, [own.sum()]))
    if on_track:
        ax.plot(other_lon, other_lat, label="Track", **style.LINE)
    scatter(ax, other_lon, other_lat, style.DOT, "Other points")
    scatter_grades(ax, lon, lat, grades[own])
    return figure.arrange()


def _grades(close_up: CloseUp, flags: Findings) -> Texts:
    """Each reading's worst grade, or an empty text."""
    grades = np.full(len(close_up.rows), "", object)
    for grade in style.GRADES:
        grades[np.isin(close_up.rows, flags.row[flags.grade == grade])] = grade
    return grades


def _neighbourhood(cloud: Cloud, place: Floats) -> Floats:
    """The nearest points, and enough of those behind them to show the cloud's shape."""
    away = np.hypot(wrap_longitude(cloud.x, place[0]) - place[0], cloud.y - place[1])
    nearest, rest = np.split(np.argsort(away), [_NEIGHBOURS])
    behind = rest[away[rest] <= 3 * away[nearest[-1]]]
    shown = np.append(nearest, behind[:: len(behind) // (3 * _NEIGHBOURS) + 1])
    return np.column_stack([cloud.x[shown], cloud.y[shown]])


def _value_range(values: Floats, own: Mask, flagged: Mask, bounds: Floats) -> Span:
    """The whole episode and the good readings, and the bounds and other flags that lie near."""
    good = Distribution.of(values if flagged.all() else values[~flagged]).bulk()
    low, high = values[own].min(initial=good[0]), values[own].max(initial=good[1])
    others, reach = np.append(bounds, values), high - low or np.inf
    near = others[np.isfinite(others) & (others >= low - reach) & (others <= high + reach)]
    return near.min(initial=low), near.max(initial=high)
