"""Each public file reads to its publisher's facts, with nothing told."""

import numpy as np
import pytest

from outlier_core.config.dataset import Dataset
from outlier_core.config.source import Source
from outlier_core.inference import guess_roles
from outlier_core.io.sources import open_source
from outlier_core.stages.load import load

FACTS = {
    "nyc_taxi.csv": (10_320, "2014-07-01 00:00", {}),
    "AirQualityUCI.csv": (9_357, "2004-03-10 18:00", {}),
    "usgs_wabash_rdb.txt": (35_839, "2015-03-17 00:00", {"01_00060": 5790}),
    "campbell_toa5.dat": (1_272, "2014-11-02 00:00", {"AirTC_Avg": 2.94}),
    "abs_6202021.xlsx": (148, "1984-12-01", {"Quarterly hours worked in all jobs ;": 4_046_283.4}),
    "pjm_EKPC_hourly.csv": (45_334, "2013-12-31 01:00", {"EKPC_MW": 1386}),
    "pv_system50_ac_power_DST.parquet": (95_232, "2011-04-15 00:00:00-07:00", {}),
    "pv_inv7539_outliers.csv": (500, "2017-04-10 19:15", {}),
    "nyc_taxi_train_cab.csv": (16_067, "2009-06-15 17:26:21", {}),
    "fiji_quakes.csv": (1_000, None, {}),
    "usgs_earthquakes_week.geojson": (1_707, "2018-02-07 01:26:13", {"mag": 1.2}),
    "ais_suez_boat_positions.csv": (22_287, "2021-03-20 00:22", {}),
    "argos_harbor_seal_160941.csv": (976, "2016-09-22 02:48", {}),
    "nist_ROSNER.DAT": (54, None, {}),
    "robustbase_hbk.csv": (75, None, {}),
}


@pytest.fixture
def scanned(real_data, tmp_path):
    def scan(name, **keys):
        snapshot = open_source(Source(path=real_data / name), tmp_path)
        return load(snapshot, Dataset(**guess_roles(snapshot, keys).keys))

    return scan


@pytest.mark.parametrize("name", FACTS)
def test_rows_times_and_medians(scanned, name):
    rows, first, medians = FACTS[name]
    table = scanned(name)
    assert table.size == rows and table.columns
    assert table.group_count == (256 if "suez" in name else 1)
    assert bool(table.unreadable) == ("cab" in name)
    if first is None:
        assert table.time is None
    else:
        assert str(table.time.stamps(table.time.utc)[0]).startswith(first)
    for column, median in medians.items():
        assert np.nanmedian(table.columns[column].values) == pytest.approx(median)


def test_air_quality_sentinels(scanned):
    table = scanned("AirQualityUCI.csv", missing=[-200])
    assert sum(map(len, table.coded_missing.values())) == 16_701
    assert np.nanmedian(table.columns["T"].values) == 17.8


def test_the_taxi_files_bad_cells(scanned):
    table = scanned("nyc_taxi_train_cab.csv")
    found = {bad.column: bad.rows.tolist() for bad in table.unreadable}
    assert found == {"fare_amount": [1123], "pickup_datetime": [1327], "pickup_latitude": [5686]}
