"""The counts that gates judge. Those of separate groups add up."""

from collections import Counter
from dataclasses import dataclass, field, fields
from typing import Self

import numpy as np

from ..config.dataset import Dataset
from ..model.arrays import Mask, distinct, mask_of
from ..model.finding import Findings
from ..model.table import Table
from ..model.terms import CORRECTED
from ..stages.trial import UntestedRows


@dataclass(frozen=True)
class Tally:
    rows: int = 0
    outlier_rows: int = 0
    changed_rows: int = 0
    """Changed or dropped by cleaning, but for invalid values that were only blanked."""
    repaired_rows: int = 0
    """The same, and without the sentinels that were only blanked."""
    untested: int = 0
    readings: Counter[str] = field(default_factory=Counter)
    """The valid values in each checked column."""
    texts: Counter[str] = field(default_factory=Counter)
    """The cells that hold text in each."""

    @classmethod
    def of(
        cls,
        table: Table,
        findings: Findings,
        untested: list[UntestedRows],
        dataset: Dataset,
        within: Mask,
    ) -> Self:
        found = findings[within[findings.row]]
        blanked = found.action == "blank"
        changed = found.is_changed & (found.action != CORRECTED) & (found.cause != "rule")
        readings, skipped = Counter[str](), 0
        for name in dataset.numbers:
            held = ~np.isnan(table.columns[name].values) & within
            readings[name] = int(np.count_nonzero(held))
            if rows := [it.rows for it in untested if name in it.columns]:
                skipped += int(np.count_nonzero(mask_of(distinct(*rows), table.size) & held))
        return cls(
            rows=int(np.count_nonzero(within)),
            outlier_rows=len(distinct(found.row[found.is_outlier])),
            changed_rows=len(
                distinct(found.row[changed & ~(blanked & (found.cause == "invalid"))])
            ),
            repaired_rows=len(distinct(found.row[changed & ~(blanked & ~found.is_reading)])),
            untested=skipped,
            readings=readings,
            texts=Counter(
                found.column[(found.cause == "invalid") & np.isnan(found.value)].tolist()
            ),
        )

    def __add__(self, other: "Tally") -> "Tally":
        sums = {it.name: getattr(self, it.name) + getattr(other, it.name) for it in fields(self)}
        sums["readings"] = self.readings.copy()
        sums["readings"].update(other.readings)  # unlike +, this keeps the columns with none
        return Tally(**sums)
