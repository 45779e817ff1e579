"""One file a method. To add one, write its class and list it here."""

from typing import Annotated

from pydantic import Field

from .auto import Auto
from .geo_mad import GeoMad
from .modified_zscore import ModifiedZScore
from .range import Range
from .tukey import Tukey
from .zscore import ZScore

AnyDetector = Annotated[
    Auto | Tukey | ZScore | ModifiedZScore | GeoMad | Range, Field(discriminator="method")
]

__all__ = ["AnyDetector", "Auto"]
