"""`auto` on stretches of any length, and on crowds."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import outlier_core

ROWS = 6000
T = np.arange(ROWS)
DAY = np.sin(2 * np.pi * T / 24)


@pytest.fixture
def warmth(rng):
    return (15 + 5 * DAY + rng.normal(0, 0.3, ROWS)).round(2)


def faults(found):
    return found.row[found.grade == "fault"].tolist()


@pytest.mark.parametrize("length", [5, 6, 7, 48, 600])
def test_a_burst_far_off_is_a_fault_at_any_length(judge, warmth, length):
    warmth[1000 : 1000 + length] += 40
    found = judge(warmth, every="h")
    assert faults(found) == found.row.tolist() == list(range(1000, 1000 + length))
    assert found.episode.nunique() == 1
    assert length <= 5 or found.reason.nunique() == 1


def test_an_offset_may_move_on_before_it_comes_back(judge, warmth):
    warmth[1000:1100] += 40
    warmth[1100:1400] -= 30
    assert faults(judge(warmth, every="h")) == list(range(1000, 1400))


def test_a_small_offset_is_a_suspect(judge, warmth):
    warmth[1000:1240] += 7
    found = judge(warmth, every="h")
    assert (found.row.tolist(), set(found.grade)) == (list(range(1000, 1240)), {"suspect"})


def test_an_offset_through_a_sixth_of_the_series_is_a_suspect_unless_impossible(judge, warmth):
    warmth[1000:2000] += 40
    found = judge(warmth, every="h")
    assert (found.row.tolist(), set(found.grade)) == (list(range(1000, 2000)), {"suspect"})
    warmth[1000:2000] += 1e6
    assert faults(judge(warmth, every="h")) == list(range(1000, 2000))


@pytest.mark.parametrize("factor", [0.01, 0.1, 10, 1000])
@pytest.mark.parametrize("length", [6, 30, 1000])
def test_stretches_in_another_unit_are_corrected_whole(judge, warmth, factor, length):
    rows, right = np.r_[1000 : 1000 + length, 2100:2120], warmth.copy()
    warmth[rows] *= factor
    found = judge(warmth, every="h")
    assert faults(found) == found.row.tolist() == rows.tolist()
    assert found.expected.tolist() == pytest.approx(right[rows])
    assert found.episode.nunique() == found.reason.nunique() == 2


def test_a_machine_that_often_runs_at_about_a_hundred_times_its_standby_is_left(judge, rng):
    loads = np.column_stack([np.full(12, 10), [1000, *rng.uniform(500, 800, 11)]]).ravel()
    values = np.repeat(loads, [420, 80] * 12) * rng.normal(1, 0.01, ROWS)
    assert "unit_slip" not in set(judge(values, every="h").cause)


def test_the_rows_between_two_spikes_are_in_no_other_unit(judge):
    values = 150 + 6 * (-1.0) ** T + np.sin(T / 50)
    values[[999, 1000, 1001]] = 100, 1000, 220
    values[[1499, 1500, 1501]] = 220, 1000, 100
    assert (
        {1000, 1500}
        <= set(faults(judge(values, every="h")))
        <= {*range(999, 1002), *range(1499, 1502)}
    )


def test_an_offset_that_lands_on_a_power_of_ten_is_no_other_unit(judge, rng):
    values = rng.normal(100, 1, ROWS)
    values[1000:1200] += 99_900
    assert set(judge(values, every="h").cause) == {"offset"}


def test_a_series_that_shifts_its_level_may_come_back_by_chance(flagged, rng):
    assert (
        flagged(np.repeat([20, 60, 21, 45, 5, 70], 1000) + rng.normal(size=ROWS), every="h") == []
    )


def test_a_pump_that_runs_now_and_then_is_never_cleaned(judge, rng):
    values = rng.normal(20, 1, ROWS)
    for start in rng.choice(np.arange(100, 5900, 130), 12, replace=False):
        values[start : start + rng.integers(10, 40)] += 40
    assert faults(judge(values, every="h")) == []


@pytest.mark.parametrize("outages", [1, 2, 3, 8])
def test_every_outage_is_found(judge, warmth, outages):
    rows = [row for at in range(outages) for row in range(300 + 617 * at, 360 + 617 * at)]
    warmth[rows] = 0
    assert faults(judge(warmth, every="h")) == rows


@pytest.mark.parametrize("days", [3, 34, 35, 60])
def test_more_data_does_not_withdraw_a_frozen_reading(judge, warmth, days):
    warmth[3000:] = warmth[3000]
    assert faults(judge(warmth[: 3000 + 24 * days], every="h")) == list(
        range(3001, 3000 + 24 * days)
    )


def test_a_coarse_sensor_s_lull_after_a_spike_is_not_cleaned(judge, rng):
    values = (15 + 5 * DAY + rng.normal(0, 0.3, ROWS)).round()
    values[1990:2030] = 20 + rng.integers(0, 2, 40)
    values[1999] += 30
    assert faults(judge(values, every="h")) == [1999]


def test_a_reading_that_only_twitches_is_stuck(judge, warmth, rng):
    warmth[2000:2240] = warmth[2000] + rng.integers(0, 2, 240) / 100
    found = judge(warmth, every="h")
    assert set(found.cause) == {"stuck"}
    assert set(range(2002, 2240)) <= set(found.row) <= set(range(1999, 2241))


def test_wind_may_drop_for_hours_but_not_for_months(flagged, rng):
    wind = np.maximum(pd.Series(rng.normal(size=ROWS)).ewm(alpha=0.2).mean() * 9 + 3, 0).round(1)
    assert flagged(wind, every="h") == []
    wind[2000:4100] = 0
    assert set(range(2001, 4100)) <= set(flagged(wind, every="h"))


@pytest.mark.parametrize("step", [1, 0.1])
def test_a_coarse_sensor_may_linger_at_its_turning_points(flagged, rng, step):
    values = (15 + 6 * np.sin(T / 90) + rng.normal(0, 0.3, ROWS)).round() * step
    assert flagged(values, every="h") == []


def test_a_running_total_that_drops_out(judge, rng):
    total = rng.gamma(4, 2, ROWS).cumsum() + 5000
    total[400:448] = 0
    assert faults(judge(total, every="h")) == list(range(400, 448))


def test_a_probe_that_slowly_runs_dry(judge, warmth):
    dry = np.interp(T, [2000, 2100, 2300, 2400], [1, 0.05, 0.05, 1])
    found = judge((350 + warmth) * dry, every="h")
    assert set(range(2060, 2340)) <= set(found.row) <= set(range(2000, 2400))
    assert set(found.grade) == {"suspect"}


@pytest.mark.parametrize("method", ["auto", "noise"])
def test_sudden_noise(judge, warmth, rng, method):
    warmth[2000:2300] += rng.normal(0, 5, 300)
    found = judge(warmth, method, every="h")
    assert found.cause.mode()[0] == "noise"
    assert set(range(2010, 2290)) <= set(found.row) <= set(range(1995, 2305))


def test_a_sensor_that_fails_in_fits_has_one_episode(judge, warmth):
    fits = [row for start in range(2000, 2200, 20) for row in range(start, start + 12)]
    warmth[fits] = 85
    found = judge(warmth, every="h")
    assert faults(found) == fits
    assert (found.row.tolist(), found.episode.nunique()) == (list(range(2000, 2192)), 1)


def test_sensors_of_one_logger_fail_together(warmth, rng):
    oxygen = 8 + np.sin(T / 300) + rng.uniform(-0.15, 0.15, ROWS)
    oxygen[2000:2300] -= 0.7
    frame = pd.DataFrame(
        {"warmth": warmth, "oxygen": oxygen}, pd.date_range("2024", periods=ROWS, freq="h")
    )
    assert outlier_core.detect(frame).findings.empty
    frame.iloc[2000:2300, 0] = 500
    found = outlier_core.detect(frame).findings
    assert found.groupby(["column", "grade"]).size().to_dict() == {
        ("oxygen", "suspect"): 300,
        ("warmth", "fault"): 300,
    }
    assert found.episode.nunique() == 1


@settings(max_examples=25)
@given(count=st.integers(1, 2000), is_timed=st.booleans())
def test_a_crowd_of_impossible_values_is_found_whole(count, is_timed):
    rng = np.random.default_rng(count)
    frame, rows = pd.DataFrame({"value": rng.normal(size=10_000)}), rng.choice(10_000, count, False)
    frame.loc[rows, "value"] = rng.normal(1e6, 1e3, count)
    if is_timed:
        frame.index = pd.date_range("2024", periods=10_000, freq="h")
    found = set(faults(outlier_core.detect(frame).findings))
    assert found <= set(rows)
    assert len(found) >= 0.99 * count


@pytest.mark.parametrize(
    ("method", "rows"),
    [
        ("spike", [500, 4000]),
        ("unit_slip", [4000]),
        ("extreme", [4000]),
        ("stuck", range(1001, 1100)),
        ("offset", range(2000, 2100)),
    ],
)
def test_each_part_is_a_method_that_finds_its_own_as_faults(judge, warmth, method, rows):
    warmth += 100
    warmth[500] += 4
    warmth[4000] *= 100
    warmth[1000:1100] = warmth[1000]
    warmth[1100] += 0.5
    warmth[2000:2100] += 7
    assert faults(judge(warmth, method, every="h")) == list(rows)
    assert set(judge(warmth, method, every="h", grade="suspect").grade) == {"suspect"}
