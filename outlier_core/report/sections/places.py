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
            if abs(lat) <= 90 and abs(lon) <= 360:
                lon, lat = f"{(lon + 180) % 360 - 180:.6f}", f"{lat:.6f}"
                url = f"https://www.openstreetmap.org/?mlat={lat}&mlon={lon}#map=13/{lat}/{lon}"
                links |= {(row, column): url for column in pair.columns}
    return [links.get(cell) for cell in zip(lines.row, lines.column, strict=True)]
