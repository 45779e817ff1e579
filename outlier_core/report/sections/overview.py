"""Columns and groups ranked by their outliers, each with a strip of when those fell."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...model.arrays import NO_TIME
from ...model.finding import Findings, firsts
from ...model.wording import group_name
from ..profile.table import Profile
from ..timeline import Timeline

_CELLS, _SHADES = 48, 4
_FEWEST, _MOST = 3, 16


@dataclass(frozen=True)
class Strip:
    name: str
    outliers: int
    rows: int
    shades: list[int]
    """For each span of time, 0 if it has no outlier and up to _SHADES if it has the most."""


@dataclass(frozen=True)
class HeatMap:
    noun: str
    total: int
    strips: list[Strip]
    ends: tuple[str, str]
    most: int


def heat_maps(findings: Findings, profile: Profile) -> list[HeatMap]:
    flags = findings[findings.in_table & findings.is_outlier]
    if not len(flags) or profile.span is None:
        return []
    maps = []
    subjects = [(c.name, c.name, c.outliers, profile.rows) for c in profile.columns.values()]
    subjects += [(p.lon.name, p.name, p.lon.outliers, profile.rows) for p in profile.points]
    if len(subjects) >= _FEWEST:
        maps.append(_heat_map("column", len(subjects), subjects, flags, profile))
    if profile.group_count > 1:
        groups = [(g.label, group_name(g.label), g.outliers, g.rows) for g in profile.groups]
        maps.append(_heat_map("group", profile.group_count, groups, flags, profile))
    return [heat for heat in maps if heat.strips]


def _heat_map(
    by: str,
    total: int,
    items: list[tuple[str, str, int, int]],
    flags: Findings,
    profile: Profile,
) -> HeatMap:
    """Each item is its cell in the findings' column `by`, its name, its outliers and its rows."""
    assert profile.span
    (first, last), timeline = profile.span, Timeline.of(profile)
    worst = sorted((item for item in items if item[2]), key=lambda item: -item[2])[:_MOST]
    flags = flags[firsts(getattr(flags, by), flags.row)]
    line = pd.Index([item[0] for item in worst], dtype=object).get_indexer(getattr(flags, by))
    at = timeline.positions(flags)
    shown = (line >= 0) & (at != NO_TIME)
    cell = ((at[shown] - first) / (last - first + 1) * _CELLS).astype(int).clip(0, _CELLS - 1)
    counts = np.bincount(line[shown] * _CELLS + cell, minlength=len(worst) * _CELLS)
    most = int(counts.max(initial=1))
    shades = np.ceil(np.log1p(counts) / np.log1p(most) * _SHADES).astype(int).reshape(-1, _CELLS)
    strips = [Strip(*item[1:], row) for item, row in zip(worst, shades.tolist(), strict=True)]
    return HeatMap(by, total, strips, (timeline.label(first), timeline.label(last)), most)
