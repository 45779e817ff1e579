"""The palette of figures and pages: Okabe and Ito's, which colour-blind readers can tell apart."""

from dataclasses import dataclass

TEXT, MUTED, GRID = "#1c2430", "#596475", "#e4e8ee"
_BLUE, _VERMILION, _GREEN, _PURPLE = "#0072b2", "#d55e00", "#009e73", "#cc79a7"


@dataclass(frozen=True)
class Ink:
    colour: str
    width: float
    """Of a line, or across a dot, in CSS pixels."""
    opacity: float = 1
    dashed: bool = False
    ringed: bool = False
    """Dots with a white rim, to stand out from what lies under them."""


DATA = Ink(_BLUE, 1.3)
ENVELOPE = Ink("#3d94c4", 0.8)
SHAPE = Ink(_BLUE, 1, 0.3)
LAYER = Ink(_BLUE, 0, 0.2)
BAND = Ink(_BLUE, 0, 0.12)
BAR = Ink(_BLUE, 0, 0.7)
DOT = Ink("#3d94c4", 3.6)
SPARSE = Ink("#8fc1dd", 3.6)
DENSE = Ink("#005a8e", 3.6)
MEDIAN = Ink(TEXT, 2)
GUIDE = Ink(MUTED, 1, dashed=True)
LIMIT = Ink(_VERMILION, 1.2, dashed=True)
OUTLIER = Ink(_VERMILION, 7, ringed=True)
CROWDED_OUTLIER = Ink(_VERMILION, 4, 0.8)
OUTLIER_BAR = Ink(_VERMILION, 0, 0.85)
ACCEPTED = Ink(_PURPLE, 7, ringed=True)
REPAIRED = Ink(_GREEN, 7, ringed=True)
CROWDED_REPAIRED = Ink(_GREEN, 4, 0.8)
CLEANED_SHAPE = Ink(_GREEN, 1, 0.3)


_CROWD = 60


def outlier(count: int) -> Ink:
    return OUTLIER if count <= _CROWD else CROWDED_OUTLIER


def repaired(count: int) -> Ink:
    return REPAIRED if count <= _CROWD else CROWDED_REPAIRED
