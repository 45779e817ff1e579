"""A detector's scores over time, against its threshold."""

from collections.abc import Iterator

import numpy as np

from ...model.wording import number, shorten
from ..charts import axes, inks
from ..charts.panel import Figure, Panel
from ..profile.scores import ScoreProfile
from .timeline import Timeline


def over_time(scores: ScoreProfile, timeline: Timeline) -> Iterator[Figure]:
    passed, flagged = scores.passed, scores.flagged
    if not len(positions := np.concatenate([passed.x, flagged.x])):
        return
    panel = Panel(timeline.axis(positions), axes.linear(*score_range(scores), "Score"))
    timeline.draw(panel, passed, "Passed", joined=False)
    for limit in limits(scores):
        panel.level(limit, inks.LIMIT, f"Threshold {number(abs(limit), 3)}")
    ends = np.concatenate([flagged.low, flagged.high])
    panel.dots(np.tile(timeline.x(flagged.x), 2), ends, inks.outlier(len(flagged.x)), "Flagged")
    panel.note_off_scale(panel.y, *scores.distribution.values[[0, -1]])
    title = f"{shorten(scores.subject)}: scores of {scores.name}"
    yield Figure("scores", scores.subject, title, [panel], wide=True, variant=scores.name)


def limits(scores: ScoreProfile) -> list[float]:
    """The threshold, on each side of zero that the scores can reach."""
    if not scores.cutoff:
        return []
    return [scores.cutoff, -scores.cutoff] if scores.distribution.values[0] < 0 else [scores.cutoff]


def score_range(scores: ScoreProfile) -> tuple[float, float]:
    """Wide enough for the thresholds, and never so wide that they run together."""
    if not scores.cutoff:
        return scores.distribution.bulk()
    values = scores.distribution.values
    shown = np.append(values[np.abs(values) <= 6 * scores.cutoff], np.multiply(limits(scores), 1.2))
    return min(0, shown.min()), shown.max()
