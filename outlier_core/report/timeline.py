"""Where a row lies on a page's time scales: at its time, or its number if the table has no time."""

import re
from dataclasses import dataclass
from datetime import tzinfo

import numpy as np

from ..model.arrays import NO_TIME, Ints
from ..model.finding import Findings
from ..model.table import Times
from ..model.wording import moment
from .profile.table import Profile


@dataclass(frozen=True)
class Timeline:
    timed: bool
    zone: tzinfo | None

    @classmethod
    def of(cls, profile: Profile) -> "Timeline":
        return cls(profile.timed, profile.zone)

    def positions(self, findings: Findings) -> Ints:
        return findings.time if self.timed else findings.row

    def label(self, position: int) -> str:
        if not self.timed:
            return f"row {position:,}"
        if position == NO_TIME:
            return "no time"
        return moment(Times(np.empty(0, np.int64), self.zone).stamps(np.array([position]))[0])


def row_name(key: str, row: int) -> str:
    """The key, unless it is only a hash of the row's content, which helps nobody to find it."""
    return f"row {row:,}" if re.fullmatch("#[0-9a-f]{16}|", key) else key
