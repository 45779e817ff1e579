"""Points on the Earth, as vectors: they know no 180th meridian and no poles."""

import numpy as np

from ..model.arrays import Floats, Ints
from . import batches, grouped
from .readings import Readings

RADIUS_KM = 6371.0088


def vectors(points: Floats) -> Floats:
    """From longitude and latitude to x, y and z in kilometres."""

    def convert(part: slice) -> Floats:
        lon, lat = np.radians(points[part].T)
        ring = np.cos(lat)
        return RADIUS_KM * np.column_stack([ring * np.cos(lon), ring * np.sin(lon), np.sin(lat)])

    return batches.by_rows(convert, len(points))


def arc_km(chord_km: Floats) -> Floats:
    """The way over the surface, from the straight line through it."""
    return 2 * RADIUS_KM * np.arcsin(np.minimum(chord_km / (2 * RADIUS_KM), 1))


def km_between(one: Floats, other: Floats) -> Floats:
    apart = one - other
    return arc_km(np.sqrt(np.einsum("...i,...i", apart, apart)))


def centres(xyz: Floats, offsets: Ints) -> Floats:
    """A place amid each group's points, which a minority cannot move far."""
    middle = np.column_stack([grouped.medians(axis, offsets) for axis in xyz.T])
    return middle * RADIUS_KM / np.linalg.norm(middle, axis=1, keepdims=True).clip(1e-9)


def degrees(xyz: Floats, readings: Readings, rows: Ints) -> Floats:
    """Longitude and latitude of places worked out for `rows`."""
    x, y, z = xyz.T
    points = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))]).T
    return in_convention(points, readings, rows)


def in_convention(points: Floats, readings: Readings, rows: Ints) -> Floats:
    """With longitudes up to 360 in groups that count them so, and otherwise from -180 to 180."""
    highest = grouped.reduce(np.maximum, readings.values[:, 0], readings.offsets)
    middle = np.where(highest[readings.group_of(rows)] > 180, 180, 0)
    lon, lat = points.T
    return np.column_stack([lon - 360 * np.round((lon - middle) / 360), lat])
