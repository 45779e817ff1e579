"""The look of an Axes, and axes for numbers and for names."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.dates import AutoDateLocator
from matplotlib.ticker import FixedFormatter, FixedLocator, Formatter, MaxNLocator

from ...model.wording import number
from ..picture import FONT_SIZE, WIDTH
from ..profile.cloud import Span
from .fonts import FAMILY, literal, text_width, truncated
from .style import GRID, MUTED, Style

ignore_overflow = np.errstate(over="ignore", invalid="ignore")
"""An outlier can be the largest float there is. What overflows is off the scale anyway."""

_HUGE, _TINY = 1e300, 1e-280
"""Beyond these, matplotlib's own arithmetic on an axis fails."""
_Y_LABEL_WIDTH = 180


class NumberFormatter(Formatter):
    """Numbers as the rest of a page spells them, with millions and billions shortened."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        assert self.axis
        low, high = self.axis.get_view_interval()
        if abs(x) < (high - low) * 1e-9:
            return "0"
        for size, suffix in ((1e9, "B"), (1e6, "M")):
            if 2 * size <= high - low < 2000 * size:
                return number(x / size, 12) + suffix
        return number(x, 12 if high - low >= 1e-3 * abs(x) else 14)


def style_axes(ax: Axes) -> None:
    ax.set_autoscale_on(False)
    ax.set_axisbelow(True)
    ax.spines[["left", "top", "right"]].set_visible(False)
    ax.spines["bottom"].set(color=MUTED, linewidth=0.6)
    font: Style = {"labelsize": FONT_SIZE, "labelfontfamily": FAMILY, "colors": MUTED}
    ax.xaxis.set_tick_params(length=3, width=0.6, pad=3, gridOn=False, **font)
    ax.yaxis.set_tick_params(left=False, pad=1, gridOn=True, grid_color=GRID, **font)


def set_label(axis: Axis, label: str) -> None:
    text, style = literal(
        truncated(label, _Y_LABEL_WIDTH if axis is axis.axes.yaxis else WIDTH - 30)
    )
    axis.set_label_text(text, **style)


def padded(low: float, high: float, pad: float = 0) -> Span:
    """A range that can be drawn: finite and not empty, with a share of it added at each end."""
    low, high = (min(max(float(end), -_HUGE), _HUGE) for end in (low, high))
    if high - low <= max(1e-12 * abs(high), _TINY):
        margin = abs(high) / 10 if abs(high) > 10 * _TINY else 1
        low, high = low - margin, high + margin
    return low - pad * (high - low), high + pad * (high - low)


def number_axis(
    axis: Axis, span: Span, label: str, *, pad: float = 0.06, integer: bool = False
) -> None:
    is_y = axis is axis.axes.yaxis
    (axis.axes.set_ylim if is_y else axis.axes.set_xlim)(padded(*span, pad))
    axis.set_major_locator(
        MaxNLocator(5, steps=[1, 2, 5, 10], integer=integer, min_n_ticks=2 + is_y)
    )
    axis.set_major_formatter(NumberFormatter())
    set_label(axis, label)


def category_axis(ax: Axes, names: Sequence[str], label: str) -> None:
    """The names stand at 0, 1, 2 and so on: on two lines in turn, if they are long."""
    margin = 0.5 if len(names) > 1 else 0.9
    ax.set_xlim(-margin, len(names) - 1 + margin)
    crowded = max(map(text_width, names)) * len(names) > WIDTH - 100
    ax.xaxis.set_major_locator(FixedLocator(range(len(names))))
    ax.xaxis.set_major_formatter(
        FixedFormatter(["\n" * (crowded and at % 2) + name for at, name in enumerate(names)])
    )
    set_label(ax.xaxis, label)


def widest_number(axis: Axis) -> float:
    """Of its tick labels, in points, without the cost of making the ticks. 0 for dates or names."""
    if not isinstance(axis.get_major_locator(), MaxNLocator):
        return 0
    low, high = axis.get_view_interval()
    ticks = [tick for tick in axis.get_majorticklocs() if low <= tick <= high]
    return max(map(text_width, axis.get_major_formatter().format_ticks(ticks)), default=0)


def fit_ticks(ax: Axes, width: float) -> None:
    """Gives the x-axis as many ticks as have room in this many points."""
    locator, is_wide = ax.xaxis.get_major_locator(), width > WIDTH
    if isinstance(locator, AutoDateLocator):
        # With a narrower choice, some spans have no interval that fits.
        locator.minticks = 4 if is_wide else 2
        locator.maxticks = dict.fromkeys(locator.maxticks, 12 if is_wide else 6)
    elif isinstance(locator, MaxNLocator):
        locator.set_params(nbins=10 if is_wide else 6)
        room = int(width / (widest_number(ax.xaxis) + 22))
        locator.set_params(nbins=min(max(room, 1), 10 if is_wide else 6))
