"""Writes findings for spreadsheets and maps."""

import json
from pathlib import Path

import pandas as pd

from ..config.dataset import Geo
from ..results import FINDING_COLUMNS


def write_findings(findings: pd.DataFrame, path: Path) -> None:
    findings[list(FINDING_COLUMNS)].to_csv(path, index=False)


def write_findings_geojson(findings: pd.DataFrame, points: list[Geo], path: Path) -> None:
    path.write_text(json.dumps({"type": "FeatureCollection", "features": []}))
