"""Histograms of values and of scores."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from ...model.arrays import Floats, Ints, Mask
from ...model.wording import number, shorten
from ..profile.cloud import Span
from ..profile.columns import ColumnProfile
from ..profile.distribution import Distribution
from ..profile.scores import ScoreProfile
from . import style
from .axes import number_axis, padded, set_label
from .figure import ReportFigure
from .marks import clipped, off_scale_note, rectangles, scatter
from .scores import score_range, thresholds


def histogram(column: ColumnProfile, bins: int | None) -> ReportFigure:
    values = column.before
    edges, counts = bin_values(values, padded(*values.bulk()), bins)
    tallest = max(1, counts.max())
    figure = ReportFigure(f"{shorten(column.name)}: histogram")
    ax = figure.add_panel()
    number_axis(ax.xaxis, (edges[0], edges[-1]), column.name, pad=0.03)
    number_axis(ax.yaxis, (0, tallest * 1.08), "Values", pad=0, integer=True)
    # A lone value in a tail keeps a bar that can be seen.
    _bars(ax, edges, counts.clip(tallest / 70), counts > 0, style.MID_BLUE, "Values")
    figure.notes += _mark_off_scale(ax, values)
    if test := column.normality:
        x = np.linspace(*ax.get_xlim(), 120)
        density = np.exp(-0.5 * ((x - values.mean) / values.deviation) ** 2)
        peak = values.count * (edges[1] - edges[0]) / values.deviation / math.sqrt(2 * math.pi)
        ax.plot(x, clipped(ax, peak * density), label="Normal curve", **style.GUIDE)
        figure.notes.append(
            f"{'Not normal' if test.rejected else 'Consistent with a normal distribution'}: "
            f"Lilliefors’ statistic is {test.statistic:.5f}, {test.p_text}."
        )
    return figure.arrange()


def score_histogram(judged: list[ScoreProfile], bins: int | None) -> ReportFigure:
    figure = ReportFigure(f"{shorten(judged[0].subject)}: histogram of scores")
    for scores in judged:
        ax = figure.add_panel()
        number_axis(ax.xaxis, score_range(scores), f"Score of {scores.name}", pad=0.03)
        edges, counts = _bin_scores(scores, ax.get_xlim(), bins)
        # Heights are logarithms on a linear axis, as a log axis takes twice as long to draw.
        heights = np.log10(counts.clip(1))
        ax.set_ylim(-0.3, heights.max() * 1.05 + 0.1)
        ax.yaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        ax.yaxis.set_major_formatter(FuncFormatter(_power_of_ten))
        set_label(ax.yaxis, "Values (log scale)")
        beyond = np.abs(edges[1:] + edges[:-1]) / 2 > (scores.cutoff or np.inf)
        _bars(ax, edges, heights, (counts > 0) & ~beyond, style.MID_BLUE, "Passed")
        _bars(ax, edges, heights, (counts > 0) & beyond, style.VERMILION, "Flagged")
        for limit in thresholds(scores):
            ax.plot([limit, limit], ax.get_ylim(), label="Threshold", **style.THRESHOLD)
        figure.notes += _mark_off_scale(ax, scores.distribution, scores.name * (len(judged) > 1))
    return figure.arrange()


def bin_values(values: Distribution, span: Span, bins: int | None) -> tuple[Floats, Ints]:
    """Edges and counts. Values on a lattice, such as whole numbers, get bars that fit it."""
    width, (low, high) = _bin_width(values, span, bins), span
    distinct = np.unique(values.values[(values.values >= low) & (values.values <= high)])
    resolution = np.diff(distinct).min() if len(distinct) > 1 else 0
    if resolution > width / 20 and len(distinct) < len(values.values) * 0.9:
        width = resolution * max(1, round(width / resolution))
        low = distinct[0] - resolution / 2 - width * math.floor((distinct[0] - low) / width)
    edges = low + width * np.arange(math.floor((high - low) / width + 1e-6) + 2)
    return edges, np.diff(values.count_below(edges))


def _bin_scores(scores: ScoreProfile, span: Span, bins: int | None) -> tuple[Floats, Ints]:
    """With an edge at each threshold, so that no bar holds both passed and flagged values."""
    values, width = scores.distribution, _bin_width(scores.distribution, span, bins or 45)
    if scores.cutoff:
        width = scores.cutoff / math.ceil(scores.cutoff / width)
    edges = width * np.arange(span[0] // width, span[1] // width + 2, dtype=np.float64)
    # A score on the threshold passes, and profiles hold scores in single precision.
    return edges, np.diff(values.count_below(edges * (1 + 1e-7)))


def _bin_width(values: Distribution, span: Span, bins: int | None) -> float:
    """Freedman and Diaconis' width, within what can be seen."""
    whole = span[1] - span[0]
    fitting = 2 * (values.quantile(0.75) - values.quantile(0.25)) / values.count ** (1 / 3)
    return whole / bins if bins else min(max(fitting, whole / 60), whole / 10)


def _power_of_ten(power: float, position: int | None) -> str:
    return number(10**power) if power < 6 else f"{number(10 ** (power - 6))}M"


def _bars(ax: Axes, edges: Floats, heights: Floats, shown: Mask, colour: str, label: str) -> None:
    gap = (edges[1] - edges[0]) * 0.06
    across, up = (edges[:-1][shown] + gap, edges[1:][shown] - gap), (-np.inf, heights[shown])
    rectangles(ax, across, up, facecolor=colour, linewidth=0, label=label, snap=True)


def _mark_off_scale(ax: Axes, values: Distribution, panel: str = "") -> list[str]:
    ends, (left, right), (bottom, top) = values.values[[0, -1]], ax.get_xlim(), ax.get_ylim()
    scatter(ax, ends[(ends < left) | (ends > right)], bottom + (top - bottom) / 20, style.FLAGGED)
    return off_scale_note((left, right), ends, panel)
