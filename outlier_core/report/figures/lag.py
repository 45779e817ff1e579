"""Each value against a later one. A smooth series lies along the diagonal, and a spike off it."""

from collections.abc import Iterator

import numpy as np

from ...model.wording import counted, shorten
from ..charts import axes, inks
from ..charts.panel import Figure, Panel
from ..profile.cloud import Cloud
from ..profile.columns import ColumnProfile


def lag_plot(column: ColumnProfile, lag: int) -> Iterator[Figure]:
    if not column.detail or not len(column.detail.lagged.x):
        return
    span, flags = column.before.bulk(), column.detail.lagged_flags
    later = f"{shorten(column.name, 30)}, {counted(lag, 'row')} later"
    panel = Panel(axes.linear(*span, column.name), axes.linear(*span, later))
    panel.line(span, span, inks.GUIDE)
    draw_cloud(panel, column.detail.lagged, "Pair")
    panel.dots(flags.x, flags.y, inks.outlier(len(flags.x) * 4), "Pair with an outlier")
    panel.note_off_scale(panel.y, *column.before.values[[0, -1]])
    caption = "A smooth series lies along the diagonal, and a spike far from it."
    yield Figure("lag", column.name, f"{shorten(column.name)}: lag plot", [panel], caption)


def draw_cloud(panel: Panel, cloud: Cloud, name: str) -> None:
    """Darker where a dot stands for many points."""
    if not len(cloud.x):
        return
    usual, many = np.quantile(cloud.counts, [0.5, 0.85])
    tier = np.searchsorted([usual, many], cloud.counts) + (many == 1)
    for at, ink in enumerate((inks.SPARSE, inks.DOT, inks.DENSE)):
        panel.dots(cloud.x[tier == at], cloud.y[tier == at], ink)
    panel.legend[name] = "dots", inks.DOT
