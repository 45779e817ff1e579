"""A stated area."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, PrivateAttr, model_validator

from ...model import wording
from ...model.arrays import Floats, Ints, Mask
from ...model.fields import Location, is_url
from ...stats import circle, sphere
from ...stats.readings import Band, Readings
from ..base import Check, Explanation, Verdict
from ..scoring import unknown_band

Longitude = Annotated[float, Field(ge=-180, le=360)]
Latitude = Annotated[float, Field(ge=-90, le=90)]
Polygon = list[list[tuple[float, float]]]
"""An outline and its holes."""


class GeoBounds(Check):
    """Flags points outside a box or a polygon. The score is 1 outside and 0 inside.

    Example: `{method: geo_bounds, box: [-74.3, 40.5, -73.7, 40.9]}`.
    """

    judges = frozenset({"points"})
    reach = "row"
    is_rule = True

    method: Literal["geo_bounds"] = "geo_bounds"
    box: tuple[Longitude, Latitude, Longitude, Latitude] | None = None
    """West, south, east, north. A west greater than east crosses the 180th meridian."""
    polygon: Location | dict[str, Any] | None = None
    """A GeoJSON file of polygons, or the GeoJSON itself."""

    _polygons: list[Polygon] = PrivateAttr(default_factory=list)

    @model_validator(mode="after")
    def _has_an_area(self) -> Self:
        if (self.box is None) == (self.polygon is None):
            raise ValueError("Give either box or polygon.")
        if self.box and self.box[1] > self.box[3]:
            raise ValueError(
                "The box's south is above its north. Write [west, south, east, north]."
            )
        if self.polygon is not None:
            self._polygons = _read_polygons(self.polygon)
        return self

    def judge(self, readings: Readings, learnt: None) -> Verdict:
        points, band = readings.values, unknown_band(readings)
        if self.box:
            west, south, east, north = self.box
            east += 360 * (east < west)
            low, high = np.array([west, south]), np.array([east, north])
            turned = _turned_to(points, (west + east) / 2)
            outside: Mask = np.logical_or(*((turned < low) | (turned > high)).T)

            def band(rows: Ints) -> Band:
                corners = (np.tile(corner, (len(rows), 1)) for corner in (low * np.nan, low, high))
                return Band(*(sphere.in_convention(corner, readings, rows) for corner in corners))
        else:
            outside = np.ones(len(points), bool)
            for polygon in self._polygons:
                outside &= ~_inside(points, [np.array(ring) for ring in polygon])

        def explain(rows: Ints) -> Explanation:
            template = "{} is outside the allowed area."
            reasons = wording.sentences(template, wording.places(points[rows]))
            return Explanation(["out_of_bounds"] * len(rows), reasons)

        return Verdict(outside.astype(float), outside, band, explain)


def _turned_to(points: Floats, lon: float) -> Floats:
    return np.column_stack([circle.nearest_turn(points[:, 0], lon, 360), points[:, 1]])


def _inside(points: Floats, rings: list[Floats]) -> Mask:
    """Whether a ray to the east crosses an odd number of edges, or the point is on one."""
    low, high = rings[0].min(axis=0), rings[0].max(axis=0)
    points = _turned_to(points, (low[0] + high[0]) / 2)
    rows = np.flatnonzero(((points >= low) & (points <= high)).all(axis=1))
    # In order of latitude, the points that an edge can concern are one slice.
    rows = rows[np.argsort(points[rows, 1])]
    lon, lat = points[rows, 0], points[rows, 1]
    odd, on_edge = np.zeros((2, len(rows)), bool)
    for ring in rings:
        for (x0, y0), (x1, y1) in zip(ring, np.roll(ring, -1, axis=0), strict=True):
            part = slice(lat.searchsorted(min(y0, y1)), lat.searchsorted(max(y0, y1), "right"))
            x, y = lon[part], lat[part]
            side = (x1 - x0) * (y - y0) - (y1 - y0) * (x - x0)
            odd[part] ^= (y < max(y0, y1)) & (side * (y1 - y0) > 0)
            on_edge[part] |= (side == 0) & (x >= min(x0, x1)) & (x <= max(x0, x1))
    inside = np.zeros(len(points), bool)
    inside[rows] = odd | on_edge
    return inside


def _read_polygons(source: str | dict[str, Any]) -> list[Polygon]:
    if isinstance(source, str) and is_url(source):
        raise ValueError("The polygon must be a local file. Download it first.")
    try:
        shapes = json.loads(Path(source).read_bytes()) if isinstance(source, str) else source
        polygons = [
            [[(float(lon), float(lat)) for lon, lat, *_ in ring] for ring in polygon]
            for polygon in _polygons_in(shapes)
        ]
    except OSError as error:
        raise ValueError(f"The polygon file {source} cannot be read: {error.strerror}.") from None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise ValueError("The polygon is not valid GeoJSON.") from None
    rings = [ring for polygon in polygons for ring in polygon or [[]]]
    if not rings or min(map(len, rings)) < 3:
        raise ValueError(
            "The GeoJSON must hold a Polygon or MultiPolygon of three corners or more."
        )
    if not all(abs(lon) <= 360 and abs(lat) <= 90 for ring in rings for lon, lat in ring):
        raise ValueError("The polygon's corners must be longitude and latitude, in degrees.")
    return polygons


def _polygons_in(shape: dict[str, Any]) -> Iterator[Any]:
    match shape["type"]:
        case "Polygon":
            yield shape["coordinates"]
        case "MultiPolygon":
            yield from shape["coordinates"]
        case _:
            for part in shape.get("features") or shape.get("geometries") or [shape.get("geometry")]:
                yield from _polygons_in(part) if part else ()
