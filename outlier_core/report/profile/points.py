"""One pair of coordinate columns, before and after cleaning."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...model.arrays import Floats, Ints
from ...model.patch import Patch
from ...model.table import Table
from ...stats.batches import slices
from .cloud import Cloud
from .columns import ColumnProfile, merge_columns, profile_column


@dataclass(frozen=True)
class PointProfile:
    """The clouds hold the points that were not flagged. The others are in the findings."""

    lon: ColumnProfile
    lat: ColumnProfile
    before: Cloud
    after: Cloud

    @property
    def columns(self) -> tuple[str, str]:
        return self.lon.name, self.lat.name

    @property
    def changed(self) -> bool:
        return self.lon.changed or self.lat.changed

    @property
    def name(self) -> str:
        return ", ".join(self.columns)


def profile_points(
    table: Table, columns: tuple[str, str], outliers: Ints, patch: Patch
) -> PointProfile:
    lon, lat = (table.columns[name].values for name in columns)
    kept = ~(np.isnan(lon) | np.isnan(lat))
    kept[outliers] = False

    def thinned() -> Cloud:
        parts = ((lon[part][kept[part]], lat[part][kept[part]]) for part in slices(len(kept)))
        return _joined([Cloud.of(unwrapped(x), y) for x, y in parts])

    before = after = thinned()
    if len(patch.dropped):
        kept[patch.dropped] = False
        after = thinned()
    east, north = (profile_column(table, name, outliers, patch, None) for name in columns)
    return PointProfile(east, north, before, after)


def merge_points(parts: Sequence[PointProfile]) -> PointProfile:
    return PointProfile(
        merge_columns([part.lon for part in parts]),
        merge_columns([part.lat for part in parts]),
        _joined([part.before for part in parts]),
        _joined([part.after for part in parts]),
    )


def unwrapped(lon: Floats) -> Floats:
    """Longitudes from −180 or from 0, whichever keeps them together."""
    if not len(lon) or np.ptp(lon) < 180:
        return lon
    atlantic, pacific = wrap_longitude(lon, 0), wrap_longitude(lon, 180)
    return pacific if np.ptp(pacific) < 0.75 * np.ptp(atlantic) else atlantic


def wrap_longitude(lon: Floats, centre: float) -> Floats:
    """The same meridians, numbered within 180 degrees of the centre."""
    return lon - 360 * np.round((lon - centre) / 360)


def _joined(clouds: Sequence[Cloud]) -> Cloud:
    if len(clouds) == 1:
        return clouds[0]
    x, y, counts = zip(*((cloud.x, cloud.y, cloud.counts) for cloud in clouds), strict=True)
    return Cloud.of(unwrapped(np.concatenate(x)), np.concatenate(y), np.concatenate(counts))
