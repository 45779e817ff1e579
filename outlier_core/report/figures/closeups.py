"""The readings around an episode, with what the detector expected, so that a reader can judge it."""

import numpy as np

from ...arrays import NO_TIME, Floats, Ints, Mask
from ...profile.closeups import CloseUp
from ...profile.distribution import Distribution
from ...profile.points import around
from ..charts import axes, inks
from ..charts.panel import Panel
from .maps import map_panel
from .timeline import Timeline


def of_values(
    close_up: CloseUp, columns: tuple[str, ...], flagged_rows: Ints, timeline: Timeline
) -> Panel:
    """Of a row that was judged as a whole, the column in which it stands out most."""
    flagged = np.isin(close_up.rows, flagged_rows)
    table = close_up.values.reshape(len(flagged), -1)
    away = np.abs(table - np.median(table, axis=0))
    place = int(np.argmax(away[close_up.rows == close_up.peak][0] / (away.mean(axis=0) + 1e-300)))
    values = table[:, place]
    expected, lower, upper = (part.reshape(table.shape)[:, place] for part in close_up.band)
    positions = close_up.x
    if (positions == NO_TIME).any():
        timeline, positions = Timeline(False, None), close_up.rows
    x = timeline.x(positions)
    panel = Panel(timeline.axis(positions), _scale(values, flagged, lower, upper, columns[place]))
    # A rule may have only one bound.
    bounded = ~(np.isnan(lower) & np.isnan(upper))
    floor = np.where(bounded & np.isnan(lower), -np.inf, lower)
    panel.band(x, floor, np.where(np.isnan(upper), np.inf, upper), inks.BAND, "Expected range")
    panel.line(x, expected, inks.GUIDE, "Expected")
    if timeline.timed:
        panel.line(x, values, inks.DATA, "Values")
    else:
        panel.dots(x[~flagged], values[~flagged], inks.DOT, "Values")
    panel.dots(x[flagged], values[flagged], inks.outlier(int(flagged.sum()) * 10), "Outlier")
    panel.note_off_scale(panel.y, values.min(), values.max())
    return panel


def of_points(close_up: CloseUp, flagged_rows: Ints) -> Panel:
    flagged, at_peak = np.isin(close_up.rows, flagged_rows), close_up.rows == close_up.peak
    centre = close_up.values[np.argmin(flagged), 0]
    lon, lat = around(close_up.values[:, 0], centre), close_up.values[:, 1]
    shown = ~flagged | at_peak
    panel = map_panel(lon[shown], lat[shown], aspect=0.5)
    if close_up.cause == "too_fast":
        panel.line(lon, lat, inks.DATA, "Track")
    panel.dots(lon[~flagged], lat[~flagged], inks.DOT, "Rows around it")
    panel.dots(lon[at_peak], lat[at_peak], inks.OUTLIER, "Outlier")
    return panel


def _scale(values: Floats, flagged: Mask, lower: Floats, upper: Floats, name: str) -> axes.Axis:
    """The good readings, and as much of the band and the flags as leaves those readable."""
    low, high = Distribution.of(values if flagged.all() else values[~flagged]).bulk()
    for others, times in ((np.append(lower, upper), 3), (values[flagged], 6)):
        reach = times * (high - low) or np.inf
        near = others[np.isfinite(others) & (others >= low - reach) & (others <= high + reach)]
        low, high = near.min(initial=low), near.max(initial=high)
    return axes.linear(low, high, name, pad=0.08)
