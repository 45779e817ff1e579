"""Box, letter-value and violin plots."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from ...checks.numbers.tukey import Tukey
from ...config.dataset import Dataset
from ...model.arrays import Floats
from ...model.wording import counted, number, shorten
from ..profile.cloud import Span
from ..profile.columns import ColumnProfile
from ..profile.distribution import Distribution
from . import style
from .axes import category_axis, number_axis
from .figure import ReportFigure
from .marks import clipped, off_scale_note, rectangles, scatter

_OUTLIER_SHARE = 0.007
_Z_95 = 1.959964
_VIOLIN_SLICES = 140


def box(column: ColumnProfile, dataset: Dataset) -> ReportFigure:
    values = column.before
    own = [
        d.k
        for d in dataset.detectors
        if isinstance(d, Tukey) and column.name in (d.columns or [column.name])
    ]
    lengths = dataset.report.whiskers or list(dict.fromkeys(own)) or [1.5]
    figure, ax = _figure(column, "box", [number(k) for k in lengths], "Whisker length in IQRs")
    lower, upper = values.quantile(0.25), values.quantile(0.75)
    beyond = []
    for at, k in enumerate(lengths):
        low, high = lower - k * (upper - lower), upper + k * (upper - lower)
        inside = values.values[(values.values >= low) & (values.values <= high)]
        for edge, end in ((lower, inside.min(initial=lower)), (upper, inside.max(initial=upper))):
            whisker = clipped(ax, [edge, end, end, end])
            ax.plot([at, at, at - 0.12, at + 0.12], whisker, **style.LINE)
        colours = {"facecolor": style.LIGHT_BLUE, "edgecolor": style.BLUE}
        rectangles(ax, (at - 0.28, at + 0.28), (lower, upper), label="Middle half", **colours)
        _median_and_fliers(ax, at, 0.28, values, (low, high))
        count = int(values.count - values.count_up_to(high) + values.count_below(low))
        exact = len(values.values) == values.count or count < 100
        beyond.append(f"{'' if exact else 'about '}{counted(count, 'value')} at {number(k)}")
    figure.notes.append(f"Beyond the whiskers: {', '.join(beyond)}.")
    return figure.arrange()


def boxen(column: ColumnProfile, depths: Sequence[str | int]) -> ReportFigure:
    values = column.before
    counts = [depth_of(depth, values.count) for depth in depths]
    names = [str(n) if n == it else f"{it} ({n})" for it, n in zip(depths, counts, strict=True)]
    figure, ax = _figure(column, "boxen", names, "Depth")
    for at, count in enumerate(counts):
        levels = np.arange(count)
        tails, half = 0.25 * 0.5**levels, 0.44 * 0.7**levels + 0.005
        low, high = ([values.quantile(q) for q in side] for side in (tails, 1 - tails))
        shades = [style.tint(style.BLUE, max(0.85 - 0.15 * level, 0.4)) for level in levels]
        # The outer boxes lie under the inner ones.
        across, up = (at - half[::-1], at + half[::-1]), (low[::-1], high[::-1])
        rectangles(ax, across, up, facecolor=shades[::-1], linewidth=0, label="Letter values")
        _median_and_fliers(ax, at, 0.44, values, (low[-1], high[-1]))
    figure.notes.append("Each box takes in half of the values that the last left out.")
    return figure.arrange()


def depth_of(depth: str | int, count: int) -> int:
    """How many boxes a letter-value plot has, by the rules of Hofmann, Wickham and Kafadar."""
    bits = math.log2(count)
    rules = {
        "tukey": int(bits) - 3,
        "proportion": int(bits) - int(math.log2(count * _OUTLIER_SHARE)) + 1,
        "trustworthy": int(bits - math.log2(2 * _Z_95**2)) + 1,
        "full": int(bits) + 1,
    }
    return max(1, rules[depth] if isinstance(depth, str) else depth)


def violin(column: ColumnProfile) -> ReportFigure:
    stages = {"Before": (column.before, style.BLUE)}
    if column.changed and column.after.count:
        stages["After"] = column.after, style.GREEN
    figure, ax = _figure(column, "violin", list(stages) if len(stages) > 1 else ["All values"], "")
    edges = np.linspace(*ax.get_ylim(), _VIOLIN_SLICES + 1)
    for at, (values, colour) in enumerate(stages.values()):
        density = _kernel_density(values, edges)
        held = (edges[1:] >= values.values[0]) & (edges[:-1] <= values.values[-1])
        half = (0.42 * density / (density.max() or 1))[held]
        y = ((edges[1:] + edges[:-1]) / 2)[held]
        ax.fill_betweenx(y, at - half, at + half, fc=style.tint(colour, 0.4), ec=colour, lw=0.8)
        quartiles = clipped(ax, [values.quantile(0.25), values.quantile(0.75)])
        ax.plot([at, at], quartiles, label="Middle half", color=style.BLUE, linewidth=2)
        _median_and_fliers(ax, at, 0.08, values, ax.get_ylim(), "")
    return figure.arrange()


def _kernel_density(values: Distribution, edges: Floats) -> Floats:
    """Gaussian, with Silverman's bandwidth, for each slice between the edges."""
    spread = (values.quantile(0.75) - values.quantile(0.25)) / 1.349
    bandwidth = np.clip(0.9 * spread * values.count**-0.2 / (edges[1] - edges[0]), 1, 15)
    kernel = np.exp(-0.5 * (np.arange(-50, 51) / bandwidth) ** 2)
    return np.convolve(np.diff(values.count_up_to(edges)), kernel, "same")


def _figure(
    column: ColumnProfile, kind: str, names: list[str], label: str
) -> tuple[ReportFigure, Axes]:
    figure = ReportFigure(f"{shorten(column.name)}: {kind} plot")
    ax = figure.add_panel()
    category_axis(ax, names, label)
    number_axis(ax.yaxis, column.before.bulk(), column.name)
    figure.notes += off_scale_note(ax.get_ylim(), column.before.values)
    return figure, ax


def _median_and_fliers(
    ax: Axes, at: int, half: float, values: Distribution, inside: Span, label: str = "Beyond"
) -> None:
    median = clipped(ax, [values.quantile(0.5)] * 2)
    ax.plot([at - half, at + half], median, label="Median", **style.MEDIAN)
    fliers = values.values[(values.values < inside[0]) | (values.values > inside[1])]
    scatter(ax, at, fliers, style.FLAGGED, label)
