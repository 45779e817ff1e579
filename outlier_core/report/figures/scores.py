"""A detector's scores over time, against its threshold."""

import numpy as np

from ...model.wording import number, shorten
from ..profile.cloud import Span
from ..profile.scores import ScoreProfile
from ..timeline import Timeline
from . import style
from .axes import number_axis
from .figure import ReportFigure
from .marks import off_scale_note, scatter
from .time_axis import TimeAxis


def scores_over_time(scores: ScoreProfile, timeline: Timeline) -> ReportFigure:
    passed, flagged = scores.passed, scores.flagged
    figure = ReportFigure(f"{shorten(scores.subject)}: scores of {scores.name}")
    ax = figure.add_panel()
    number_axis(ax.yaxis, score_range(scores), "Score")
    time = TimeAxis(figure, ax, timeline, np.concatenate([passed.x, flagged.x]))
    time.plot(passed, "Passed", joined=False)
    for limit in thresholds(scores):
        label = f"Threshold {number(abs(limit), 3)}"
        ax.plot(ax.get_xlim(), [limit, limit], label=label, **style.THRESHOLD)
    ends = np.concatenate([flagged.low, flagged.high])
    scatter(ax, np.tile(time.x(flagged.x), 2), ends, style.FLAGGED, "Flagged")
    figure.notes += off_scale_note(ax.get_ylim(), scores.distribution.values)
    return figure.arrange()


def thresholds(scores: ScoreProfile) -> list[float]:
    """The cutoff, on each side of zero that the scores can reach."""
    if not scores.cutoff:
        return []
    return [scores.cutoff, -scores.cutoff] if scores.distribution.values[0] < 0 else [scores.cutoff]


def score_range(scores: ScoreProfile) -> Span:
    """Wide enough for the thresholds, and never so wide that they run together."""
    if not scores.cutoff:
        return scores.distribution.bulk()
    values = scores.distribution.values
    near = values[np.abs(values) <= 6 * scores.cutoff]
    shown = np.append(near, np.multiply(thresholds(scores), 1.2))
    return min(0, shown.min()), shown.max()
