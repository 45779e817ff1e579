"""A run's figures: one file a kind."""

import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from ...config.dataset import Dataset
from ...model.finding import Findings
from ..charts.panel import Drawn, Figure, tolerates_overflow
from ..profile.table import Profile
from . import boxes, histograms, lag, maps, scores, series
from .timeline import Timeline

_MOST_MAPS = 4


@tolerates_overflow
def draw_figures(profile: Profile, found: Findings, dataset: Dataset, folder: Path) -> list[Drawn]:
    findings = found.to_frame().assign(severity=found.severity, value=found.value)
    drawn, stems = [], dict[str, str]()
    for figure in _figures(profile, findings, dataset):
        from ..charts.png import write_png  # matplotlib is slow to import, and pages need none

        if figure.subject not in stems:
            stem = _plain(figure.subject) or "column"
            stems[figure.subject] = f"{stem}-{len(stems) + 1}" if stem in stems.values() else stem
        name = "-".join(filter(None, (stems[figure.subject], figure.kind, _plain(figure.variant))))
        drawn.append(Drawn(figure, f"figures/{name}.png"))
        (folder / "figures").mkdir(parents=True, exist_ok=True)
        write_png(figure, folder / drawn[-1].path)
    return drawn


def _plain(text: str) -> str:
    """What is safe in a file's name on any system."""
    return "_".join(re.findall("[a-z0-9]+", text.lower()))[:50]


def _figures(profile: Profile, findings: pd.DataFrame, dataset: Dataset) -> Iterator[Figure]:
    report, timeline = dataset.report, Timeline.of(profile)
    columns, points = profile.detailed(report), profile.points[:_MOST_MAPS]
    for column in columns:
        own = findings.loc[(findings["column"] == column.name) & findings["row"].notna()]
        if report.draws("series"):
            yield from series.over_time(column, own, timeline, bool(dataset.group_by))
        if report.draws("cleaning") and (column.changed or report.figures):
            yield from series.cleaning(column, own, timeline, bool(dataset.group_by))
        if report.draws("histogram"):
            yield histograms.of_values(column, report.bins)
        if report.draws("box"):
            yield boxes.box(column, dataset)
        if report.draws("boxen"):
            yield boxes.boxen(column, report.depth)
        if report.draws("violin"):
            yield boxes.violin(column)
        if report.draws("lag"):
            yield from lag.lag_plot(column, report.lag)
    if report.draws("map"):
        for cloud in points:
            yield from maps.before_and_after(cloud, findings)
    joint = [s.subject for s in profile.scores if "rows" in s.check.judges]
    for subject in dict.fromkeys([*(c.name for c in columns), *(p.name for p in points), *joint]):
        judged = [s for s in profile.scores if s.subject == subject and s.distribution.count]
        if report.draws("scores"):
            for one in judged:
                yield from scores.over_time(one, timeline)
        if judged and report.draws("score_histogram"):
            yield histograms.of_scores(judged, report.bins)


__all__ = ["Drawn", "draw_figures"]
