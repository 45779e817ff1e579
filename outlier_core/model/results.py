"""What detection and cleaning hand on: sparse findings, and a patch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..checks.base import Detector, Readings, Verdict
from .arrays import Floats, Ints
from .summary import PickedModel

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
class Detection:
    """Rows count within the table that was checked."""

    findings: pd.DataFrame
    outvoted: pd.DataFrame
    """Flags that lost the vote, in the same columns."""
    untested: list[Gap] = field(default_factory=list)
    models: list[PickedModel] = field(default_factory=list)


class Edit(NamedTuple):
    """New values for a column's rows, which rise. NaN blanks a cell."""

    rows: Ints
    values: Floats

    @staticmethod
    def joined(edits: Sequence["Edit"]) -> "Edit":
        rows, first = np.unique(np.concatenate([edit.rows for edit in edits]), return_index=True)
        return Edit(rows, np.concatenate([edit.values for edit in edits])[first])


@dataclass(frozen=True)
class Patch:
    """All that cleaning does to a table, by row number."""

    edits: dict[str, Edit]
    dropped: Ints
    flagged: Ints

    @staticmethod
    def joined(patches: Sequence["Patch"]) -> "Patch":
        """One patch from those of separate rows."""
        names = dict.fromkeys(name for patch in patches for name in patch.edits)
        edits = {n: Edit.joined([p.edits[n] for p in patches if n in p.edits]) for n in names}
        nothing = np.empty(0, int)
        dropped = np.sort(np.concatenate([nothing, *(patch.dropped for patch in patches)]))
        flagged = np.sort(np.concatenate([nothing, *(patch.flagged for patch in patches)]))
        return Patch(edits, dropped, flagged)

    def renumbered(self, number: Callable[[Ints], Ints]) -> "Patch":
        edits = {name: Edit(number(rows), values) for name, (rows, values) in self.edits.items()}
        return Patch(edits, number(self.dropped), number(self.flagged))


@dataclass(frozen=True)
class Remark:
    """Something worth knowing that is no outlier, such as gaps in a series."""

    subject: str
    """What is counted: "Repeated times"."""
    count: int
    first: pd.Timestamp

    def __str__(self) -> str:
        return (
            f"{self.subject}: {self.count:,}, {'at' if self.count == 1 else 'from'} {self.first}."
        )


def with_excluded(findings: pd.DataFrame, excluded: pd.DataFrame | None) -> pd.DataFrame:
    """All findings of a run: the checked table's, then those kept out of it."""
    if excluded is None or excluded.empty:
        return findings
    return pd.concat([findings, excluded], ignore_index=True)
