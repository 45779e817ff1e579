"""Turns columns of a table into what a check judges."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from ..config.dataset import Dataset
from ..model.arrays import Floats, Ints
from ..model.table import Table, pick
from ..stats import grouped
from ..stats.circle import Circle
from ..stats.readings import Readings


def readings_of(
    table: Table, names: tuple[str, ...], dataset: Dataset, *, timed: bool, joint: bool = False
) -> tuple[Readings, Ints | None]:
    """The rows that hold real readings in all these columns, and their place in the table."""
    columns = [table.columns[name] for name in names]
    times = table.time if timed else None
    usable = table.timed() if times else np.ones(table.size, bool)
    for column in columns:
        usable &= ~np.isnan(column.values)
        if column.filled is not None:
            usable &= ~column.filled
    for codes in table.codes:
        if codes.column in names and not codes.are_judged:
            usable[codes.rows] = False
    rows, offsets = table.in_order(usable)
    values = [pick(column.values, rows) for column in columns]
    single = len(names) == 1 and not joint
    readings = Readings(
        values[0] if single else np.column_stack(values),
        offsets,
        period=dataset.circular.get(names[0]) if single else None,
        names=names,
    )
    if times:
        time = pick(times.utc, rows)
        local = pick(times.local, rows) if times.zone else time
        readings = replace(readings, time=time, local_time=local)
    return readings, rows


def with_reference(own: Readings, trusted: Readings, table: Table, reference: Table) -> Readings:
    """What to learn from: each group's rows in the reference, or its own if that has none."""
    places = np.zeros(1, int)
    if table.groups and reference.groups:
        found = pc.index_in(table.groups.labels, value_set=reference.groups.labels)
        places = np.asarray(found.fill_null(-1), int)
    starts, sizes = trusted.offsets[places], np.append(np.diff(trusted.offsets), 0)[places]
    is_reference = sizes > 0
    starts = np.where(is_reference, starts, len(trusted) + own.offsets[:-1])
    sizes = np.where(is_reference, sizes, np.diff(own.offsets))
    rows = grouped.ranges(starts, sizes)
    names = ["values"] + (["time", "local_time"] if trusted.time is not None else [])
    arrays: dict[str, Any] = {
        n: np.concatenate([getattr(trusted, n), getattr(own, n)])[rows] for n in names
    }
    return replace(
        trusted,
        offsets=grouped.offsets_of(sizes),
        names=own.names,
        is_reference=is_reference,
        **arrays,
    )


def circle_of(name: str, values: Floats, dataset: Dataset) -> Circle | None:
    """None for a plain column."""
    if any(pair.lon == name for pair in dataset.geo):
        return Circle.of(values, 360, signed=True)
    return Circle.of(values, dataset.circular[name]) if name in dataset.circular else None
