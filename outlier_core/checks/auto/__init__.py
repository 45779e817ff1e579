"""The default detector: a model for each kind of data, and tests that name a fault's cause."""

from .detector import Auto

__all__ = ["Auto"]
