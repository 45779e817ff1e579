"""The figures that independent tools give for the public taxi series and the survey points."""

import numpy as np
import pandas as pd
import pytest

from outlier_core import clean, detect, read
from tests.support import ROOT

FOUR = ["2014-11-01", "2014-12-25", "2015-01-26", "2015-01-27"]
SIX = sorted([*FOUR, "2014-11-27", "2014-12-26"])
ELEVEN = sorted([*SIX, "2014-07-04", "2014-07-05", "2014-07-06", "2014-09-01", "2014-11-08"])


@pytest.fixture
def taxi(real_data):
    return lambda **rules: read(real_data / "nyc_taxi.csv", time="timestamp", resample=rules)


@pytest.mark.parametrize(
    ("detector", "days"),
    [
        ({"method": "tukey"}, SIX),
        ({"method": "tukey", "k": 1.3}, ELEVEN),
        ({"method": "tukey", "k": 1.8}, sorted([*FOUR, "2014-12-26"])),
        ({"method": "tukey", "k": 2}, FOUR),
        ({"method": "tukey", "k": 3}, FOUR[1:]),
        ({"method": "zscore", "threshold": 2.5}, FOUR),
        ({"method": "zscore"}, FOUR[1:]),
        ({"method": "modified_zscore"}, SIX),
    ],
)
def test_flagged_days(taxi, detector, days):
    findings = detect(taxi(every="D"), time="timestamp", detectors=[detector]).findings
    assert findings["time"].dt.strftime("%F").tolist() == days


def test_fences_and_scores(taxi):
    detectors = ["tukey", "zscore", "modified_zscore"]
    lowest = detect(taxi(every="D"), detectors=detectors).findings.groupby("detector").min()
    assert lowest.loc["tukey", ["lower", "upper"]].tolist() == pytest.approx([11198.854, 19215.771])
    assert lowest["score"][detectors[1:]].tolist() == pytest.approx([-5.31799, -7.44125], abs=1e-5)


@pytest.mark.parametrize(
    ("rules", "rows", "first"),
    [
        ({"every": "D"}, 215, [15540.979]),
        ({"every": "3D"}, 72, [15206.590, 11516.111]),
        ({"every": "3B"}, 52, [15206.590, 12589.271]),
        ({"every": "15T"}, 20639, [10844, np.nan]),
        ({"every": "15min", "fill": "ffill"}, 20639, [10844, 10844]),
        (
            {"every": "M", "agg": ["mean", "min", "max", "median", "sum"]},
            7,
            [14994.085, 1769, 29985, 16625.5, 22311198],
        ),
    ],
)
def test_resampling(taxi, rules, rows, first):
    table = taxi(**rules).set_index("timestamp")
    assert len(table) == rows
    np.testing.assert_allclose(table.to_numpy().ravel()[: len(first)], first, atol=1e-3)


@pytest.mark.parametrize(
    ("detector", "rows"),
    [
        ({"method": "geo_mad"}, [54, 446, 589, 1000, 1001]),
        ({"method": "geo_mad", "threshold": 3.5}, [1000, 1001]),
        ({"method": "auto"}, [1000, 1001]),
    ],
)
def test_survey_points(detector, rows):
    points = pd.read_csv(ROOT / "configs/data/survey.csv")
    found = detect(points, geo={"lon": "_longitude", "lat": "_latitude"}, detectors=[detector])
    assert np.flatnonzero(found.is_outlier).tolist() == rows
    if len(rows) == 5:
        moved = clean(points, found, "median").iloc[rows, :2]
        np.testing.assert_allclose(moved, [[2.4394141, 6.3702539]] * 5, atol=1e-7, rtol=0)
