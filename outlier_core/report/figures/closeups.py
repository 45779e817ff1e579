"""The readings around an episode, with what the detector expected, for a reader to judge."""

import numpy as np

from ...model.arrays import NO_TIME, Floats, Ints, Mask
from ...model.wording import number
from ..charts import axes, inks
from ..charts.panel import Panel, tolerates_overflow
from ..profile.closeups import CloseUp
from ..profile.cloud import Cloud
from ..profile.distribution import Distribution
from ..profile.points import around
from .maps import map_panel
from .timeline import Timeline, gaps

_FIXES, _NEIGHBOURS = 4, 400


@tolerates_overflow
def of_values(
    close_up: CloseUp,
    columns: tuple[str, ...],
    own_rows: Ints,
    flagged_rows: Ints,
    timeline: Timeline,
) -> Panel:
    """Of a row that was judged as a whole, the column in which it stands out most."""
    own, flagged = np.isin(close_up.rows, own_rows), np.isin(close_up.rows, flagged_rows)
    at_peak = int(np.argmax(close_up.rows == close_up.peak))
    table = close_up.values.reshape(len(flagged), -1)
    away = np.abs(table - np.median(table, axis=0))
    place = int(np.argmax(away[at_peak] / (away.mean(axis=0) + 1e-300)))
    values = table[:, place]
    expected, lower, upper = (part.reshape(table.shape)[:, place] for part in close_up.band)
    positions = close_up.x
    if (positions == NO_TIME).any():
        timeline, positions = Timeline(False, None), close_up.rows
    x = timeline.x(positions)
    panel = Panel(timeline.axis(positions), _scale(values, flagged, lower, upper, columns[place]))
    # A rule may have only one bound.
    floor = np.where(np.isnan(lower) & ~np.isnan(upper), -np.inf, lower)
    parts = np.array([x, floor, np.where(np.isnan(upper), np.inf, upper), expected, values])
    across, floor, ceiling, expected, line = np.insert(parts, gaps(x, 0.15), np.nan, axis=1)
    panel.band(across, floor, ceiling, inks.BAND, "Expected range")
    panel.line(across, expected, inks.GUIDE, "Expected")
    if timeline.timed:
        panel.line(across, line, inks.DATA, "Values")
    else:
        panel.dots(x[~flagged], values[~flagged], inks.DOT, "Values")
    panel.dots(x[flagged & ~own], values[flagged & ~own], inks.CROWDED_OUTLIER)
    panel.dots(x[own], values[own], _flag_ink(int(own.sum())))
    panel.label(x[at_peak], values[at_peak], number(values[at_peak]))
    panel.note_off_scale(panel.y, values.min(), values.max())
    return panel


def of_points(close_up: CloseUp, own_rows: Ints, flagged_rows: Ints, cloud: Cloud | None) -> Panel:
    """A jump on its stretch of track, and any other point among the good ones nearest to it."""
    at_peak = int(np.argmax(close_up.rows == close_up.peak))
    peak = close_up.values[at_peak]
    on_track = close_up.cause == "too_fast"
    if on_track:
        others = close_up.values[max(0, at_peak - _FIXES) : at_peak + _FIXES + 1]
    elif cloud and len(cloud.x):
        others = _neighbourhood(cloud, peak)
    else:
        others = close_up.values[~np.isin(close_up.rows, flagged_rows)]
    own = close_up.values[np.isin(close_up.rows, own_rows)]
    (lon, lat), flags = ((around(it[:, 0], peak[0]), it[:, 1]) for it in (others, own))
    panel = map_panel(np.append(lon, flags[0]), np.append(lat, flags[1]), aspect=0.42)
    if on_track:
        panel.line(lon, lat, inks.DATA, "Track")
    panel.dots(lon, lat, inks.DOT, "Other points")
    panel.dots(*flags, _flag_ink(len(own)), "Outlier")
    return panel


def _neighbourhood(cloud: Cloud, place: Floats) -> Floats:
    """The nearest points, and enough of those behind them to show the cloud's shape."""
    away = np.hypot(around(cloud.x, place[0]) - place[0], cloud.y - place[1])
    nearest, rest = np.split(np.argsort(away), [_NEIGHBOURS])
    behind = rest[away[rest] <= 3 * away[nearest[-1]]]
    shown = np.append(nearest, behind[:: len(behind) // (3 * _NEIGHBOURS) + 1])
    return np.column_stack([cloud.x[shown], cloud.y[shown]])


def _flag_ink(count: int) -> inks.Ink:
    return inks.OUTLIER if count < 15 else inks.CROWDED_OUTLIER


def _scale(values: Floats, flagged: Mask, lower: Floats, upper: Floats, name: str) -> axes.Axis:
    """The good readings, and as much of the band and the flags as leaves those readable."""
    low, high = Distribution.of(values if flagged.all() else values[~flagged]).bulk()
    for others, times in ((np.append(lower, upper), 3), (values[flagged], 6)):
        reach = times * (high - low) or np.inf
        near = others[np.isfinite(others) & (others >= low - reach) & (others <= high + reach)]
        low, high = near.min(initial=low), near.max(initial=high)
    return axes.linear(low, high, name, pad=0.08)
