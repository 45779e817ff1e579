from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from outlier_core.config.dataset import Dataset
from outlier_core.io.frames import FrameSnapshot
from outlier_core.stages.frame import to_frame
from outlier_core.stages.load import load


def test_a_float_column_is_not_copied_and_unused_ones_are_not_touched():
    class Untouchable:
        def __str__(self):
            raise AssertionError

    frame = pd.DataFrame({0: [1.0, np.nan], "other": [Untouchable()] * 2})
    table = load(FrameSnapshot(frame), Dataset(columns="0"))
    assert np.shares_memory(table.columns["0"].values, frame[0].to_numpy())


@pytest.mark.parametrize(
    "dtype",
    ["Int64", "Float32", "float16", "category", "string", "int64[pyarrow]", "Sparse[int]", object],
)
def test_any_dtype_of_numbers(dtype):
    frame = pd.DataFrame({"v": pd.Series([1, 2, 3]).astype(dtype)})
    assert load(FrameSnapshot(frame), Dataset(columns="v")).columns["v"].values.tolist() == [
        1,
        2,
        3,
    ]


def test_objects_and_an_index_of_times():
    frame = pd.DataFrame({"v": [Decimal("1.5"), "x", None]}, pd.date_range("2024", periods=3))
    table = load(FrameSnapshot(frame), Dataset(time="index", columns="v"))
    assert table.time.stamps(table.time.utc).tolist() == frame.index.tolist()
    assert (table.columns["v"].values[0], table.unreadable[0].texts) == (1.5, ["x"])


TEXT = """Date;Time;id;big;n;v
13/03/2024;18.00.00;007;9007199254740993;1;1,5
13/03/2024;19.00.00;-200;1;2;-200
14/03/2024;00.00.00;;2;3;oops
14/03/2024;01.00.00;9;3;4;2,5
"""
KEYS = {"time": ["Date", "Time"], "missing": [-200]}


def test_a_read_frame_has_types_and_intact_ids(opened):
    frame = to_frame(opened(TEXT), Dataset(**KEYS))
    assert frame["Date"].dt.hour.tolist() == [18, 19, 0, 1]
    assert frame["id"].tolist()[:2] == ["007", "-200"]
    assert frame["big"].tolist()[0] == 9007199254740993
    assert frame["n"].dtype == np.int64
    np.testing.assert_equal(frame["v"].to_numpy(), [1.5, np.nan, np.nan, 2.5])


def test_a_bad_cell_follows_its_row_until_it_is_mended(opened):
    frame = to_frame(opened(TEXT), Dataset(**KEYS)).iloc[::-1].copy()
    dataset = Dataset(**KEYS, columns="v")
    table = load(FrameSnapshot(frame), dataset)
    assert table.time.stamps(table.time.utc).tolist() == frame["Date"].tolist()
    assert [(bad.rows.tolist(), bad.texts) for bad in table.unreadable] == [([1], ["oops"])]
    frame.loc[2, "v"] = 2.0
    assert not load(FrameSnapshot(frame), dataset).unreadable
