from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from outlier_core.config.source import Time
from outlier_core.io.snapshot import Dialect
from outlier_core.io.times import TimeReader, parse_times
from outlier_core.model.errors import ConfigError

CSV = Dialect("csv", ".csv")


def read(*columns, **spec):
    cells = pa.table({str(at): column for at, column in enumerate(columns)})
    times, unreadable = parse_times(cells, Time(columns=cells.column_names, **spec), CSV)
    return [
        "bad" if bad else str(t) for t, bad in zip(times.stamps(times.utc), unreadable, strict=True)
    ]


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-03-13T14:05", " 2024/3/13 14:05:00 ", "13.03.2024 14.05.00", "3/13/24 2:05 PM"),
        *("13-Mar-2024 14:05", "14:05:00 13-Mar-2024", "March 13th, 2024 2:05pm", "202403131405"),
        *(
            "Wed Mar 13 14:05:00 2024",
            "13. März 2024 14:05",
            "20240313T140500",
            "2024年3月13日 14:05",
        ),
        *("1710338700", 1710338700, 1710338700000, 1710338700 * 10**9, "45364.586805556"),
    ],
)
def test_usual_spellings(cell):
    assert read([cell, None]) == ["2024-03-13 14:05:00", "NaT"]


@pytest.mark.parametrize("cell", ["2024-04", "2024Q2", "Apr 2024", "04/2024", 20240401, "202404"])
def test_periods_start_on_their_first_day(cell):
    assert read([cell]) == ["2024-04-01 00:00:00"]


def test_years_and_columns_of_parts():
    assert read([1999]) == ["1999-01-01 00:00:00"]
    assert read([2024], [3], [9], [7]) == ["2024-03-09 07:00:00"]
    assert read([datetime(2024, 3, 9)], ["24:00"]) == ["2024-03-10 00:00:00"]


def test_one_row_decides_day_or_month_for_all_batches():
    cells = pa.chunked_array([["11/03/2024", "12/03/2024"], ["13/03/2024"]])
    assert read(cells) == [f"2024-03-{day} 00:00:00" for day in (11, 12, 13)]
    assert read(["03/11/2024", "03/13/2024"])[0] == "2024-03-11 00:00:00"


@pytest.mark.parametrize(
    "cells",
    [
        ["11/03/2024", "12/03/2024"],
        ["13/03/2024", "03/13/2024", "01/02/2024"],
        ["24-03-11", "24-03-12", "24-03-13"],
    ],
)
def test_an_open_column_asks_for_its_format(cells):
    with pytest.raises(ConfigError) as error:
        read(cells)
    assert error.value.problems[0].key == ("time", "format")


def test_a_format_settles_it():
    assert read(["11/03/2024"], format="%m/%d/%Y") == ["2024-11-03 00:00:00"]
    assert read([86_400_000], format="epoch_ms") == ["1970-01-02 00:00:00"]
    assert read(["2024-01-01"], format="%d/%m/%Y") == ["bad"]


def test_bad_cells_are_marked_and_missing_ones_are_not():
    odd = ["43", "2024-02-30", "2024-01-01 25:00", "10:30", "03/04/2024", "NA", ""]
    assert read(["2024-01-01"] * 20 + odd)[20:] == ["bad"] * 5 + ["NaT"] * 2


def test_offsets():
    assert read(["2024-01-01 10:00+05:30"]) == ["2024-01-01 10:00:00+05:30"]
    mixed = ["2024-01-01T10:00+0100", "2024-01-01 04:00 EST", "2024-01-01T09:00:00.0000000Z"]
    assert set(read(mixed)) == {"2024-01-01 09:00:00+00:00"}
    local = [*mixed, "2024-01-01 10:00"]
    assert set(read(local, timezone="Europe/Berlin")) == {"2024-01-01 10:00:00+01:00"}


@pytest.mark.parametrize("step", ["15min", "1h", "25min"])
@pytest.mark.parametrize("direction", [1, -1])
def test_the_repeated_hour_follows_each_groups_rows(step, direction):
    true = pd.date_range("2024-10-26 22:00", "2024-10-27 06:00", freq=step, tz="Europe/Berlin")
    true = true[::direction].repeat(2).as_unit("us")
    reader = TimeReader(Time(columns=["t"], timezone="Europe/Berlin"), CSV)
    reader.add(pa.record_batch({"t": true.strftime("%Y-%m-%d %H:%M").tolist()}))
    assert reader.take(np.arange(len(true), dtype=np.int32) % 2).utc.tolist() == true.asi8.tolist()


@given(
    st.lists(st.datetimes(datetime(1700, 1, 1), datetime(2200, 1, 1))),
    st.sampled_from(["%d/%m/%Y %H:%M:%S.%f", "%m-%d-%Y %I:%M:%S.%f %p", "%d %b %Y, %H:%M:%S,%f"]),
)
def test_any_time_reads_back(moments, spelling):
    moments = [*moments, datetime(2024, 1, 31)]
    assert read([m.strftime(spelling) for m in moments]) == [str(pd.Timestamp(m)) for m in moments]
