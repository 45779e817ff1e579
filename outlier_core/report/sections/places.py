"""Links from flagged points to OpenStreetMap. Nothing is fetched unless a reader follows one."""

import numpy as np

from ...config.dataset import Dataset
from ...model.finding import Findings
from ..points import flagged_points


def map_links(lines: Findings, findings: Findings, dataset: Dataset) -> list[str | None]:
    """For each line, a link if it is about a point on Earth. `findings` hold its other half."""
    links: dict[tuple[int, str], str] = {}
    for pair in dataset.geo:
        points = flagged_points(findings[np.isin(findings.row, lines.row)], pair.columns)
        for row, (lon, lat) in zip(points.findings.row, points.places.tolist(), strict=True):
            if url := map_link(lon, lat):
                links |= {(row, column): url for column in pair.columns}
    return [links.get(cell) for cell in zip(lines.row, lines.column, strict=True)]


def map_link(lon: float, lat: float) -> str | None:
    if not (abs(lat) <= 90 and abs(lon) <= 360):
        return None
    east, north = f"{(lon + 180) % 360 - 180:.6f}", f"{lat:.6f}"
    return f"https://www.openstreetmap.org/?mlat={north}&mlon={east}#map=13/{north}/{east}"
