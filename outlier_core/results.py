"""What detection and cleaning hand on: sparse findings, and a patch."""

from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from .arrays import Floats, Ints
from .detectors.base import Detector, Readings, Verdict

FINDING_COLUMNS = (
    *("row", "key", "time", "group", "column", "value", "detector", "score"),
    *("expected", "lower", "upper", "cause", "reason", "action", "new_value"),
)
"""The columns of findings.csv: a line for each value and detector, so two for a point.

`row` is missing for raw values that resampling kept out of the checked table. `value` is NaN where
the cell is no number. `action` is a cleaning action, `accepted`, or `excluded` from an aggregate.

In memory, findings also have:
  text      the cell as written, where it is no number
  subject   what was judged: a column's name, or the names of a point's or row's columns
  severity  how many times its cutoff the score is; infinite for rules, sentinels and invalid cells
  rank      the row's place in its group's time order: consecutive flags have consecutive ranks
  new       whether no earlier run had this finding
"""


@dataclass(frozen=True)
class Trial:
    """One detector's full verdict on one subject. It lives only until it is reduced."""

    name: str
    """The detector as findings name it: its method, numbered if the method is listed twice."""
    detector: Detector
    readings: Readings
    verdict: Verdict
    rows: Ints | None
    """Each reading's row in the table. None if they are the same."""

    @property
    def subject(self) -> str:
        return ", ".join(self.readings.names)

    def table_rows(self, at: Ints) -> Ints:
        return at if self.rows is None else self.rows[at]


@dataclass(frozen=True)
class Gap:
    """Values that a detector could not test."""

    detector: str
    columns: tuple[str, ...]
    rows: Ints
    reasons: dict[str, int]


@dataclass(frozen=True)
class Choice:
    """A model that a detector picked from the data."""

    detector: str
    subject: str
    model: str
    groups: int


@dataclass(frozen=True)
class Detection:
    """Rows count within the table that was checked."""

    findings: pd.DataFrame
    outvoted: pd.DataFrame
    """Flags that lost the vote, in the same columns."""
    untested: list[Gap] = field(default_factory=list)
    choices: list[Choice] = field(default_factory=list)


class Edit(NamedTuple):
    """New values for a column's rows, which rise. NaN blanks a cell."""

    rows: Ints
    values: Floats


@dataclass(frozen=True)
class Patch:
    """All that cleaning does to a table, by row number."""

    edits: dict[str, Edit]
    dropped: Ints
    flagged: Ints
