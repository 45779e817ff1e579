"""Known results on public data."""

import numpy as np
import pandas as pd
import pytest

import outlier_core

STORM = {"11-01", "12-25", "01-26", "01-27"}


def found_in(path, method="auto", settings=None, columns=None, **roles):
    frame = outlier_core.read(path, **roles)
    detectors = [{"method": method, **(settings or {})}]
    return outlier_core.detect(frame, detectors=detectors, columns=columns, **roles)


@pytest.mark.parametrize(
    ("method", "settings", "days"),
    [
        (
            "tukey",
            {"k": 1.3},
            STORM | {"11-27", "12-26", "07-04", "07-05", "07-06", "09-01", "11-08"},
        ),
        ("tukey", {}, STORM | {"11-27", "12-26"}),
        ("tukey", {"k": 2}, STORM),
        ("zscore", {"threshold": 2.5}, STORM),
        ("zscore", {}, STORM - {"11-01"}),
        ("modified_zscore", {}, STORM | {"11-27", "12-26"}),
        ("auto", {}, set()),
    ],
)
def test_taxi_days(real_data, judge, method, settings, days):
    rides = pd.read_csv(real_data / "nyc_taxi.csv", index_col=0, parse_dates=True).value
    daily = rides.resample("D").mean()
    rows = judge(daily, method, time=daily.index, **settings).row
    assert set(daily.index[rows].strftime("%m-%d")) == days


def test_seasonal_finds_the_taxi_events(real_data):
    days = found_in(real_data / "nyc_taxi.csv", "seasonal", time="timestamp").findings.time
    assert {"11-02", "11-27", "12-25", "01-01", "01-27"} <= set(days.dt.strftime("%m-%d"))


def test_planted_solar_readings(real_data):
    found = found_in(real_data / "pv_inv7539_outliers.csv", time="timestamp")
    assert np.flatnonzero(found.is_outlier).tolist() == [35, 80, 160, 195, 200, 333]


def test_nights_and_clouds_are_no_faults(real_data):
    frame = pd.read_parquet(real_data / "pv_system50_ac_power_DST.parquet")
    assert outlier_core.detect(frame, time=frame.columns[0]).is_outlier.sum() <= 5


def test_taxi_pickups(real_data):
    geo = {"lon": "pickup_longitude", "lat": "pickup_latitude"}
    findings = found_in(
        real_data / "nyc_taxi_train_cab.csv", geo=geo, columns=["fare_amount"]
    ).findings
    causes = findings[findings.column == "pickup_latitude"].set_index("row").cause
    assert ((causes == "zero_zero").sum(), (causes == "swapped").sum()) == (315, 8)
    assert causes[5686] == "invalid"
    assert (causes == "isolated").sum() < 15
    assert findings[findings.column == "fare_amount"].value.min() > 400


def test_air_quality_sentinels(real_data):
    frame = pd.read_csv(real_data / "AirQualityUCI.csv", sep=";", decimal=",").iloc[:9357, 2:15]
    findings = outlier_core.detect(frame).findings
    assert findings[findings.cause == "sentinel"].value.tolist() == [-200] * 16_701


def test_a_logger_s_range_ends(real_data):
    frame = pd.read_csv(real_data / "campbell_toa5.dat", skiprows=[0, 2, 3], na_values="NAN").iloc[
        :, 2:
    ]
    causes = outlier_core.detect(frame).findings.cause
    assert (causes == "sentinel").sum() == (frame.abs() == 7999).sum(axis=None)


def test_quakes_are_where_they_are(real_data):
    fiji = found_in(real_data / "fiji_quakes.csv", geo={"lon": "long", "lat": "lat"})
    assert fiji.is_outlier.sum() <= 2


@pytest.mark.parametrize(("method", "settings"), [("auto", {}), ("geo_speed", {"max_kmh": 60})])
def test_ships_do_not_jump(real_data, method, settings):
    roles = {
        "time": "ais_pos_timestamp",
        "group_by": "ID",
        "geo": {"lon": "longitude", "lat": "latitude"},
    }
    found = found_in(real_data / "ais_suez_boat_positions.csv", method, settings, **roles)
    assert not found.is_outlier.any()


def test_a_seal_s_fixes_do_jump(real_data, judge):
    seal = pd.read_csv(real_data / "argos_harbor_seal_160941.csv")
    time = pd.to_datetime(seal.Date, format="%H:%M:%S %d-%b-%Y")
    found = judge(seal[["Longitude", "Latitude"]], time=time)
    assert set(found.cause) == {"too_fast"}
    assert found.row.nunique() <= 26


def test_rosner_s_table(real_data, judge):
    values = (real_data / "nist_ROSNER.DAT").read_text().splitlines()[21:75]
    found = judge(values, "esd", max_outliers=10)
    assert found.value.tolist() == [5.34, 5.42, 6.01]
    np.testing.assert_allclose(found.score, [3.179, 2.943, 3.119], atol=1e-3)


def test_outliers_that_mask_one_another(real_data):
    found = found_in(
        real_data / "robustbase_hbk.csv", "mahalanobis", {"columns": ["X1", "X2", "X3"]}
    )
    assert np.flatnonzero(found.is_outlier).tolist() == list(range(14))
