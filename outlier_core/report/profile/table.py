"""The profile of a checked table, or of one partition of it."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from datetime import tzinfo
from typing import TypeVar

import numpy as np

from ...config.dataset import Dataset
from ...config.report import Report
from ...model.arrays import NO_TIME, Ints, distinct
from ...model.finding import Findings, indices
from ...model.patch import Patch
from ...model.table import Table
from .columns import ColumnProfile, merge_columns, profile_column
from .distribution import Distribution
from .forecast import Forecast, merge_forecasts
from .groups import GroupCount, worst, worst_groups
from .points import PointProfile, merge_points, profile_points
from .scores import ScoreProfile, merge_scores
from .trace import usual_span

_GROUPS_LISTED = 12
T = TypeVar("T")


@dataclass(frozen=True)
class Profile:
    rows: int
    timed: bool
    zone: tzinfo | None
    span: tuple[int, int] | None
    """The first and last time, or row number. None if no row has one."""
    group_count: int
    groups: list[GroupCount]
    """The worst ones. Empty if the table has no groups."""
    columns: dict[str, ColumnProfile]
    points: list[PointProfile]
    scores: list[ScoreProfile]
    forecast: Forecast | None = None

    def distribution(self, column: str) -> Distribution:
        """Of a measured column's readings, before cleaning."""
        return self.columns[column].before

    def scores_of(self, columns: tuple[str, ...]) -> list[ScoreProfile]:
        """Of each detector that gave these columns any finite score."""
        return [one for one in self.scores if one.columns == columns and one.distribution.count]

    def drawn_columns(self, report: Report) -> list[ColumnProfile]:
        """The columns that get figures, worst first."""
        outliers = {name: c.outliers for name, c in self.columns.items() if c.before.count}
        return [self.columns[name] for name in _columns_to_draw(outliers, report)]


def profile_table(
    table: Table, findings: Findings, patch: Patch, scores: list[ScoreProfile], dataset: Dataset
) -> Profile:
    flags = findings[findings.in_table & findings.is_outlier]
    rows = flags.row
    by_column = indices(flags.column)

    def outliers(*columns: str) -> Ints:
        return distinct(*(rows[by_column.get(name, rows[:0])] for name in columns))

    flagged = {name: outliers(name) for name in dataset.columns or []}
    read = {n: len(r) for n, r in flagged.items() if not np.isnan(table.columns[n].values).all()}
    # A partition cannot know which columns will be the worst of the whole table.
    detailed = flagged if table.source_rows is not None else _columns_to_draw(read, dataset.report)
    return Profile(
        table.size,
        table.time is not None,
        table.time.zone if table.time else None,
        _span(table),
        table.group_count,
        list(worst_groups(table, patch.flagged, _GROUPS_LISTED).values()) if table.groups else [],
        {
            name: profile_column(
                table, name, found, patch, dataset.report.lag if name in detailed else None
            )
            for name, found in flagged.items()
        },
        [profile_points(table, geo.columns, outliers(*geo.columns), patch) for geo in dataset.geo],
        [replace(it, reach=None, expected=None) for it in scores],
    )


def merge_profiles(parts: list[Profile]) -> Profile:
    if len(parts) == 1:
        return parts[0]
    spans = [part.span for part in parts if part.span]
    columns = _grouped_by((c for part in parts for c in part.columns.values()), lambda c: c.name)
    points = _grouped_by((p for part in parts for p in part.points), lambda p: p.columns)
    scores = _grouped_by((s for part in parts for s in part.scores), lambda s: (s.name, s.columns))
    return Profile(
        sum(part.rows for part in parts),
        parts[0].timed,
        parts[0].zone,
        (min(first for first, _ in spans), max(last for _, last in spans)) if spans else None,
        sum(part.group_count for part in parts),
        worst((group for part in parts for group in part.groups), _GROUPS_LISTED),
        {same[0].name: merge_columns(same) for same in columns},
        [merge_points(same) for same in points],
        [merge_scores(same) for same in scores],
        merge_forecasts([part.forecast for part in parts]),
    )


def _columns_to_draw(outliers: dict[str, int], report: Report) -> list[str]:
    ranked = sorted(outliers, key=lambda name: -outliers[name])
    if report.columns is None:
        return ranked[: report.max_columns]
    return [name for name in ranked if name in report.columns]


def _span(table: Table) -> tuple[int, int] | None:
    if not table.size:
        return None
    if table.time is None:
        first, last = table.numbered(np.array([0, table.size - 1]))
        return int(first), int(last)
    time = table.time.utc
    if time.min() == NO_TIME:
        time = time[time != NO_TIME]
    return usual_span(time) if len(time) else None


def _grouped_by(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    found: dict[Hashable, list[T]] = {}
    for item in items:
        found.setdefault(key(item), []).append(item)
    return list(found.values())
