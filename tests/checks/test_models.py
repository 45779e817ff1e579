"""`seasonal` and `mahalanobis`."""

import numpy as np
import pandas as pd
import pytest

import outlier_core


@pytest.mark.parametrize("keys", [{}, {"every": "h"}, {"every": "D"}, {"periods": 4}])
def test_a_spike_has_no_seasonal_echo(judge, keys):
    values = np.tile([10, 20, 30, 20], 6)
    values[9] = 500
    found = judge(values, "seasonal", **keys)
    assert (found.row.tolist(), found.expected.tolist()) == ([9], [20])


@pytest.mark.parametrize("method", ["seasonal", "auto"])
def test_the_phase_comes_from_the_time(judge, method):
    days = pd.date_range("2024-01-01", periods=35).delete(16)
    assert judge(np.where(days.day_of_week < 5, 100, 20), method, time=days).empty


def test_seasonal_finds_a_holiday_that_auto_leaves(judge, flagged, rng):
    time = pd.date_range("2024-03-04", periods=24 * 70, freq="h", tz="Europe/Berlin")
    is_open = (time.hour >= 8) & (time.hour < 18) & (time.day_of_week < 5)
    holiday = is_open & (time.day_of_year == 122)
    values = 20 + 60 * (is_open & ~holiday) + np.arange(len(time)) / 50 + rng.normal(size=len(time))
    found = judge(values, "seasonal", time=time, threshold=5)
    assert found.row.tolist() == np.flatnonzero(holiday).tolist()
    assert "weekly" in found.attrs["notes"]
    assert flagged(values, time=time) == []


def test_seasonal_finds_a_period_in_uneven_times(flagged, rng):
    minutes = rng.integers(1, 20, 3000).cumsum()
    values = 3 * np.sin(2 * np.pi * minutes / 745) + rng.normal(0, 0.1, 3000)
    values[1000:1030] += 1.5
    time = pd.Timestamp("2024-01-01") + pd.to_timedelta(minutes, "min")
    assert flagged(values, "seasonal", time=time, threshold=5) == list(range(1000, 1030))


def joint(frame):
    return outlier_core.detect(pd.DataFrame(frame), detectors=[{"method": "mahalanobis"}])


def test_mahalanobis_blames_the_column_that_does_not_fit(rng):
    size = rng.normal(50, 10, 500)
    frame = {name: size + rng.normal(size=500) for name in "abc"} | {"same": np.full(500, 2.5)}
    frame["b"][7] += 15
    findings = joint(frame).findings
    row = findings[findings.row == 7].set_index("column")
    assert row.expected["b"] == pytest.approx(size[7], abs=3)
    assert row.expected["a"] == row.value["a"]
    assert findings.row.nunique() <= 3


def test_mahalanobis_bears_a_column_that_is_a_sum_or_mostly_zero(rng):
    a, b = rng.normal(size=(2, 1000))
    frame = {"a": a, "b": b, "total": a + b, "extra": (rng.random(1000) < 0.3) * 1.5}
    frame["total"][5] += 0.5
    flags = joint(frame).is_outlier
    assert flags[5]
    assert flags.sum() <= 4
