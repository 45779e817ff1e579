import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from outlier_core.config.dataset import Dataset
from outlier_core.io.snapshot import Dialect, TableSnapshot
from outlier_core.model.errors import ConfigError
from outlier_core.stages.load import group_sizes, load


def snapshot(batch_rows=2, **columns):
    batches = pa.table(columns).to_batches(batch_rows)
    return TableSnapshot(pa.Table.from_batches(batches), Dialect("csv", ".csv"))


def faults(table):
    return {bad.column: (bad.rows.tolist(), bad.texts) for bad in table.unreadable}


def test_impossible_coordinates_and_times():
    source = snapshot(
        x=["188", "-181", "1", "-999"],
        y=["1", "2", "401.5", "-999"],
        t=["2024-01-01", "", "43", "2024-01-02"],
    )
    table = load(source, Dataset(time="t", geo={"lon": "x", "lat": "y"}, columns=[], missing=-999))
    assert faults(table) == {"x": ([1], ["-181"]), "y": ([2], ["401.5"]), "t": ([2], ["43"])}
    np.testing.assert_equal(table.columns["x"].values, [188, np.nan, 1, np.nan])


def test_a_time_column_of_other_things_is_an_error_and_not_a_finding_a_row():
    with pytest.raises(ConfigError, match="Most cells are like 'soon'"):
        load(snapshot(t=["soon", "later", "2024-01-01"]), Dataset(time="t", columns=[]))


def test_one_list_of_codes_covers_numbers_but_no_ids_or_text():
    source = snapshot(
        v=["-99.0", "ERR", "3"],
        other=["5", "-99", "7"],
        site_id=["-99", "1", "2"],
        note=["ERR", "a", "b"],
        narrow=pa.array([1, 2, -99.9], pa.float32()),
    )
    table = load(source, Dataset(columns="v", exclude="other", missing=[-99, "ERR", -99.9]))
    coded = {name: rows.tolist() for name, rows in table.coded_missing.items()}
    assert (coded, table.unreadable) == ({"v": [0, 1], "other": [1], "narrow": [2]}, [])


def test_a_columns_own_codes_cover_any_column():
    source = snapshot(v=[1, 2], note=["?", "a"], t=["1900-01-01", "2024-01-01"])
    table = load(source, Dataset(columns="v", time="t", missing={"note": "?", "t": "1900-01-01"}))
    assert sorted(table.coded_missing) == ["note", "t"]
    assert (table.timed().tolist(), table.unreadable) == ([False, True], [])


def test_whole_columns_are_known_by_type_or_spelling():
    source = snapshot(a=["1", "n.a.", "3"], b=["1", "2", "3.0"], c=[1, 2, 3], d=[1.0, 2.0, 3.0])
    columns = load(source, Dataset(columns=list("abcd"))).columns
    assert [column.whole for column in columns.values()] == [True, False, True, False]


def test_blank_and_padded_groups():
    source = snapshot(g=["é", None, "", " e\u0301 ", "NA", " "], n=["10", "9"] * 3)
    groups = load(source, Dataset(columns=[], group_by="g")).groups
    assert groups.labels.to_pylist() == ["NA", "é", ""]
    assert groups.codes.tolist() == [1, 2, 2, 1, 0, 2]
    assert load(source, Dataset(columns=[], group_by="n")).groups.labels.to_pylist() == ["9", "10"]


ROW = st.tuples(
    st.sampled_from(["a", "b", None]),
    st.integers(0, 2),
    st.sampled_from(["1", "2", "x", "<1", "#REF!"]),
)


@settings(max_examples=20)
@given(st.lists(ROW, min_size=1, max_size=30), st.integers(1, 9), st.integers(0, 9))
def test_partitions_add_up_to_the_whole(rows, batch_rows, cut):
    g, h, v = zip(*rows * 4, strict=True)
    days = ["01/02/2024"] * (len(g) - 1) + ["13/02/2024"]
    source = snapshot(batch_rows, g=pa.array(g, pa.string()), h=h, v=v, t=days)
    dataset = Dataset(columns="v", group_by=["g", "h"], time="t")
    whole, (keys, sizes) = load(source, dataset), group_sizes(source, dataset)
    assert keys.take(whole.groups.codes).to_pydict() == {"g": list(g), "h": list(h)}
    assert sizes.tolist() == np.bincount(whole.groups.codes).tolist()
    part = load(source, dataset, keys[:cut])
    kept = np.flatnonzero(whole.groups.codes < cut)
    assert part.source_rows.tolist() == kept.tolist()
    assert part.groups.codes.tolist() == whole.groups.codes[kept].tolist()
    assert part.time.utc.tolist() == whole.time.utc[kept].tolist()
    np.testing.assert_equal(part.columns["v"].values, whole.columns["v"].values[kept])
    for own, every in ((part.unreadable, whole.unreadable), (part.codes, whole.codes)):
        rows = [row for cells in own for row in part.numbered(cells.rows)]
        assert rows == [row for cells in every for row in cells.rows if row in kept]
