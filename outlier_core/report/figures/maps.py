"""Points at true aspect, with a scale bar: zoomed to the bulk, and all of them beside it."""

import math
from collections import Counter

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from ...model.arrays import Floats
from ...model.finding import Findings
from ...model.wording import counted, number, shorten
from ..points import flagged_points
from ..profile.points import PointProfile, wrap_longitude
from . import style
from .axes import set_label
from .figure import ReportFigure
from .marks import label_points, scatter, scatter_cloud, scatter_grades

_KM_A_DEGREE = 111.195
_LEAST_DEGREES = 0.0005


def point_map(points: PointProfile, findings: Findings) -> ReportFigure:
    bulk = np.array(points.before.bulk()).T  # its south-west and north-east corners
    centre = bulk.mean(axis=0)
    flags, places, new_places = flagged_points(findings, points.columns)
    for own in (places, new_places):
        own[:, 0] = wrap_longitude(own[:, 0], centre[0])
    on_earth = ~np.isnan(places[:, 0]) & (np.abs(places[:, 1]) <= 90)
    flags, places = flags[on_earth], places[on_earth]
    reach = np.ptp(bulk, axis=0).max() / 4
    near = ((places >= bulk[0] - reach) & (places <= bulk[1] + reach)).all(axis=1)
    zoom = np.vstack([bulk, places[near]])

    figure = ReportFigure(f"{shorten(points.name)}: map")
    before = add_map(figure, zoom)
    scatter_cloud(before, points.before, "Point")
    scatter_grades(before, places[:, 0], places[:, 1], flags.grade)
    titles = ["Before" if points.changed else "Zoom"]
    if points.changed:
        after, kept = add_map(figure, zoom), ~flags.is_changed
        scatter_cloud(after, points.after, "Point")
        scatter_grades(after, places[kept, 0], places[kept, 1], flags.grade[kept])
        scatter(after, new_places[:, 0], new_places[:, 1], style.NEW_VALUE, "New place")
        titles.append("After")

    everything = np.vstack([np.column_stack([points.before.x, points.before.y]), places])
    corners = np.array([before.get_xlim(), before.get_ylim()]).T
    if ((everything < corners[0]) | (everything > corners[1])).any():
        figure.notes.append("Arrows mark points off the map.")
        titles.append("Overview")
        repeated = Counter(map(tuple, places[flags.is_outlier].tolist())).most_common(3)
        labels = [(x, y, counted(count, "outlier")) for (x, y), count in repeated if count > 1]
        if np.ptp(corners[:, 0]) < 0.05 * np.ptp(everything, axis=0).max():
            labels.insert(0, (centre[0], centre[1], "Most points"))
        overview = add_map(
            figure, np.vstack([everything, corners]), before.get_box_aspect(), labels
        )
        scatter_cloud(overview, points.before, "Point")
        scatter_grades(overview, places[:, 0], places[:, 1], flags.grade)
        x, y = corners[[0, 1, 1, 0, 0], 0], corners[[0, 0, 1, 1, 0], 1]
        overview.plot(x, y, label="Zoom", **style.GUIDE)
    if lost := int(np.count_nonzero(~on_earth)):
        figure.notes.append(f"Not shown: {counted(lost, 'point')} with invalid coordinates.")
    figure.wide = len(titles) > 1
    for ax, title in zip(figure.axes, titles, strict=True):
        ax.title.set_text(title if figure.wide else "")
    return figure.arrange()


def add_map(
    figure: ReportFigure,
    places: Floats,
    aspect: float | None = None,
    labels: list[tuple[float, float, str]] | None = None,
) -> Axes:
    """An empty map that holds these places, on which a kilometre is as long north as east."""
    (lon, lat), (wide, tall) = (places.min(axis=0) + places.max(axis=0)) / 2, np.ptp(places, axis=0)
    cosine = max(math.cos(math.radians(lat)), 0.02)
    aspect = aspect or float(np.clip(tall / (wide * cosine or 1), 0.6, 1))
    width = max(wide * cosine * 1.15, tall / aspect * 1.3, _LEAST_DEGREES)
    west, degrees = lon - width / cosine / 2, width / cosine
    south = lat - width * aspect * 0.56  # off centre, to leave room for the scale bar
    ax = figure.add_panel()
    ax.set(xlim=(west, west + degrees), ylim=(south, south + width * aspect), box_aspect=aspect)
    for axis, label, spell in ((ax.xaxis, "Longitude", _east), (ax.yaxis, "Latitude", _north)):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 3, 6, 9] if width > 90 else [1, 2, 5]))
        axis.set_major_formatter(FuncFormatter(spell))
        set_label(axis, label)

    least = width * _KM_A_DEGREE / 10
    unit = 10.0 ** math.floor(math.log10(least))
    km = next(unit * times for times in (1, 2, 5, 10) if unit * times >= least)
    start, level = west + degrees * 0.03, south + width * aspect * 0.07
    end = start + km / _KM_A_DEGREE / cosine
    ax.plot([start, end], [level, level], zorder=3, **style.MEDIAN)
    length = f"{number(km)} km" if km >= 1 else f"{number(km * 1000)} m"
    label_points(ax, [(end, level, length), *(labels or [])])
    return ax


def _east(lon: float, position: int | None) -> str:
    return f"{number(round(float(wrap_longitude(np.array(lon), 0)), 9), 9)}°"


def _north(lat: float, position: int | None) -> str:
    return f"{number(round(lat, 9), 9)}°" if abs(lat) <= 90 else ""
