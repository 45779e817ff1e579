"""Values worked out from good readings. Resampling and cleaning share them."""

import numpy as np

from ..model.arrays import Floats, Ints
from . import grouped, sphere
from .circle import Circle


def medians(values: Floats, offsets: Ints, circle: Circle | None) -> Floats:
    if circle is None:
        return grouped.medians(values, offsets)
    groups = grouped.numbers(offsets)
    centres = circle.means(values, groups, len(offsets) - 1)
    found = grouped.medians(circle.near(values, np.nan_to_num(centres)[groups]), offsets)
    return np.where(np.isnan(centres), np.nan, circle.wrap(found))


def between(
    values: Floats, times: Ints, left: Ints, right: Ints, at: Ints, circle: Circle | None
) -> Floats:
    """The straight line from each `left` reading to its `right` one, at the times `at`."""
    start, end, span = values[left], values[right], times[right] - times[left]
    end = circle.near(end, start) if circle else end
    line = start + np.divide(
        (end - start) * (at - times[left]), span, out=(end - start) / 2, where=span != 0
    )
    return circle.wrap(line) if circle else line


def central_points(lon: Floats, lat: Floats, offsets: Ints, circle: Circle) -> Floats:
    """Each group's median point, or the true point nearest to it if it lies in empty country."""
    centres = np.column_stack([medians(lon, offsets, circle), medians(lat, offsets, None)])
    groups, sizes = grouped.numbers(offsets), np.diff(offsets)
    points, starts, filled = (
        sphere.vectors(np.column_stack([lon, lat])),
        offsets[:-1][sizes > 0],
        sizes > 0,
    )

    def nth_nearest(places: Floats, nth: Ints | int) -> tuple[Ints, Floats]:
        distances = sphere.km_between(points, sphere.vectors(places)[groups])
        rows = np.lexsort((distances, groups))[starts + nth]
        return rows, distances[rows]

    nearest, gap = nth_nearest(centres, 0)
    true_points = centres.copy()
    true_points[filled] = np.column_stack([lon[nearest], lat[nearest]])
    _, spacing = nth_nearest(true_points, np.clip(sizes // 4, sizes > 1, 5)[filled])
    far = np.flatnonzero(filled)[~(gap <= 2 * spacing)]
    centres[far] = true_points[far]
    return centres
