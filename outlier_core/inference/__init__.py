"""Works out what a source's columns are: measurements, ids, the time, points and groups."""

from .guess import Guess, guess_roles
from .measured import coded_columns, measured_columns

__all__ = ["Guess", "coded_columns", "guess_roles", "measured_columns"]
