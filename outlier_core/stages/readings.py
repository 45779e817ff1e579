"""Turns columns of a table into what a detector judges."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from ..checks.base import Detector, Readings, Verdict
from ..config.dataset import Dataset
from ..model.arrays import Ints
from ..model.table import Table, pick
from ..stats import grouped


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


def shared_groups(table: Table, reference: Table) -> Ints:
    """For each of the reference's groups, its number in the table, or -1."""
    if table.groups is None:
        return np.zeros(1, int)
    assert reference.groups
    found = pc.index_in(reference.groups.labels, value_set=table.groups.labels)
    return np.asarray(found.fill_null(-1), int)


def judge_against(detector: Detector, batch: Readings, trusted: Readings, shared: Ints) -> Verdict:
    """The batch's verdict from a detector that learns on the trusted readings."""
    trusted_groups = shared[grouped.numbers(trusted.offsets)]
    kept = trusted_groups >= 0
    batch_groups = grouped.numbers(batch.offsets)
    groups = np.concatenate([trusted_groups[kept], batch_groups])
    # A group that the reference lacks can only learn from itself.
    learn = np.concatenate([kept[kept], ~np.isin(batch_groups, trusted_groups)])
    fields = ["values"] + (["time", "local_time"] if trusted.time is not None else [])
    joined = {f: np.concatenate([getattr(trusted, f)[kept], getattr(batch, f)]) for f in fields}
    order = np.lexsort((joined.get("time", np.zeros(len(groups))), groups))
    verdict = detector.judge(
        Readings(
            offsets=np.searchsorted(groups[order], np.arange(len(batch.offsets))),
            learn=learn[order],
            period=batch.period,
            names=batch.names,
            **{field: values[order] for field, values in joined.items()},
        )
    )
    own = verdict.take(np.flatnonzero(order >= kept.sum()))
    untested = int(np.isnan(own.score).sum())
    return replace(own, untested={"; ".join(own.untested): untested} if untested else {})
