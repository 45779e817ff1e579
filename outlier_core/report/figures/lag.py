"""Each value against a later one. A smooth series lies along the diagonal, and a spike off it."""

import numpy as np
from matplotlib.axes import Axes

from ...model.wording import counted, shorten
from ..profile.cloud import Cloud
from ..profile.columns import ColumnProfile
from . import style
from .axes import number_axis
from .figure import ReportFigure
from .marks import off_scale_note, scatter, scatter_cloud

_MOST_DOTS = 600
_CELLS = 80, 40


def lag_plot(column: ColumnProfile, lag: int) -> ReportFigure:
    assert column.detail
    span, pairs, flags = column.before.bulk(), column.detail.lagged, column.detail.lagged_flags
    figure = ReportFigure(f"{shorten(column.name)}: lag plot")
    ax = figure.add_panel()
    number_axis(ax.xaxis, span, column.name)
    number_axis(ax.yaxis, span, f"{counted(lag, 'row')} later")
    if len(pairs.x) <= _MOST_DOTS:
        scatter_cloud(ax, pairs, "Pair")
    else:
        scatter_cloud(ax, _binned(ax, pairs), "Pair", marker="s", ms=4)
    ax.plot(ax.get_xlim(), ax.get_ylim(), zorder=2.6, **style.GUIDE)
    scatter(ax, flags.x, flags.y, style.FLAGGED, "Pair with an outlier")
    figure.notes += off_scale_note(ax.get_ylim(), column.before.values)
    figure.notes.append("A smooth series lies along the diagonal, and a spike far from it.")
    return figure.arrange()


def _binned(ax: Axes, cloud: Cloud) -> Cloud:
    """A large cloud on a grid, where its density shows and its file is a third of the size."""
    low, high = ax.get_xlim()
    steps = (high - low) / np.array(_CELLS)
    cells = np.floor((np.column_stack([cloud.x, cloud.y]) - low) / steps).clip(-1, _CELLS)
    _, first, cell = np.unique(cells @ [_CELLS[1] + 2, 1], return_index=True, return_inverse=True)
    x, y = (low + (cells[first] + 0.5) * steps).T
    return Cloud(x, y, np.bincount(cell, cloud.counts).astype(np.int64))
