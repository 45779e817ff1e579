"""The points within a box, thinned to what a screen can show."""

from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, FiniteFloat

from ...model.arrays import Floats, Ints
from ...model.errors import ConfigError
from ...model.finding import NO_ROW
from ...store.series import SeriesPart
from .clock import clock_label
from .series import check_column

_CELLS = 100
_KEPT_WHOLE = 3000
_Box = tuple[float, float, float, float]


class Area(BaseModel):
    lon: str
    lat: str
    group: str | None = None
    """None for all."""
    box: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat] | None = None
    """West, east, south and north. None for all points."""
    fit_good: bool = False
    """With no box, leave the outliers out of the one that is picked."""


def map_view(parts: list[SeriesPart], findings: pd.DataFrame, area: Area) -> dict[str, Any]:
    held = [(part, rows) for part in parts if (rows := _rows(part, area)) is not None]
    if not held:
        raise ConfigError("There is no such group.")
    places = [(part.column(area.lon)[rows], part.column(area.lat)[rows]) for part, rows in held]
    flags = _flagged(findings, area)
    box = area.box or _box(places, flags[flags["grade"] != "event"] if area.fit_good else flags[:0])
    lines, count = [], 0
    for (part, rows), (lon, lat) in zip(held, places, strict=True):
        inside, shown = _thinned(lon, lat, box)
        own = shown + rows.start if isinstance(rows, slice) else rows[shown]
        lines.append(
            pd.DataFrame(
                {
                    "lon": lon[shown],
                    "lat": lat[shown],
                    "at": _labels(part, own, is_numbered=part.is_numbered or len(parts) == 1),
                }
            )
        )
        count += inside
    points = pd.concat(lines)
    points = points.iloc[_thinned(points["lon"].to_numpy(), points["lat"].to_numpy(), box)[1]]
    flags = flags.iloc[_thinned(flags["lon"].to_numpy(), flags["lat"].to_numpy(), box)[1]]
    return {
        "box": box,
        "rows": count,
        "points": points.to_dict("list"),
        "marks": [
            {
                "grade": grade,
                "x": list(own["lon"]),
                "y": list(own["lat"]),
                "findings": list(own["finding"]),
            }
            for grade, own in flags.groupby("grade", observed=True)
        ],
    }


def _rows(part: SeriesPart, area: Area) -> Any:
    for column in (area.lon, area.lat):
        check_column(part, column)
    if area.group is None:
        return slice(0, len(part.values))
    ranks = part.ranks_of(area.group)
    return None if ranks is None else part.rows_at(ranks)


def _flagged(findings: pd.DataFrame, area: Area) -> pd.DataFrame:
    """Each flagged point's place and its worst finding, worst first."""
    own = findings[findings["column"].isin([area.lon, area.lat]) & (findings["row"] != NO_ROW)]
    own = own if area.group is None else own[own["group"] == area.group]
    leads = own.drop_duplicates("row")
    flags = pd.DataFrame({"finding": leads.index, "grade": leads["grade"].to_numpy()})
    for axis, column in (("lon", area.lon), ("lat", area.lat)):
        values = own[own["column"] == column].drop_duplicates("row").set_index("row")["number"]
        flags[axis] = values.reindex(leads["row"]).to_numpy()
    return flags


def _box(places: list[tuple[Floats, Floats]], left_out: pd.DataFrame) -> _Box:
    lon, lat = map(np.concatenate, zip(*places, strict=True))
    kept = ~np.isnan(lon + lat)
    if len(left_out):
        good = kept & ~(np.isin(lon, left_out["lon"]) & np.isin(lat, left_out["lat"]))
        kept = good if good.any() else kept
    if not kept.any():
        return -180, 180, -90, 90
    (west, east), (south, north) = ((it[kept].min(), it[kept].max()) for it in (lon, lat))
    margin = max(east - west, north - south, 1e-3) / 20
    return float(west - margin), float(east + margin), float(south - margin), float(north + margin)


def _thinned(lon: Floats, lat: Floats, box: _Box) -> tuple[int, Ints]:
    """How many points are in the box, and the first one in each cell of a grid over it."""
    west, east, south, north = box
    at = np.flatnonzero((lon >= west) & (lon <= east) & (lat >= south) & (lat <= north))
    if len(at) <= _KEPT_WHOLE:
        return len(at), at
    across = ((lon[at] - west) / (east - west or 1) * _CELLS).astype(int)
    up = ((lat[at] - south) / (north - south or 1) * _CELLS).astype(int)
    first = np.full((_CELLS + 1) ** 2, len(lon))
    np.minimum.at(first, across * (_CELLS + 1) + up, at)
    return len(at), np.sort(first[first < len(lon)])


def _labels(part: SeriesPart, rows: Ints, *, is_numbered: bool) -> list[str]:
    """Each point's row and time."""
    numbers = [f"row {row:,}" * is_numbered for row in part.source_rows(rows).tolist()]
    if part.time is None:
        return numbers
    clocks = part.time.stamps(part.time.utc[rows]).tz_localize(None).asi8
    return [
        f"{row} · {clock_label(at)}".strip(" ·") for row, at in zip(numbers, clocks, strict=True)
    ]
