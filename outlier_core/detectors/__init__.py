"""One file a method. To add one, write its class and list it here."""

from typing import Annotated

from pydantic import Field

from .auto import Auto
from .esd import Esd
from .flatline import Flatline
from .geo_bounds import GeoBounds
from .geo_mad import GeoMad
from .geo_neighbors import GeoNeighbors
from .geo_speed import GeoSpeed
from .hampel import Hampel
from .mahalanobis import Mahalanobis
from .modified_zscore import ModifiedZScore
from .range import Range
from .seasonal import Seasonal
from .tukey import Tukey
from .zscore import ZScore

AnyDetector = Annotated[
    Auto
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
    | GeoBounds,
    Field(discriminator="method"),
]

__all__ = ["AnyDetector", "Auto"]
