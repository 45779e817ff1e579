"""Histograms of values and of scores."""

import math

import numpy as np

from ...model.arrays import Floats, Ints
from ...model.wording import number, shorten
from ..charts import axes, inks
from ..charts.panel import Figure, Panel
from ..profile.columns import ColumnProfile
from ..profile.distribution import Distribution
from ..profile.scores import ScoreProfile
from .scores import limits, score_range


def of_values(column: ColumnProfile, bins: int | None) -> Figure:
    values = column.before
    edges, counts = histogram(values, axes.linear(*values.bulk(), "", pad=0), bins)
    x = axes.linear(edges[0], edges[-1], column.name, pad=0.03)
    tallest = max(1, counts.max())
    panel = Panel(x, axes.linear(0, tallest * 1.08, "Values", whole=True, pad=0))
    # A lone value in a tail keeps a bar that can be seen.
    _bars(panel, edges, np.where(counts, counts.clip(tallest / 100), np.nan), inks.BAR, "Values")
    caption = ""
    if test := column.normality:
        grid = np.linspace(x.low, x.high, 120)
        density = np.exp(-0.5 * ((grid - values.mean) / values.deviation) ** 2)
        peak = values.count * (edges[1] - edges[0]) / values.deviation / math.sqrt(2 * math.pi)
        panel.line(grid, peak * density, inks.GUIDE, "Normal curve")
        caption = (
            f"{'Not normal' if test.rejected else 'Consistent with a normal distribution'}: "
            f"Lilliefors’ statistic is {test.statistic:.5f}, {p_value(test.p_value)}."
        )
    _mark_off_scale(panel, values, edges)
    return Figure("histogram", column.name, f"{shorten(column.name)}: histogram", [panel], caption)


def of_scores(judged: list[ScoreProfile], bins: int | None) -> Figure:
    panels = []
    for scores in judged:
        x = axes.linear(*score_range(scores), f"Score of {scores.name}", pad=0.03)
        edges, counts = _score_bins(scores, x, bins)
        panel = Panel(x, axes.counts(max(1, counts.max()), "Values (log scale)"))
        heights = np.log10(np.where(counts, counts, np.nan))
        past = np.abs(edges[1:] + edges[:-1]) / 2 > (scores.cutoff or np.inf)
        _bars(panel, edges, np.where(past, np.nan, heights), inks.BAR, "Passed")
        _bars(panel, edges, np.where(past, heights, np.nan), inks.OUTLIER_BAR, "Flagged")
        for limit in limits(scores):
            panel.line([limit, limit], [panel.y.low, panel.y.high], inks.LIMIT, "Threshold")
        _mark_off_scale(panel, scores.distribution, edges)
        panels.append(panel)
    subject = judged[0].subject
    return Figure("score_histogram", subject, f"{shorten(subject)}: histogram of scores", panels)


def histogram(values: Distribution, span: axes.Axis, bins: int | None) -> tuple[Floats, Ints]:
    """Edges and counts. Values on a lattice, such as whole numbers, get bars that fit it."""
    width, low = _bar_width(values, span, bins), span.low
    distinct = np.unique(values.values[(values.values >= span.low) & (values.values <= span.high)])
    grain = np.diff(distinct).min() if len(distinct) > 1 else 0
    if grain > width / 20 and len(distinct) < len(values.values) * 0.9:
        width = grain * max(1, round(width / grain))
        low = distinct[0] - grain / 2 - width * math.floor((distinct[0] - low) / width)
    edges = low + width * np.arange(math.floor((span.high - low) / width + 1e-6) + 2)
    return edges, np.diff(values.count_below(edges))


def _score_bins(scores: ScoreProfile, span: axes.Axis, bins: int | None) -> tuple[Floats, Ints]:
    """With an edge at each threshold, so that no bar holds both passed and flagged values."""
    values, width = scores.distribution, _bar_width(scores.distribution, span, bins or 45)
    if scores.cutoff:
        width = scores.cutoff / math.ceil(scores.cutoff / width)
    edges = width * np.arange(span.low // width, span.high // width + 2, dtype=np.float64)
    # A score on the threshold passes, and profiles hold scores in single precision.
    return edges, np.diff(values.count_below(edges * (1 + 1e-7)))


def _bar_width(values: Distribution, span: axes.Axis, bins: int | None) -> float:
    """Freedman and Diaconis' width, within what can be seen."""
    whole = span.high - span.low
    fitting = 2 * (values.quantile(0.75) - values.quantile(0.25)) / values.count ** (1 / 3)
    return whole / bins if bins else min(max(fitting, whole / 60), whole / 10)


def p_value(p: float) -> str:
    return "p ≤ 0.001" if p <= 0.001 else "p > 0.1" if p > 0.1 else f"p = {number(p, 2)}"


def _bars(panel: Panel, edges: Floats, heights: Floats, ink: inks.Ink, name: str) -> None:
    shown, gap = ~np.isnan(heights), (edges[1] - edges[0]) * 0.05
    across = edges[:-1][shown] + gap, edges[1:][shown] - gap
    panel.boxes(across, (panel.y.low, heights[shown]), ink, name)


def _mark_off_scale(panel: Panel, values: Distribution, edges: Floats) -> None:
    ends = values.values[[0, -1]]
    beyond = (ends < panel.x.low) | (ends > panel.x.high)
    panel.dots(ends[beyond], panel.y.low + (panel.y.high - panel.y.low) / 20, inks.OUTLIER)
    panel.note_off_scale(panel.x, *ends)
