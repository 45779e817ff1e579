import csv
import json

import numpy as np
import pandas as pd

from outlier_core.config.dataset import Geo
from outlier_core.io.findings import write_findings, write_findings_geojson
from outlier_core.model.finding import FINDING_COLUMNS, NO_ROW, Findings


def findings(row, **fields):
    return Findings.of(np.array(row), time=pd.Timestamp("2024-01-02").value // 1000, **fields)


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    lines = findings(
        row=[0, NO_ROW],
        column=["=1+1", "a,b"],
        group=["-5", " @x"],
        value=[-2.5, np.nan],
        text=["", "-cmd"],
        score=[-(0.1 + 0.2), np.nan],
    )
    write_findings(lines, tmp_path / "f.csv")
    header, *rows = csv.reader((tmp_path / "f.csv").read_text().splitlines())
    assert header == list(FINDING_COLUMNS)
    assert [row[:8] for row in rows] == [
        ["0", "", "2024-01-02 00:00:00", "-5", "'=1+1", "-2.5", "", "-0.3"],
        ["", "", "2024-01-02 00:00:00", "' @x", "a,b", "'-cmd", "", ""],
    ]
    write_findings(lines[:0], tmp_path / "f.csv")
    assert (tmp_path / "f.csv").read_text() == ",".join(FINDING_COLUMNS) + "\n"


def test_a_point_is_one_feature(tmp_path):
    lines = findings(row=[3, 3, 5, 5, 6], column=list("xyyxv"), value=[190, 2.5, 401, 1, 9])
    for rows, expected in ((lines, [[-170, 2.5], None]), (lines[4:], [])):
        write_findings_geojson(rows, [Geo(lon="x", lat="y")], tmp_path / "f.geojson")
        features = json.loads((tmp_path / "f.geojson").read_text())["features"]
        assert [f["geometry"] and f["geometry"]["coordinates"] for f in features] == expected
