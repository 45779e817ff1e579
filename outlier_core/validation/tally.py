"""The counts that gates and drift judge. Those of separate groups add up."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from ..config.dataset import Dataset
from ..model.arrays import Mask, distinct
from ..model.results import Gap
from ..model.table import Table
from ..stages.clean import KEEPS_VALUE


@dataclass(frozen=True)
class Tally:
    rows: int = 0
    outlier_rows: int = 0
    changed_rows: int = 0
    """Changed or dropped, but for sentinels and invalid values that were only blanked."""
    untested: int = 0
    readings: Counter[str] = field(default_factory=Counter)
    """The valid values in each checked column."""
    groups: list[str] = field(default_factory=list)

    @classmethod
    def of(
        cls, table: Table, findings: pd.DataFrame, gaps: list[Gap], dataset: Dataset, within: Mask
    ) -> Self:
        rows, action = findings["row"].to_numpy(), findings["action"]
        no_reading = findings["cause"].isin(["sentinel", "invalid"]) & (action == "blank")
        readings, untested = Counter[str](), 0
        for name in dataset.numbers:
            readings[name] = int(np.count_nonzero(~np.isnan(table.columns[name].values) & within))
            if skipped := [gap.rows for gap in gaps if name in gap.columns]:
                mask = np.zeros(table.size, bool)
                mask[np.concatenate(skipped)] = True
                untested += int((mask & within & ~np.isnan(table.columns[name].values)).sum())
        groups = []
        if table.groups:
            sizes = np.bincount(table.groups.codes[within], minlength=table.group_count)
            groups = table.groups.labels.filter(sizes > 0).to_pylist()
        return cls(
            rows=int(np.count_nonzero(within)),
            outlier_rows=len(distinct(rows[within[rows] & (action != "accepted")])),
            changed_rows=len(
                distinct(rows[within[rows] & ~action.isin(KEEPS_VALUE) & ~no_reading])
            ),
            untested=untested,
            readings=readings,
            groups=groups,
        )

    def __add__(self, other: "Tally") -> "Tally":
        readings = self.readings.copy()
        readings.update(other.readings)  # unlike +, this keeps the columns with none
        return Tally(
            self.rows + other.rows,
            self.outlier_rows + other.outlier_rows,
            self.changed_rows + other.changed_rows,
            self.untested + other.untested,
            readings,
            self.groups + other.groups,
        )

    def missing_share(self, column: str) -> float:
        return 1 - self.readings[column] / self.rows if self.rows else 0.0
