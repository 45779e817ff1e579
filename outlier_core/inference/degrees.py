"""Finds the columns that hold coordinates or angles."""

from functools import partial

import numpy as np
import pyarrow as pa

from ..io.cells import is_number, is_text
from ..io.numbers import parse_numbers
from ..io.snapshot import Dialect
from .names import LATITUDES, LONGITUDES, names_angle, words_of


def find_points(head: pa.RecordBatch, dialect: Dialect) -> list[dict[str, str]]:
    """Pairs whose names differ only in the axis, such as `pickup_lon` and `pickup_lat`."""
    lons, lats = {}, {}
    for name in head.schema.names:
        words = words_of(name)
        rest = tuple(word for word in words if word not in {*LONGITUDES, *LATITUDES, "e", "n"})
        if LONGITUDES & set(words) and _share_within(head[name], -180, 360, dialect.of(name)) > 0.5:
            lons[rest] = name
        elif LATITUDES & set(words) and _share_within(head[name], -90, 90, dialect.of(name)) > 0.5:
            lats[rest] = name
    return [{"lon": lons[rest], "lat": lats[rest]} for rest in lons if rest in lats]


def find_angles(head: pa.RecordBatch, dialect: Dialect) -> dict[str, int]:
    """Directions in degrees, each with its full turn. Radians and compass codes never pass 40."""
    turns = {}
    for name in filter(names_angle, head.schema.names):
        within = partial(_share_within, head[name], dialect=dialect.of(name))
        if within(-180, 360) > 0.5 and within(40, 360) > 0.05:
            # An axis, such as an ellipse's, is the same after half a turn.
            is_axis = "orientation" in words_of(name) and within(0, 180) == 1
            turns[name] = 180 if is_axis else 360
    return turns


def _share_within(cells: pa.Array, low: float, high: float, dialect: Dialect) -> float:
    if not (is_text(cells.type) or is_number(cells.type)):
        return 0
    values, _ = parse_numbers(cells, dialect)
    within = (values >= low) & (values <= high)
    return float(within.sum() / max(np.isfinite(values).sum(), 1))
