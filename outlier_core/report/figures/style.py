"""Colours and marks. The colours are Okabe and Ito's, which colour-blind readers can tell apart.

Artists are styled one by one, as matplotlib's rcParams are shared by all threads.
"""

from typing import Any

import numpy as np
from matplotlib.colors import to_hex, to_rgb

Style = dict[str, Any]

TEXT, MUTED, GRID = "#1c2430", "#596475", "#e4e8ee"
BLUE, VERMILION, ORANGE, GREEN, PURPLE = "#0072b2", "#d55e00", "#e69f00", "#009e73", "#cc79a7"


def tint(colour: str, strength: float) -> str:
    """The colour mixed with white."""
    red, green, blue = 1 - strength * (1 - np.array(to_rgb(colour)))
    return to_hex((red, green, blue))


def _marker(shape: str, size: float, face: str, edge: str, edge_width: float = 0) -> Style:
    return {"marker": shape, "ms": size, "mfc": face, "mec": edge, "mew": edge_width}


LIGHT_BLUE, MID_BLUE = tint(BLUE, 0.4), tint(BLUE, 0.7)
LINE: Style = {"color": BLUE, "linewidth": 1.1}
MEDIAN: Style = {"color": TEXT, "linewidth": 2, "solid_capstyle": "butt"}
GUIDE: Style = {"color": MUTED, "linewidth": 1, "linestyle": "--"}
THRESHOLD: Style = {"color": VERMILION, "linewidth": 1.1, "linestyle": "--"}

DOT = _marker("o", 3.4, MID_BLUE, MID_BLUE)
DENSITY = [_marker("o", 3.4, colour, colour) for colour in (LIGHT_BLUE, MID_BLUE, BLUE)]
FLAGGED = _marker("o", 4.5, VERMILION, VERMILION)
NEW_VALUE = _marker("P", 9, GREEN, TEXT, 0.6)
GRADES = {
    "event": _marker("s", 6.5, "white", PURPLE, 1.8),
    "suspect": _marker("D", 6, ORANGE, TEXT, 0.7),
    "fault": _marker("o", 8, VERMILION, "white", 0.8),
}
"""In the order of drawing, so that faults lie on top."""
GRADE_COLOURS = {"event": PURPLE, "suspect": ORANGE, "fault": VERMILION}

PALETTE = [
    "#ffffff",
    GRID,
    TEXT,
    *(tint(MUTED, strength) for strength in (0.5, 1)),
    *(tint(BLUE, strength) for strength in (0.15, 0.4, 0.55, 0.7, 0.85, 1)),
    tint(VERMILION, 0.7),  # or the edges of faults would turn the orange of suspects
    *(
        tint(colour, strength)
        for colour in (VERMILION, ORANGE, GREEN, PURPLE)
        for strength in (0.15, 0.4, 1)
    ),
]
"""All the colours of a PNG file. So few keep it small, and the tints keep edges smooth."""
