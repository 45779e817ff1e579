"""One measured column, before and after cleaning."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...model.arrays import Floats, Ints, Mask
from ...model.patch import Patch
from ...model.table import Table
from ...stages.patch import cleaned_values
from ...stats.batches import slices
from .cloud import Cloud
from .distribution import Distribution, sort_finite
from .groups import GroupCount, rows_of, worst, worst_groups
from .normality import Normality, lilliefors
from .trace import KEPT_WHOLE, Trace

_GROUPS_DRAWN = 3


@dataclass(frozen=True)
class Series:
    """One group's values over time. Long ones leave out the flags, which figures mark apart."""

    group: GroupCount
    before: Trace
    after: Trace


@dataclass(frozen=True)
class Detail:
    """What only a column's own figures need."""

    series: list[Series]
    lagged: Cloud
    lagged_flags: Cloud


@dataclass(frozen=True)
class ColumnProfile:
    """Values that resampling filled in count in no statistic."""

    name: str
    outliers: int
    missing: int
    changed: bool
    before: Distribution
    after: Distribution
    normality: Normality | None
    detail: Detail | None


def profile_column(
    table: Table, name: str, outliers: Ints, patch: Patch, lag: int | None
) -> ColumnProfile:
    """`outliers` are the column's flagged rows. Without a `lag`, it gets no detail."""
    column = table.columns[name]
    ordered = _sorted_readings(column.values.copy(), column.filled)
    before = after = Distribution.of_sorted(ordered)
    normality = lilliefors(before, ordered)
    del ordered
    changed = _is_changed(patch, name)
    cleaned = cleaned_values(table, patch, name) if changed else column.values
    detail = None if lag is None else _detail(table, column.values, cleaned, outliers, lag)
    if changed:
        after = Distribution.of_sorted(_sorted_readings(cleaned, column.filled))
    missing = int(np.count_nonzero(np.isnan(column.values)))
    return ColumnProfile(name, len(outliers), missing, changed, before, after, normality, detail)


def merge_columns(parts: Sequence[ColumnProfile]) -> ColumnProfile:
    before = Distribution.merge([part.before for part in parts])
    details = [part.detail for part in parts if part.detail]
    series = {one.group: one for detail in details for one in detail.series}
    return ColumnProfile(
        parts[0].name,
        sum(part.outliers for part in parts),
        sum(part.missing for part in parts),
        any(part.changed for part in parts),
        before,
        Distribution.merge([part.after for part in parts]),
        lilliefors(before),
        Detail(
            [series[group] for group in worst(series, _GROUPS_DRAWN)],
            Cloud.merge([detail.lagged for detail in details]),
            Cloud.merge([detail.lagged_flags for detail in details]),
        )
        if details
        else None,
    )


def _is_changed(patch: Patch, name: str) -> bool:
    return bool(len(patch.dropped) or (name in patch.edits and len(patch.edits[name].rows)))


def _sorted_readings(scratch: Floats, filled: Mask | None) -> Floats:
    if filled is not None:
        scratch[filled] = np.nan
    return sort_finite(scratch)


def _detail(table: Table, values: Floats, cleaned: Floats, outliers: Ints, lag: int) -> Detail:
    flagged = np.zeros(table.size, bool)
    flagged[outliers] = True
    series = []
    for code, group in worst_groups(table, outliers, _GROUPS_DRAWN).items():
        rows = rows_of(table, code)
        own = slice(None) if rows is None else rows
        leave_out = flagged[own] if group.rows > KEPT_WHOLE else None
        before = Trace.of(table, rows, values[own], leave_out)
        after = before if cleaned is values else Trace.of(table, rows, cleaned[own], leave_out)
        series.append(Series(group, before, after))
    return Detail(series, *_lagged(table, values, flagged, lag))


def _lagged(table: Table, values: Floats, flagged: Mask, lag: int) -> tuple[Cloud, Cloud]:
    """Each value against the one `lag` rows later in its group: good pairs, and flagged ones."""
    good, bad = [], []
    for part in slices(max(0, table.size - lag)):
        later = slice(part.start + lag, part.stop + lag)
        now, then = (rows if table.order is None else table.order[rows] for rows in (part, later))
        x, y, marked = values[now], values[then], flagged[now] | flagged[then]
        if table.groups:
            y = np.where(table.groups.codes[now] == table.groups.codes[then], y, np.nan)
        good.append(Cloud.of(x[~marked], y[~marked]))
        bad.append(Cloud.of(x[marked], y[marked]))
    return Cloud.merge(good), Cloud.merge(bad)
