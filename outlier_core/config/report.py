"""The `report:` key: which figures to draw, and how."""

from .fields import Model


class Report(Model):
    """Which figures to draw, and their options."""
