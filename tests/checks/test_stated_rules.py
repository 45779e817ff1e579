"""The QARTOD basics, and times far from the others."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import outlier_core


@pytest.mark.parametrize(
    ("values", "rows"),
    [
        ([1, 2, 3, 9, 4, 5], [3]),
        ([1, 2, 9, 9, 9, 3, 4], [2]),
        ([1, 2, 9, 10, 11], [2]),
        ([1, 9, 1, 9, 1], [1, 3]),
        ([0.1, 2.1, 4.1], []),
    ],
)
def test_rate_of_change_spares_the_way_back(flagged, values, rows):
    assert flagged(values, "rate_of_change", max=2) == rows


def test_rate_of_change_allows_for_the_time_between(judge):
    time = pd.to_datetime(["2024-01-01 00:00", "2024-01-01 05:00", "2024-01-01 05:30"])
    found = judge([0, 9, 11], "rate_of_change", time=time, max=2, per="1h")
    assert found.reason.tolist() == [
        "11 is 2 above the 9 before it, where up to 1 is allowed at 2 per 1h."
    ]


def test_rate_of_change_goes_round_the_circle(flagged):
    keys = {"circular": {"value": 360}}
    assert flagged([350, 358, 5, 90, 10, 12], "rate_of_change", max=20, keys=keys) == [3]


@pytest.mark.parametrize("length", [4, "3h"])
def test_flatline_with_a_tolerance(flagged, length):
    values = [1, 5, 7.01, 7.02, 7.01, 7, 7.02, 3, 3.01, 3, 9]
    assert flagged(values, "flatline", every="h", length=length) == []
    assert flagged(values, "flatline", every="h", length=length, tolerance=0.02) == [2, 3, 4, 5, 6]


@given(st.lists(st.integers(0, 3), min_size=1, max_size=40), st.integers(2, 6), st.booleans())
def test_flatline_with_a_tolerance_flags_every_flat_window(values, length, in_hours):
    frame = pd.DataFrame({"value": values, "site": np.arange(len(values)) // 25})
    frame["time"] = pd.date_range("2024-01-01", periods=len(values), freq="h")
    check = {
        "method": "flatline",
        "tolerance": 1,
        "length": f"{length - 1}h" if in_hours else length,
    }
    found = outlier_core.detect(
        frame, time="time", group_by="site", columns="value", detectors=[check]
    )
    windows = (frame[at : at + length] for at in range(len(values) - length + 1))
    flat = [it.index for it in windows if np.ptp(it.value) <= 1 and it.site.nunique() == 1]
    assert set(found.findings.row) == set().union(*flat)


def test_range_by_group_and_month():
    frame = pd.DataFrame(
        {
            "time": pd.to_datetime(["2024-01-05", "2024-07-05"] * 3),
            "site": np.repeat(["Oslo", "Rome", "Tromso"], 2),
            "warmth": [20, 20, 20, 45, 8, 28],
        }
    )
    check = {
        "method": "range",
        "max": 35,
        "by_month": {"Jan": {"max": 15}},
        "by_group": {"rome": {"max": 42}, "Tromso": {"by_month": {1: {"max": 5}}}},
    }
    found = outlier_core.detect(frame, time="time", group_by="site", detectors=[check]).findings
    assert dict(zip(found.row, found.upper, strict=True)) == {0: 15, 3: 42, 4: 5}
    with pytest.raises(outlier_core.ConfigError, match="by_month needs"):
        outlier_core.detect(frame, group_by="site", detectors=[check])


def logged(*strays):
    time = [*pd.date_range("2024-03-01", periods=600, freq="10min"), *map(pd.Timestamp, strays)]
    return pd.DataFrame({"time": time, "value": np.sin(np.arange(len(time)) / 9)})


@pytest.mark.parametrize(
    ("strays", "grade"),
    [
        (["1970-01-01 00:00:10", "1970-01-01 00:10:10"], "fault"),
        (pd.date_range("2000-01-01", periods=100, freq="10min"), "fault"),
        (["2042-03-02"], "suspect"),
    ],
)
def test_a_time_far_from_the_others_stays_out_of_resampling(strays, grade):
    found = outlier_core.detect(logged(*strays), time="time").findings
    assert found.row.tolist() == list(range(600, 600 + len(strays)))
    assert (set(found.cause), set(found.grade)) == ({"bad_time"}, {grade})
    assert (
        len(outlier_core.detect(logged(*strays), time="time", resample={"every": "h"}).checked)
        == 100
    )


@pytest.mark.parametrize(
    "time",
    [
        pd.date_range("1950", periods=15, freq="5YS"),
        logged("2024-11-01").time,
        logged(*pd.date_range("2027", periods=100, freq="h")).time,
    ],
)
def test_sparse_times_and_pauses_are_believable(time):
    assert not outlier_core.detect(
        pd.DataFrame({"time": time, "value": 1.5}), time="time", detectors=["bad_time"]
    ).is_outlier.any()
