"""Works out each value's flag, and counts the values that are estimates."""

from collections.abc import Sequence

import numpy as np

from ..config.dataset import Dataset
from ..model.arrays import distinct
from ..model.finding import Findings
from ..model.patch import Edit, Patch
from ..model.table import Table
from ..model.terms import CORRECTED
from ..model.value_flags import Flag
from .plan import subjects
from .trial import UntestedRows


def value_flags(
    table: Table, findings: Findings, untested: Sequence[UntestedRows], dataset: Dataset
) -> Patch:
    """The flags that are not `good`, as edits. A later step below wins over an earlier one."""
    edits = {}
    for name in dataset.numbers if dataset.value_flags else ():
        column, found = table.columns[name], findings[findings.column == name]
        skips = np.zeros(table.size, np.int16)
        for skipped in (it for it in untested if name in it.columns):
            skips[skipped.rows] += 1
        judges = sum(
            name in names for check in dataset.detectors for names in subjects(check, dataset)
        )
        flags = np.where(skips >= judges, np.int8(Flag.untested), np.int8(Flag.good))
        for codes in (it for it in table.codes if it.column == name and not it.are_judged):
            flags[codes.rows] = Flag.untested
        flags[np.isnan(column.values)] = Flag.missing
        if column.filled is not None:
            flags[column.filled] = Flag.estimated
        flags[found.row[found.action == CORRECTED]] = Flag.estimated
        flags[found.row[found.grade == "suspect"]] = Flag.suspect
        flags[found.row[found.grade == "fault"]] = Flag.fault
        flags[found.row[_is_repaired(found) & (found.action != CORRECTED)]] = Flag.estimated
        rows = np.flatnonzero(flags != Flag.good)
        edits[name] = Edit(rows, flags[rows])
    return Patch(edits, *np.empty((2, 0), np.int64))


def resampled_flags(table: Table, dataset: Dataset) -> Patch:
    """For a table that was resampled from the values that passed."""
    columns = [name for name in table.columns if name not in dataset.coordinates]
    checks = [it.model_copy(update={"columns": None}) for it in dataset.detectors]
    return value_flags(
        table,
        Findings.of(),
        [],
        dataset.model_copy(update={"columns": columns, "detectors": checks}),
    )


def count_estimates(table: Table, findings: Findings) -> int:
    """Values that were filled in, repaired or corrected."""
    count, changed = 0, findings[_is_repaired(findings)]
    for name, column in table.columns.items():
        filled = np.flatnonzero(False if column.filled is None else column.filled)
        count += len(distinct(changed.row[changed.column == name], filled))
    return count


def _is_repaired(found: Findings) -> np.ndarray:
    return np.asarray(
        found.is_changed
        & (found.action != "drop")
        & ~np.isnan(found.new_value)
        & (found.new_value != found.value)
    )
