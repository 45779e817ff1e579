"""The default detector: a model for each kind of data, and tests that name a fault's cause."""

from .detector import Auto
from .parts import Drift, Extreme, Inconsistent, Noise, Offset, Spike, Stuck, UnitSlip

__all__ = [
    "Auto",
    "Drift",
    "Extreme",
    "Inconsistent",
    "Noise",
    "Offset",
    "Spike",
    "Stuck",
    "UnitSlip",
]
