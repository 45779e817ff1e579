"""Points at true aspect, with a scale bar: zoomed to the bulk, and all of them beside it."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ...model.arrays import Floats
from ...model.wording import counted, number, shorten
from ..charts import axes, inks
from ..charts.panel import Figure, Panel
from ..profile.cloud import Span
from ..profile.points import PointProfile, around
from .lag import draw_cloud

_KM_A_DEGREE = 111.195
_LEAST_DEGREES = 0.0005


def before_and_after(points: PointProfile, findings: pd.DataFrame) -> Iterator[Figure]:
    if not len(points.before.x):
        return
    lon, lat = points.before.bulk()
    centre = sum(lon) / 2
    flags = flagged_points(findings, points.columns)
    flags = flags.assign(lon=around(flags["lon"], centre), new_lon=around(flags["new_lon"], centre))
    placed = flags.loc[flags["lon"].notna() & (flags["lat"].abs() <= 90)]
    reach = max(lon[1] - lon[0], lat[1] - lat[0]) / 4
    near = placed.loc[
        placed["lon"].between(lon[0] - reach, lon[1] + reach)
        & placed["lat"].between(lat[0] - reach, lat[1] + reach)
    ]
    zoom = np.append(near["lon"], lon), np.append(near["lat"], lat)
    before = map_panel(*zoom, "Before" if points.changed else "")
    draw_cloud(before, points.before, "Point")
    _mark_flags(before, placed)
    panels = [before]
    if points.changed:
        after = map_panel(*zoom, "After")
        draw_cloud(after, points.after, "Point")
        _mark_flags(after, placed.loc[placed["action"].isin(["flag", "accepted"])])
        ink = inks.repaired(flags["new_lat"].nunique())
        after.dots(flags["new_lon"], flags["new_lat"], ink, "New place")
        panels.append(after)
    x, y = np.append(points.before.x, placed["lon"]), np.append(points.before.y, placed["lat"])
    if any(mark.is_arrow for mark in before.marks):
        before.notes.append("Arrows mark points off this map.")
        overview = map_panel(x, y, "Overview", before.aspect)
        draw_cloud(overview, points.before, "Point")
        _mark_flags(overview, placed)
        corners = np.array([[before.x.low, before.x.high], [before.y.low, before.y.high]])
        overview.line(corners[0, [0, 1, 1, 0, 0]], corners[1, [0, 0, 1, 1, 0]], inks.GUIDE, "Zoom")
        if np.ptp(overview.x.place(corners[0])) < 0.05:
            overview.label(centre, sum(lat) / 2, "Most points")
        for (east, north), count in placed[["lon", "lat"]].value_counts().head(3).items():
            if count > 1:
                overview.label(east, north, counted(count, "outlier"))
        panels.append(overview)
    lost = len(flags) - len(placed)
    caption = f"Not shown: {counted(lost, 'point')} with invalid coordinates." if lost else ""
    yield Figure("map", points.name, f"{shorten(points.name)}: map", panels, caption)


def flagged_points(findings: pd.DataFrame, columns: tuple[str, str]) -> pd.DataFrame:
    """By row: lon, lat, new_lon, new_lat and action, from the two findings that a point has."""
    halves = [
        findings.loc[
            (findings["column"] == column) & findings["row"].notna(),
            ["row", "value", "new_value", "action"],
        ]
        .drop_duplicates("row")
        .set_index("row")
        .rename(columns={"value": axis, "new_value": f"new_{axis}"})
        for axis, column in zip(("lon", "lat"), columns, strict=True)
    ]
    return halves[0].join(halves[1].drop(columns="action"), how="outer")


def map_panel(lon: Floats, lat: Floats, title: str = "", aspect: float | None = None) -> Panel:
    """An empty map that holds these places, on which a kilometre is as long north as east."""
    middle = (lon.min() + lon.max()) / 2, (lat.min() + lat.max()) / 2
    squeeze = max(math.cos(math.radians(middle[1])), 0.02)
    wide, tall = np.ptp(lon) * squeeze, np.ptp(lat)
    aspect = aspect or float(np.clip(tall / (wide or 1), 0.6, 1))
    width = max(wide * 1.15, tall / aspect * 1.3, _LEAST_DEGREES)
    x = _degrees((middle[0] - width / squeeze / 2, middle[0] + width / squeeze / 2), "Longitude", 4)
    # Off centre, to leave room for the scale bar.
    south, north = middle[1] - width * aspect * 0.56, middle[1] + width * aspect * 0.44
    y = _degrees((south, north), "Latitude", 6)
    y = replace(y, ticks={at: text for at, text in y.ticks.items() if abs(at) <= 90})
    panel = Panel(x, y, title, aspect)
    km = axes.round_step(width * _KM_A_DEGREE / 10)
    start, level = x.low + (x.high - x.low) * 0.03, y.low + (y.high - y.low) * 0.07
    end = start + km / _KM_A_DEGREE / squeeze
    panel.line([start, end], [level, level], inks.MEDIAN)
    panel.label(end, level, f"{number(km)} km" if km >= 1 else f"{number(km * 1000)} m")
    return panel


def _degrees(span: Span, label: str, most: int) -> axes.Axis:
    least = (span[1] - span[0]) / most
    step = next((s for s in (30, 45, 90, 180) if 20 < least <= s), axes.round_step(least))
    ticks = axes.ticks(*span, step, lambda at: f"{number(float(around(np.array(at), 0)), 9)}°")
    return axes.Axis(*span, label, ticks)


def _mark_flags(panel: Panel, flags: pd.DataFrame) -> None:
    accepted, others = (flags.loc[(flags["action"] == "accepted") == it] for it in (True, False))
    panel.dots(accepted["lon"], accepted["lat"], inks.ACCEPTED, "Accepted")
    panel.dots(others["lon"], others["lat"], inks.outlier(others["lat"].nunique()), "Outlier")
