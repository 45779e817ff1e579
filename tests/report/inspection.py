"""Reads a matplotlib figure as its reader would."""

from itertools import combinations

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg


def legend(figure):
    return [text.get_text() for one in figure.legends for text in one.get_texts()]


def marks(ax, label):
    return next(line for line in ax.lines if line.get_label() == label)


def arrows(ax):
    lines = [line for line in ax.lines if line.get_marker() in ("^", "v", "<", ">")]
    return {line.get_marker(): line.get_xydata() for line in lines}


def tick_texts(axis):
    low, high = axis.get_view_interval()
    ticks = zip(axis.get_majorticklocs(), axis.get_majorticklabels(), strict=True)
    return [text for at, text in ticks if low <= at <= high and text.get_text()]


def misplaced_text(figure):
    """The texts that run into each other, or off the figure."""
    FigureCanvasAgg(figure).draw()
    texts = [*figure.texts, *(text for one in figure.legends for text in one.get_texts())]
    for ax in figure.axes:
        texts += [ax.title, ax.xaxis.label, ax.yaxis.label, *ax.texts]
        texts += tick_texts(ax.xaxis) + tick_texts(ax.yaxis)
    # A text that starts with an empty line is staggered below its neighbours.
    texts = [text for text in texts if text.get_text() and text.get_text()[0] != "\n"]
    boxes = [(text.get_text(), text.get_window_extent().padded(-1.5)) for text in texts]
    outside = [text for text, box in boxes if np.any((box.min < 0) | (box.max > figure.bbox.max))]
    return outside + [(a, b) for (a, one), (b, two) in combinations(boxes, 2) if one.overlaps(two)]
