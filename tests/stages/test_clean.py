import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from outlier_core import ConfigError, clean, detect

NAN = np.nan
ACTIONS = ["flag", "drop", "blank", "median", "clip", "interpolate", "expected"]
GEO = {"lon": "lon", "lat": "lat"}


def cleaned(frame, action, detectors=("tukey",), **keys):
    return clean(frame, detect(frame, detectors=list(detectors), **keys), action)


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        ("flag", [10, 11, NAN, 9, 400, 10, 12]),
        ("drop", [10, 11, NAN, 9, 10, 12]),
        ("blank", [10, 11, NAN, 9, NAN, 10, 12]),
        ("median", [10, 11, NAN, 9, 10, 10, 12]),
        ("clip", [10, 11, NAN, 9, 14.375, 10, 12]),
        ("interpolate", [10, 11, NAN, 9, 9.5, 10, 12]),
        ("expected", [10, 11, NAN, 9, 10.5, 10, 12]),
    ],
)
def test_each_action_spares_the_missing_row(action, expected):
    frame = pd.DataFrame({"v": [10, 11, NAN, 9, 400, 10, 12]})
    np.testing.assert_array_equal(cleaned(frame, action)["v"], expected)


@given(
    values=st.lists(st.floats(-1e9, 1e9) | st.sampled_from([NAN, np.inf, 5.0]), max_size=30),
    action=st.sampled_from(ACTIONS),
)
def test_only_flagged_values_ever_change(values, action):
    frame = pd.DataFrame({"v": values, "g": np.arange(len(values)) % 2, "id": "007"})
    before = frame.copy()
    found = detect(frame, columns=["v"], group_by="g", detectors=["tukey", "modified_zscore"])
    result = clean(frame, found, action)
    pd.testing.assert_frame_equal(frame, before)
    good = result[~result["is_outlier"]].drop(columns="is_outlier")
    pd.testing.assert_frame_equal(good, frame[~found.is_outlier], check_index_type=False)


@pytest.mark.parametrize("dtype", ["int64", "int16", "uint8", "Int64", "int64[pyarrow]"])
def test_integers_stay_integers_and_within_the_bound(dtype):
    result = cleaned(pd.DataFrame({"v": [10, 11, 12, 13, 14, 99]}, dtype=dtype), "clip")
    assert (result["v"].iloc[-1], result["v"].dtype) == (17, dtype)


def test_blanking_a_long_integer_keeps_its_neighbours_exact():
    frame = pd.DataFrame({"v": [9007199254740993, 9007199254740995, -5]})
    result = cleaned(frame, "blank", [{"method": "range", "min": 0}], columns=["v"])
    assert result["v"].tolist() == [9007199254740993, 9007199254740995, pd.NA]


def test_infinity_takes_no_part_in_the_fences():
    frame = pd.DataFrame({"v": [4, 5, 6, 7, np.inf]})
    found = detect(frame, detectors=["tukey"])
    line = found.findings[["row", "cause", "lower", "upper"]]
    assert line.to_numpy().tolist() == [[4, "invalid", 2.5, 8.5]]


def test_clip_takes_the_tightest_bound():
    frame = pd.DataFrame({"v": [10.0, 11, 12, 13, 14.5, 99]})
    assert cleaned(frame, "clip", ["tukey", {"method": "range", "max": 15}])["v"].iloc[-1] == 15


def test_interpolation_goes_by_time_within_the_group_and_the_gap():
    time = pd.Timestamp("2024-01-01") + pd.to_timedelta([0, 1, 4, 0, 1, 30], "h")
    frame = pd.DataFrame({"t": time, "g": list("aaabbb"), "v": [0.0, 999, 8, 1, 999, 2]})[::-1]
    found = detect(
        frame,
        time="t",
        group_by="g",
        detectors=[{"method": "range", "max": 99}],
        clean={"action": "interpolate", "max_gap": "6h"},
    )
    np.testing.assert_array_equal(clean(frame, found)["v"].sort_index(), [0, 2, 8, 1, NAN, 2])
    assert found.findings["action"].tolist() == ["blank", "interpolate"]
    assert "set to missing" in found.findings["reason"][0]
    assert clean(frame, found, "interpolate", max_gap="2D")["v"].notna().all()


def test_interpolation_crosses_the_180th_meridian():
    frame = pd.DataFrame({"lon": [179.8, 20, -179.8], "lat": [-17, 60, -17.2]})
    rule = {"method": "geo_bounds", "box": [170, -20, -170, -10]}
    result = cleaned(frame, "interpolate", [rule], geo=GEO)
    assert result.loc[1, ["lon", "lat"]].abs().tolist() == pytest.approx([180, 17.1])


def test_angles_are_repaired_on_the_circle():
    frame = pd.DataFrame({"v": [350.0, 355, 352, 358, 180, 4, 10, 2, 8]})
    assert cleaned(frame, "interpolate", circular={"v": 360})["v"][4] == pytest.approx(1)
    assert cleaned(frame, "median", circular={"v": 360})["v"][4] == pytest.approx(0)


def test_a_median_point_never_lands_between_two_towns():
    rng = np.random.default_rng(0)
    lon, lat = (
        np.repeat(centres, 50) + rng.normal(0, 0.01, 100) for centres in ([10, 12], [52, 50])
    )
    frame = pd.DataFrame({"lon": [*lon, 11], "lat": [*lat, 401]})
    point = cleaned(frame, "median", ["auto"], geo=GEO).iloc[-1]
    assert np.hypot(lon - point["lon"], lat - point["lat"]).min() < 0.01


def test_a_cause_wins_over_a_column_and_a_column_over_the_default():
    frame = pd.DataFrame({"a": [1.5, 2, 3, 2, 90, 2, np.inf], "b": [70, 2.5, 3, 2, 1, 2, 3]})
    rules = {"action": "median", "by_column": {"a": "blank"}, "by_cause": {"invalid": "drop"}}
    result = cleaned(frame, rules)
    np.testing.assert_array_equal(result["a"], [1.5, 2, 3, 2, NAN, 2])
    assert result["b"].tolist() == [2.25, 2.5, 3, 2, 1, 2]


@pytest.mark.parametrize("action", ACTIONS[1:])
def test_a_sentinel_is_blanked_whatever_the_action(action):
    values = np.random.default_rng(0).normal(20, 1, 100).round(1)
    values[[10, 50, 70]] = -999
    result = cleaned(pd.DataFrame({"v": values}), action, ["auto"])
    assert np.flatnonzero(result["v"].isna()).tolist() == [10, 50, 70]


def test_missing_codes_are_written_as_missing_and_are_no_outliers():
    result = cleaned(pd.DataFrame({"v": [1.5, -9999, 2, 3, 2.5]}), "flag", missing=[-9999])
    assert result["v"].isna().tolist() == [False, True, False, False, False]
    assert not result["is_outlier"].any()


def test_a_reordered_frame_is_refused():
    frame = pd.DataFrame({"v": [1.5, 2, 3, 2, 90]})
    with pytest.raises(ConfigError, match="not the frame that was checked"):
        clean(frame[::-1], detect(frame), "blank")


def test_an_existing_flag_column_is_never_overwritten():
    frame = pd.DataFrame({"v": [1.5, 2, 3, 2, 90], "is_outlier": False})
    found = detect(frame, detectors=["tukey"])
    with pytest.raises(ConfigError, match="flag_column"):
        clean(frame, found)
    assert clean(frame, found, flag_column="bad")["bad"].sum() == 1
