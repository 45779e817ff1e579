"""The groups with the most outliers. A partition holds whole groups, so these lists merge."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ...model.arrays import Ints
from ...model.table import Table


@dataclass(frozen=True)
class GroupCount:
    label: str
    rows: int
    outliers: int


def worst_groups(table: Table, outliers: Ints, most: int) -> dict[int, GroupCount]:
    """By group code, worst first. A table without groups is one group."""
    if table.groups is None:
        return {0: GroupCount("", table.size, len(outliers))}
    sizes = np.diff(table.offsets)
    counts = np.bincount(table.groups.codes[outliers], minlength=table.group_count)
    return {
        code: GroupCount(table.groups.labels[code].as_py(), int(sizes[code]), int(counts[code]))
        for code in np.lexsort((-sizes, -counts))[:most].tolist()
    }


def worst(groups: Iterable[GroupCount], most: int) -> list[GroupCount]:
    return sorted(groups, key=lambda group: (-group.outliers, -group.rows, group.label))[:most]


def rows_of(table: Table, code: int) -> Ints | None:
    """A group's rows in time order. None for all of the table's rows, as they lie."""
    if table.group_count == 1:
        return None
    start, stop = table.offsets[code : code + 2]
    return np.arange(start, stop) if table.order is None else table.order[start:stop]
