"""One file a method. To add one, write its class and list it here."""

from typing import Annotated

from pydantic import Field

from .auto import Auto, Drift, Extreme, Inconsistent, Noise, Offset, Spike, Stuck, UnitSlip
from .numbers.esd import Esd
from .numbers.mahalanobis import Mahalanobis
from .numbers.modified_zscore import ModifiedZScore
from .numbers.range import Range
from .numbers.tukey import Tukey
from .numbers.zscore import ZScore
from .points.geo_bounds import GeoBounds
from .points.geo_mad import GeoMad
from .points.geo_neighbors import GeoNeighbors
from .points.geo_speed import GeoSpeed
from .series.flatline import Flatline
from .series.hampel import Hampel
from .series.rate_of_change import RateOfChange
from .series.seasonal import Seasonal
from .times.bad_time import BadTime

AnyCheck = Annotated[
    Auto
    | Extreme
    | UnitSlip
    | Spike
    | Stuck
    | Offset
    | Noise
    | Inconsistent
    | Drift
    | BadTime
    | Tukey
    | ZScore
    | ModifiedZScore
    | Hampel
    | Seasonal
    | Esd
    | Mahalanobis
    | GeoMad
    | GeoNeighbors
    | GeoSpeed
    | Range
    | Flatline
    | RateOfChange
    | GeoBounds,
    Field(discriminator="method"),
]

__all__ = ["AnyCheck", "Auto"]
