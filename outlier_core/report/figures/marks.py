"""Marks that stay inside a panel's limits, which must be set first."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from numpy.typing import ArrayLike

from ...model.arrays import Floats, Texts
from ...model.wording import number
from ..picture import WIDTH
from ..profile.cloud import Cloud, Span
from . import style
from .fonts import literal, text_width
from .style import Style

_CELLS = 400, 100
"""Markers in one cell of this grid would hide one another."""
_ARROW_CELLS = 40, 15
_CROWD = 60
_LINE_HEIGHT = 0.1
"""As a share of a panel's height."""


def scatter(ax: Axes, x: ArrayLike, y: ArrayLike, marker: Style, label: str = "") -> None:
    """Markers, thinned to those that can be seen, and arrows at the edge for what is beyond it."""
    x, y = np.broadcast_arrays(np.asarray(x, float), np.asarray(y, float))
    if not (left := ~(np.isnan(x) | np.isnan(y))).any():
        return
    across, up = _fraction(x, ax.get_xlim()), _fraction(y, ax.get_ylim())
    sides = {"^": up > 1, "v": up < 0, "<": across < 0, ">": across > 1, "": left}
    for arrow, side in sides.items():
        at, left = np.flatnonzero(left & side), left & ~side
        if not len(at) and (arrow or not label):
            continue
        columns, rows = _ARROW_CELLS if arrow else _CELLS
        cell = (across[at].clip(0, 1) * columns).astype(int) * (rows + 1)
        at = at[np.unique(cell + (up[at].clip(0, 1) * rows).astype(int), return_index=True)[1]]
        own = marker | ({"marker": arrow, "ms": 8} if arrow else {"label": label})
        if len(at) > _CROWD and marker["ms"] > 5:
            # White rims would wash a crowd out.
            own |= {"ms": marker["ms"] * 0.6, "mew": marker["mew"] * 0.6 * (own["mec"] != "white")}
        ax.plot(
            x[at].clip(*ax.get_xlim()), clipped(ax, y[at]), ls="", clip_on=False, zorder=2.5, **own
        )


def scatter_grades(ax: Axes, x: Floats, y: Floats, grades: Texts) -> None:
    for grade, marker in style.GRADES.items():
        own = grades == grade
        scatter(ax, x[own], y[own], marker, grade.capitalize())


def scatter_cloud(ax: Axes, cloud: Cloud, label: str, **changes: Any) -> None:
    """Darker where a dot stands for many points."""
    if len(cloud.x):
        usual, many = np.quantile(cloud.counts, [0.5, 0.85])
        tiers = np.searchsorted([usual, many], cloud.counts) + (many == 1)
        for tier, marker in enumerate(style.DENSITY):
            scatter(ax, cloud.x[tiers == tier], cloud.y[tiers == tier], marker | changes, label)


def envelope(
    ax: Axes,
    x: Floats,
    low: Floats,
    high: Floats,
    colour: str,
    label: str = "",
    linewidth: float = 0.8,
) -> None:
    """The area between two lines, broken at NaN. Its outline shows it where it has no height."""
    low, high = clipped(ax, low), clipped(ax, high)
    # Steps with hard edges take a third of the bytes of smooth slopes.
    ax.fill_between(x, low, high, step="mid", color=colour, lw=linewidth, label=label, aa=False)


def rectangles(
    ax: Axes, x: tuple[ArrayLike, ArrayLike], y: tuple[ArrayLike, ArrayLike], **properties: Any
) -> None:
    """As one artist. `Axes.bar` makes one for each, which is slow."""
    left, right, low, high = map(np.ravel, np.broadcast_arrays(*x, *(clipped(ax, it) for it in y)))
    if len(left):
        corners = np.array([[left, low], [right, low], [right, high], [left, high]])
        ax.add_collection(PolyCollection(list(corners.transpose(2, 0, 1)), **properties), False)


def clipped(ax: Axes, y: ArrayLike) -> Floats:
    return np.asarray(y, np.float64).clip(*ax.get_ylim())


def label_points(
    ax: Axes, labels: Iterable[tuple[float, float, str]], avoid: tuple[Floats, Floats] | None = None
) -> None:
    """Text beside each point, on the side that covers fewer of the points to avoid.

    All but the first are left out if they would cover one, or other text.
    """
    limits = ax.get_xlim(), ax.get_ylim()
    others = [_fraction(avoid[axis] if avoid else [], limits[axis]) for axis in (0, 1)]
    taken: list[tuple[float, float, float]] = []
    for x, y, text in labels:
        across, up = float(_fraction(x, limits[0]).clip(0, 1)), float(_fraction(y, limits[1]))
        # An arrow's text goes just inside it, clear of the arrows in line with it.
        up = 0.91 if up > 1 else 0.09 if up < 0 else min(max(up, 0.06), 0.96)
        length = (text_width(text) + 10) / (WIDTH - 80)  # where it takes the most room
        level = np.abs(others[1].clip(0.09, 0.91) - up) < _LINE_HEIGHT / 2
        sides = [
            (
                int((level & (others[0] > start) & (others[0] < end)).sum()),
                abs(side - 1),
                start,
                end,
            )
            for side, start, end in (
                (across <= 0.5, across + 0.01, across + length),
                (across > 0.5, across - length, across - 0.01),
            )
            if start > -0.01 and end < 1.05
            if not any(abs(up - h) < _LINE_HEIGHT and a < end and start < b for a, b, h in taken)
        ]
        if not sides or (taken and min(sides)[0]):
            continue
        *_, start, end = min(sides)
        taken.append((start, end, up))
        spelled, font = literal(text, style.TEXT)
        ax.annotate(
            spelled,
            (float(np.clip(x, *limits[0])), limits[1][0] + up * (limits[1][1] - limits[1][0])),
            (7 if start > across else -7, 0),
            textcoords="offset points",
            ha="left" if start > across else "right",
            va="center",
            bbox={"facecolor": "white", "edgecolor": "none", "pad": 0.5},
            zorder=2.4,  # under the marks
            **font,
        )


def off_scale_note(span: Span, values: Floats, panel: str = "") -> list[str]:
    """A sentence for the caption, if any of the values lies outside the span."""
    lowest, highest = float(np.nanmin(values)), float(np.nanmax(values))
    ends = [f"down to {number(lowest)}"] * bool(lowest < span[0])
    ends += [f"up to {number(highest)}"] * bool(highest > span[1])
    lead = f"{panel}: arrows" if panel else "Arrows"
    return [f"{lead} mark values off the scale, {' and '.join(ends)}."] if ends else []


def _fraction(values: ArrayLike, span: Span) -> Floats:
    """From 0 to 1 along an axis."""
    return np.asarray((np.asarray(values, np.float64) - span[0]) / (span[1] - span[0]))
