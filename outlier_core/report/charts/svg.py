"""Path data for a page's charts. They stretch to any width, while their text keeps its size."""

import numpy as np

from .panel import Mark

SIZE = 2000


def path_data(mark: Mark) -> str:
    """In relative moves, which are the shortest to write."""
    drawn = ~(np.isnan(mark.x) | np.isnan(mark.y))
    points = np.rint(np.column_stack([mark.x, 1 - mark.y])[drawn] * SIZE).astype(int)
    moves = np.diff(points, axis=0, prepend=[[0, 0]]).tolist()
    opens = np.append(True, ~drawn[:-1])[drawn] | (mark.shape == "dots")
    # A line of no length shows as a dot.
    steps = (
        f"m{x} {y}h0" if first else f"l{x} {y}"
        for (x, y), first in zip(moves, opens.tolist(), strict=True)
    )
    return "".join(steps).replace(" -", "-")
