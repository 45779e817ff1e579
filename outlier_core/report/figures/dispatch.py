"""From a figure's name to the function that draws it.

Import this module before the others that draw. Threads that enter matplotlib's circular imports
at different places can deadlock.
"""

from ...config.dataset import Dataset
from ...model.finding import Findings
from ..profile.closeups import CloseUp
from ..profile.table import Profile
from ..timeline import Timeline
from . import boxes, closeups, histograms, lag, maps, scores, series
from .axes import ignore_overflow
from .figure import ReportFigure
from .selection import FigureSpec


@ignore_overflow
def draw(spec: FigureSpec, profile: Profile, findings: Findings, dataset: Dataset) -> ReportFigure:
    report, timeline, grouped = dataset.report, Timeline.of(profile), bool(dataset.group_by)
    columns, name, judged = profile.columns, spec.subject, profile.scores_of(spec.columns)
    match spec.kind:
        case "series":
            return series.series(columns[name], findings, timeline, grouped)
        case "cleaning":
            return series.cleaning(columns[name], findings, timeline, grouped)
        case "histogram":
            return histograms.histogram(columns[name], report.bins)
        case "box":
            return boxes.box(columns[name], dataset)
        case "boxen":
            return boxes.boxen(columns[name], report.depth)
        case "violin":
            return boxes.violin(columns[name])
        case "lag":
            return lag.lag_plot(columns[name], report.lag)
        case "map":
            return maps.point_map(next(p for p in profile.points if p.name == name), findings)
        case "scores":
            return scores.scores_over_time(
                next(one for one in judged if one.name == spec.detector), timeline
            )
        case "score_histogram":
            return histograms.score_histogram(judged, report.bins)


@ignore_overflow
def draw_close_up(
    close_up: CloseUp,
    columns: tuple[str, ...],
    episode: Findings,
    findings: Findings,
    profile: Profile,
) -> ReportFigure:
    flags = findings[findings.subject == episode.subject[0]]
    if points := next((pair for pair in profile.points if pair.columns == columns), None):
        # The cloud pools all groups, and each is judged on its own.
        cloud = points.before if profile.group_count == 1 else None
        return closeups.point_close_up(close_up, episode, flags, cloud)
    return closeups.value_close_up(close_up, columns, episode, flags, Timeline.of(profile))
