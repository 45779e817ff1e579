"""A run's figures. This module and `selection` do not import matplotlib, which is slow to load."""

import re
from dataclasses import dataclass
from pathlib import Path

from ...config.dataset import Dataset
from ...config.report import FigureKind
from ...model.finding import Findings
from ..picture import Picture
from ..profile.table import Profile
from .selection import select_figures

_MOST_MAPS = 4


@dataclass(frozen=True)
class Drawn:
    kind: FigureKind
    subject: str
    path: str
    """The PNG file, relative to the run's folder."""
    picture: Picture | None
    """None if the page leaves it out."""


def draw_figures(
    profile: Profile, findings: Findings, dataset: Dataset, folder: Path
) -> list[Drawn]:
    """Writes each figure as a PNG file, and keeps its picture for the page."""
    if not (selected := select_figures(profile, dataset.report, _MOST_MAPS)):
        return []
    from .dispatch import draw
    from .images import rasterize, to_picture

    (folder / "figures").mkdir(parents=True, exist_ok=True)
    # A figure of before and after holds the series already.
    repeats = {("series", spec.subject) for spec in selected if spec.kind == "cleaning"}
    drawn, stems = [], dict[str, str]()
    for spec in selected:
        if spec.subject not in stems:
            stem = _slug(spec.subject) or "column"
            stems[spec.subject] = f"{stem}-{len(stems) + 1}" if stem in stems.values() else stem
        name = "-".join(filter(None, (stems[spec.subject], spec.kind, _slug(spec.detector))))
        path, figure = f"figures/{name}.png", draw(spec, profile, findings, dataset)
        (image := rasterize(figure)).save(folder / path)
        picture = None if (spec.kind, spec.subject) in repeats else to_picture(figure, image)
        drawn.append(Drawn(spec.kind, spec.subject, path, picture))
    return drawn


def _slug(text: str) -> str:
    """What is safe in a file's name on any system."""
    return "_".join(re.findall("[a-z0-9]+", text.lower()))[:50]
