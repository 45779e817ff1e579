"""The rows of a table from some moment on, and those that have no time."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta


@dataclass(frozen=True)
class Window:
    column: str
    since: datetime
    """With a zone only if the column's cells have one."""
    is_text: bool = False
    """Whether the source spells its times, in ISO order."""
    prunes_folders: bool = False
    """Whether folders such as `date=2024-05-01` are known to hold nothing later than they say."""

    @property
    def literal(self) -> str:
        return (self.since.astimezone(UTC) if self.since.tzinfo else self.since).isoformat(" ")

    @property
    def first_day(self) -> date:
        """No row's own clock shows an earlier one."""
        return (self.since - timedelta(days=bool(self.since.tzinfo))).date()

    def skips(self, file_name: str) -> bool:
        last = last_day_of(file_name) if self.prunes_folders else None
        return last is not None and last < self.first_day


def last_day_of(file_name: str) -> date | None:
    """The last day that a file's folders stand for, if they name any."""
    folders = {key.lower(): it for key, it in re.findall(r"([^/=]+)=([^/]*)/", file_name)}
    try:
        for value in folders.values():
            if re.fullmatch(r"\d{4}-\d\d-\d\d", value):
                return date.fromisoformat(value)
        year, month = int(folders["year"]), int(folders.get("month", 12))
        if "month" in folders and "day" in folders:
            return date(year, month, int(folders["day"]))
        return date(year + month // 12, month % 12 + 1, 1) - timedelta(days=1)
    except (KeyError, ValueError):
        return None
