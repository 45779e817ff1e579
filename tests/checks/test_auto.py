"""`auto` on columns and series."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import outlier_core
from outlier_core.checks import Auto
from outlier_core.stats import batches
from outlier_core.stats.readings import Readings

ROWS = 2000
T = np.arange(ROWS)
DAY = np.sin(2 * np.pi * T / 24)

COLUMNS = {
    "normal": lambda rng: rng.normal(170, 9, ROWS),
    "long tail": lambda rng: rng.lognormal(3, 1.2, ROWS),
    "heavy tails": lambda rng: rng.standard_t(3, ROWS),
    "rare counts": lambda rng: rng.poisson(0.05, ROWS),
    "mostly zero": lambda rng: rng.exponential(5, ROWS) * (rng.random(ROWS) < 0.1),
    "a small far mode": lambda rng: rng.normal(np.where(T % 50, 20, 90), 1),
    "strays before a mode": lambda rng: rng.normal(np.where(T % 25, 20, 99) + 15 * (T == 7), 1),
    "a few dozen": lambda rng: rng.normal(12, 2, 30),
}
SERIES = {
    "noise": 20 + 0 * T,
    "steep trend": 10 * T,
    "steep cycle": 200 * DAY,
    "odd period": 60 * np.sin(T / 5.9),
    "level shifts": 40 * (T // 330 % 3),
    "nightly job": 80 * (T % 24 == 2),
    "flood": 500 * np.exp(-(((T - 1200) / 6) ** 2)),
    "short flood": 90 * np.exp(-(((T - 1200) / 3) ** 2)),
    "flash flood": 300 * (T >= 1200) * np.exp(-np.abs(T - 1200) / 5),
}


@pytest.mark.parametrize("shape", COLUMNS)
def test_a_column_s_own_shape_is_no_fault(flagged, rng, shape):
    values = COLUMNS[shape](rng).astype(float)
    assert flagged(values) == []
    values[5] = values.max() + 5 * np.ptp(values)
    assert flagged(values) == [5]


@pytest.mark.parametrize("shape", SERIES)
def test_spikes_and_bursts_alone_are_flagged(judge, flagged, rng, shape):
    values = SERIES[shape] + rng.normal(size=ROWS)
    assert flagged(values, every="h") == []
    rows = [100, 102, 500, 501, 502, 900]
    values[rows] += [15, 15, -13, -13, -13, 14]
    found = judge(values, every="h")
    assert found.row.tolist() == rows
    np.testing.assert_allclose(found.expected, SERIES[shape][rows], atol=4)


@pytest.mark.parametrize(
    ("values", "rows"),
    [
        ([20, 21, 19, 20, 22, 5000], [5]),
        ([0, 0, 1, 0, 0, 2, 0, 0, 1, 0, 0, 90], [11]),
        ([0] * 30 + [3, 5, 4, 6, 5, 7, 4, 6], []),
        ([0] * 30 + [1], []),
        ([20] * 30 + [21], []),
        ([20] * 30 + [5000], [30]),
        ([1, 2, 3, 4, 5, 1e13], [5]),
        ([1, 2, 4, 8, 16, 32, 64, 128], []),
    ],
)
@pytest.mark.parametrize("every", [None, "h"])
def test_few_values(flagged, values, rows, every):
    assert flagged(values, every=every) == rows


def test_a_tight_far_mode_could_be_another_product(judge, rng):
    assert set(judge(rng.normal(np.where(T % 50, 20, 300), 1)).grade) == {"suspect"}


def test_the_newest_reading_is_judged_too(flagged, rng):
    values = 50 + 5 * DAY + rng.normal(size=ROWS)
    values[[0, -1]] += 25
    assert flagged(values, every="h") == [0, ROWS - 1]


def test_timed_rows_that_form_no_series_are_a_column(judge, rng):
    found = judge(rng.lognormal(3, 1, ROWS), every="min")
    assert found.empty
    assert "A set of values" in found.attrs["notes"]


def test_showers_are_no_spikes(flagged, rng):
    wet = pd.Series(rng.random(ROWS) < 0.03).rolling(4, min_periods=1).max() * (
        rng.random(ROWS) < 0.8
    )
    assert flagged((wet * rng.gamma(0.7, 3, ROWS)).round(1), every="h") == []


@pytest.mark.parametrize("every", [None, "h"])
def test_a_slip_is_named_and_corrected(judge, rng, every):
    true = (170 + 5 * DAY + rng.normal(size=ROWS)).round(1)
    values, rows = true.copy(), [10, 300, *range(600, 640)]
    values[rows] *= [100, 0.01, *[1000] * 40]
    values[900] = 900
    found = judge(values, every=every).set_index("row")
    assert found.index[found.cause == "unit_slip"].tolist() == rows
    np.testing.assert_allclose(found.expected[rows], true[rows])
    assert found.cause[900] == ("spike" if every else "extreme")


@settings(max_examples=60)
@given(
    shape=st.sampled_from(list(SERIES)),
    decimals=st.integers(0, 3),
    every=st.sampled_from([None, "h"]),
    sensitivity=st.sampled_from(["low", "normal", "high"]),
    faults=st.lists(
        st.tuples(st.integers(0, ROWS), st.integers(1, 60), st.floats(-300, 300)), max_size=8
    ),
)
def test_a_reason_agrees_with_the_numbers_beside_it(shape, decimals, every, sensitivity, faults):
    values = SERIES[shape] + np.random.default_rng(0).normal(size=ROWS)
    for start, length, size in faults:
        values[start : start + (length if length % 2 else 1)] += size
    frame = pd.DataFrame({"value": values.round(decimals)})
    frame.index = pd.date_range("2024", periods=ROWS, freq=every) if every else frame.index
    found = outlier_core.detect(frame, detectors=[{"method": "auto", "sensitivity": sensitivity}])
    for it in found.findings.itertuples():
        assert not it.lower <= it.value <= it.upper
        numbers = [
            float(n.replace(",", ""))
            for n in re.findall(r"-?\d[\d,]*(?:\.\d+)?(?:e[-+]\d+)?", it.reason)
        ]
        if it.cause == "spike":
            value, height, expected, normal = numbers
            assert value == pytest.approx(it.value)
            assert height > normal
            assert (" above " in it.reason) == (it.value > it.expected) == (value > expected)
            assert height == pytest.approx(abs(it.value - it.expected), rel=0.05)
            assert normal == pytest.approx(it.upper - it.expected, rel=0.05)
        elif it.cause == "extreme" and it.lower < it.upper:
            value, usual, bound = numbers
            assert min(value, usual) < bound < max(value, usual)
        elif "collapse" in it.reason:
            assert numbers[1] > numbers[3] > numbers[2]
        elif it.cause == "offset":
            assert numbers[0] > numbers[-1]
        elif it.cause == "stuck" or "a step" in it.reason:
            assert numbers[-2] > numbers[-1]


def test_a_frozen_sensor_is_stuck_but_night_is_not(judge, flagged, rng):
    warmth = (15 + 5 * DAY + rng.normal(0, 0.3, ROWS)).round(1)
    warmth[700:712] = warmth[700]
    found = judge(warmth, every="h")
    assert (found.row.tolist(), set(found.cause)) == (list(range(701, 712)), {"stuck"})
    for dead in (85, 0):
        warmth[700:712] = dead
        assert flagged(warmth, every="h") == list(range(700, 712))
    solar = np.clip(DAY * rng.normal(100, 5, ROWS), 0, 80)
    assert flagged(solar, every="h") == []
    total = (rng.gamma(4, 2, ROWS) * ((T < 500) | (T > 560))).cumsum()
    assert flagged(total, every="h") == []


def test_a_wind_vane_may_go_round_and_round(judge, rng):
    true = (2 * T + rng.normal(0, 4, ROWS)) % 360
    values = true.copy()
    values[[180, 900]] = (values[[180, 900]] + [180, 100]) % 360
    found = judge(values, every="h", keys={"circular": {"value": 360}})
    assert found.row.tolist() == [180, 900]
    assert np.cos(np.radians(found.expected - true[[180, 900]])).min() > 0.95


def test_sensitivity_moves_the_limit(flagged, rng):
    values = 10 * DAY + rng.uniform(-1, 1, ROWS)
    values[100:1300:100] += np.arange(2, 8, 0.5)
    low, normal, high = (
        set(flagged(values, every="h", sensitivity=s)) for s in ("low", "normal", "high")
    )
    assert set() < low < normal < high <= set(range(100, 1300, 100))


@pytest.mark.parametrize(
    ("change", "count"),
    [
        (lambda x: x, 0),
        (lambda x: x * 1.8 + 32, 48),
        (lambda x: x * 1000, 48),
        (lambda x: x / 1000, 48),
    ],
)
@pytest.mark.parametrize("start", ["2023-01-01", "2024-01-10", "2024-03-24 08:00"])
def test_a_batch_is_judged_by_its_reference(flagged, rng, tmp_path, change, count, start):
    values, path = 20 + 5 * DAY + rng.normal(size=ROWS), tmp_path / "trusted.parquet"
    pd.DataFrame(
        {"time": pd.date_range("2024-01-01", periods=ROWS, freq="h"), "value": values}
    ).to_parquet(path)
    time = pd.date_range(start, periods=48, freq="h")
    batch = 20 + 5 * DAY[time.hour] + rng.normal(size=48)
    assert len(flagged(change(batch), time=time, keys={"reference": path})) == count


def test_a_total_may_outgrow_its_reference(rng):
    total, time = rng.gamma(4, 2, ROWS).cumsum(), T * 3_600_000_000
    total[1500] += 300
    verdict = Auto().verdict(Readings(total, np.array([0, ROWS]), T < 500, time, time))
    assert np.flatnonzero(verdict.flagged).tolist() == [1500]


def test_a_long_series_has_no_seams(flagged, rng, monkeypatch):
    monkeypatch.setattr(batches, "ROWS", 500)
    values, rows = 10 * DAY + rng.normal(size=ROWS), [499, 500, 1000, 1499]
    values[rows] += 20
    assert flagged(values, every="h") == rows
