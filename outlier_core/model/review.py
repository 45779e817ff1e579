"""A review: a person's verdict on some values."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

ReviewVerdict = Literal["good", "bad", "offset", "drift"]

REVIEW_COLUMNS = ("from", "to", "key", "group", "column", "verdict", "value", "note")
"""The columns of a reviews file."""


@dataclass(frozen=True)
class Review:
    """One line of a reviews file. An empty text or a missing time matches everything."""

    line: int
    """In the file, from 1."""
    verdict: ReviewVerdict
    start: datetime | None = None
    to: datetime | None = None
    """Both ends are included. Times are on the data's clock unless they name an offset."""
    key: str = ""
    group: str = ""
    column: str = ""
    """These three are spelled as in findings."""
    value: float | None = None
    """What `offset` adds, or what `drift` adds by its end."""
    note: str = ""
