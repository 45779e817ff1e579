import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from outlier_core import ConfigError, clean, detect

NAN = np.nan


def at_minutes(minutes, values, **others):
    time = pd.Timestamp("2024-01-01") + pd.to_timedelta(minutes, "min")
    return pd.DataFrame({"t": time, "v": values, **others})


def resampled(frame, rules, **keys):
    return detect(frame, time="t", resample=rules, detectors=["tukey"], **keys).checked


@pytest.mark.parametrize(
    ("minutes", "values", "rules", "expected"),
    [
        ([10, 130], [2, 3], {"every": "H", "agg": "sum"}, [2, NAN, 3]),
        ([10, 130], [2, 3], {"every": "h", "agg": "count"}, [1, 0, 1]),
        ([10, 130], [2, 4], {"every": "h", "agg": "sum", "fill": "interpolate"}, [2, 3, 4]),
        ([10, 130], [2, 4], {"every": "h", "agg": "max", "fill": "bfill"}, [2, 4, 4]),
        ([0, 7, 14], [0, 70, 140], {"every": "5min", "fill": "interpolate"}, [0, 50, 100]),
        ([0, 7, 14], [0, 70, 140], {"every": "5T", "fill": "ffill"}, [0, 0, 70]),
        ([0, 7, 14], [0, 70, 140], {"every": "5min", "fill": "bfill"}, [0, 70, 140]),
        ([0, 10, 70], [1, 2, 3], {"every": "h", "min_count": 2}, [1.5, NAN]),
        ([10, 40, 70], [1, 2, 4], {"every": "h", "origin": "2024-01-01 00:30"}, [1, 3]),
    ],
)
def test_bins_and_fills(minutes, values, rules, expected):
    result = resampled(at_minutes(minutes, values), rules, columns=["v"])
    np.testing.assert_array_equal(result["v"], expected)


@given(
    minutes=st.lists(st.integers(0, 900_000), min_size=1, max_size=40, unique=True),
    every=st.sampled_from(["D", "3D", "B", "3B", "W", "W-WED", "ME", "MS", "QE", "YS", "7h"]),
    agg=st.sampled_from(["mean", "min", "max", "median", "first", "last", "count"]),
    zone=st.sampled_from([None, "Europe/Berlin"]),
)
def test_agrees_with_pandas(minutes, every, agg, zone):
    frame = at_minutes(minutes, np.sin(minutes))
    if zone:
        frame["t"] = frame["t"].dt.tz_localize("UTC").dt.tz_convert(zone)
    ours = resampled(frame, {"every": every, "agg": agg}, columns=["v"]).set_index("t")["v"]
    theirs = frame.set_index("t")["v"].sort_index().resample(every).agg(agg)
    assert list(ours.index) == list(theirs.index)
    np.testing.assert_allclose(ours, theirs, atol=1e-12)


def test_a_day_whose_midnight_is_skipped():
    time = pd.date_range("2018-11-03", periods=47, freq="h", tz="America/Sao_Paulo")
    frame = pd.DataFrame({"t": time, "v": 1})
    assert resampled(frame, {"every": "D", "agg": "sum"}, columns=["v"])["v"].tolist() == [24, 23]


def test_groups_share_their_bins_and_fill_only_their_own():
    frame = at_minutes([0, 9000, 1500, 4500], [1.0, 2.0, 5.0, 6.0], g=list("aabb"))
    result = resampled(frame, {"every": "3D", "agg": "mean", "fill": "ffill"}, group_by="g")
    assert result["t"].dt.day.tolist() == [1, 4, 7, 1, 4]
    assert result["v"].tolist() == [1, 1, 2, 5, 6]


def test_several_aggregates_name_their_columns():
    frame = at_minutes([0, 10, 60], [1.5, 2.5, 4.0], state=["on", "off", "on"])
    result = resampled(frame, {"every": "h", "agg": {"v": ["min", "sum"], "state": "last"}})
    assert result.drop(columns="t").to_dict("list") == {
        "v_min": [1.5, 4],
        "v_sum": [4, 4],
        "state": ["off", "on"],
    }


def test_angles_are_averaged_on_the_circle():
    frame = at_minutes([0, 10, 60, 70], [350, 10, 90, 270])
    result = resampled(frame, {"every": "h"}, circular={"v": 360})
    np.testing.assert_array_equal(result["v"], [0, NAN])


def test_an_average_never_hides_a_sentinel():
    values = np.random.default_rng(0).normal(30, 1, 240).round(1)
    values[5::24] = -200
    frame = at_minutes(np.arange(240) * 60, values)
    found = detect(frame, time="t", resample={"every": "D"}, detectors=["zscore"])
    assert found.checked["v"].between(29, 31).all()
    assert found.findings[["value", "cause"]].to_numpy().tolist() == [[-200, "sentinel"]] * 10


@pytest.mark.parametrize("fill", ["ffill", "bfill", "interpolate"])
def test_filled_values_do_not_shrink_the_spread(fill):
    values = np.random.default_rng(1).uniform(9, 11, 60)
    values[30] = 40
    frame = at_minutes(np.r_[np.arange(59), 1000] * 10, values)
    keys = {"time": "t", "detectors": ["modified_zscore"]}
    plain = detect(frame, **keys).findings
    filled = detect(frame, resample={"every": "5min", "fill": fill}, **keys).findings
    assert set(filled["upper"]) == set(plain["upper"])
    assert filled["row"].tolist() == {"ffill": [60, 61], "bfill": [59, 60]}.get(fill, [59, 60, 61])


def test_after_cleaning_flagged_values_stay_out():
    frame = at_minutes(np.arange(8) * 15, [1.0, 2, 3, 2, 2, 99, 2, 2])
    rules = {"every": "h", "agg": "sum", "when": "after_cleaning"}
    found = detect(frame, time="t", resample=rules, detectors=[{"method": "range", "max": 10}])
    assert found.findings["row"].tolist() == [5]
    assert clean(frame, found, "flag")["v"].tolist() == [8, 6]
    assert clean(frame, found, "clip")["v"].tolist() == [8, 16]


def test_thin_bins_gaps_and_repeats_are_reported():
    frame = at_minutes(np.r_[0, np.arange(72), 75, 76] * 60, np.sin(np.arange(75)))
    notes = detect(frame, time="t", resample={"every": "D"}, detectors=["tukey"]).notes
    assert [note.partition(":")[0].partition(",")[0] for note in notes] == [
        "Repeated times",
        "Gaps in the series",
        "Thin bins",
    ]


def test_too_many_rows_are_refused_at_once():
    with pytest.raises(ConfigError, match="the limit is"):
        resampled(at_minutes([0, 10**7], [1.5, 2.5]), {"every": "1ms"})
