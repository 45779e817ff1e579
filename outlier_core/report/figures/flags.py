"""Findings along a time axis: a marker for each value, and a shaded span for a long stretch."""

import numpy as np
from matplotlib.axes import Axes

from ...model.arrays import Floats, Ints
from ...model.finding import Findings, codes_of
from . import style
from .marks import envelope, rectangles, scatter_grades
from .time_axis import gaps

_FEWEST_VALUES, _LEAST_SHARE = 30, 0.01
"""A stretch has so many values, and takes this share of the axis. Less reads well as markers."""
_BUCKETS = 600


def stretches(x: Floats, findings: Findings, width: float) -> list[Ints]:
    """The places of each long episode's findings of one grade, from left to right."""
    codes = codes_of(findings.episode, findings.grade)
    at = np.flatnonzero(np.bincount(codes)[codes] >= _FEWEST_VALUES)
    at = at[np.lexsort((x[at], codes[at]))]
    runs = np.split(at, np.flatnonzero(np.diff(codes[at])) + 1) if len(at) else []
    return [run for run in runs if x[run[-1]] - x[run[0]] >= _LEAST_SHARE * width]


def mark_findings(ax: Axes, x: Floats, findings: Findings) -> None:
    marked = np.ones(len(x), bool)
    for run in stretches(x, findings, np.ptp(ax.get_xlim())):
        colour = style.GRADE_COLOURS[findings.grade[run[0]]]
        shade(ax, x[run[0]], x[run[-1]], colour)
        plot_stretch(ax, x[run], findings.value[run], colour)
        marked[run[1:-1]] = False  # the markers at its ends give its grade
    scatter_grades(ax, x[marked], findings.value[marked], findings.grade[marked])


def shade(ax: Axes, start: float, end: float, colour: str) -> None:
    rectangles(ax, (start, end), ax.get_ylim(), color=style.tint(colour, 0.15), lw=0, zorder=0.4)


def plot_stretch(ax: Axes, x: Floats, y: Floats, colour: str) -> None:
    """The lowest and highest value of each step along the axis, which `x` rises along."""
    left, right = ax.get_xlim()
    bucket = np.floor((x.clip(left, right) - left) / (right - left) * _BUCKETS)
    starts = np.flatnonzero(np.diff(bucket, prepend=-1))
    parts = [x[starts].clip(left, right), np.fmin.reduceat(y, starts), np.fmax.reduceat(y, starts)]
    across, low, high = np.insert(parts, gaps(parts[0], 0.05), np.nan, axis=1)
    envelope(ax, across, low, high, colour, linewidth=1.6)
