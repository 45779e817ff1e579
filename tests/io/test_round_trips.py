"""Whatever is written reads back with every cell as it was."""

import csv
import io
import json
from datetime import datetime

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from outlier_core.io.snapshot import Dialect, TableSnapshot

TRICKY = ["007", "NA", "9007199254740993", "=1+1", "'q", "1.5", "true", "2024-01-01", " a ", "[1]"]
TEXTS = st.sampled_from(TRICKY) | st.text(',;"\t\n \\é表a1#', min_size=1).filter(str.strip)
FLOATS = st.floats(allow_nan=False, allow_infinity=False)
INTEGERS = st.integers(-(10**14), 10**14)


def tables(**columns):
    row = st.fixed_dictionaries({name: st.none() | cell for name, cell in columns.items()})
    return st.lists(row, min_size=1, max_size=8).map(
        lambda rows: [{"n": at + 10, "m": at + 0.5} | row for at, row in enumerate(rows)]
    )


def without_flag(rows):
    assert {row.pop("is_outlier") for row in rows} <= {False, "false"}
    return rows


@pytest.mark.parametrize("extension", ["parquet", "xlsx", "json", "jsonl.gz", "db"])
@given(rows=tables(text=TEXTS, real=FLOATS, whole=INTEGERS))
def test_typed_formats(opened, cells, publish, tmp_path, extension, rows):
    path = tmp_path / f"out.{extension}"
    source = TableSnapshot(pa.Table.from_pylist(rows), Dialect("parquet", ".parquet"))
    if extension == "db":
        publish(source, {"database": f"sqlite:///{path}", "table": "t"})
        back = opened(database=f"sqlite:///{path}", query="select * from t")
    else:
        publish(source, path)
        back = opened(path)
    assert without_flag(pa.table(cells(back)).to_pylist()) == rows


@pytest.mark.parametrize("extension", ["csv", "tsv.gz", "txt.zst", "csv.zip", "dat.xz"])
@given(
    rows=tables(a=TEXTS, b=TEXTS),
    delimiter=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_delimited_text(opened, cells, publish, tmp_path, extension, rows, delimiter, encoding):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), delimiter=delimiter)
    writer.writeheader()
    writer.writerows(rows)
    source = opened(text.getvalue().encode(encoding), f"in.{extension[:3]}")
    publish(source, tmp_path / f"out.{extension}")
    back = opened(tmp_path / f"out.{extension}")
    expected = [{name: cell and str(cell) for name, cell in row.items()} for row in rows]
    assert without_flag(pa.table(cells(back)).to_pylist()) == expected
    assert back.dialect.delimiter == delimiter


NESTED = st.lists(INTEGERS | TEXTS, max_size=2)


@given(rows=tables(any=TEXTS | FLOATS | st.integers() | st.booleans() | NESTED))
def test_json_cells_of_mixed_types(opened, publish, tmp_path, rows):
    publish(opened(json.dumps({"v": 2, "data": rows}), "a.json"), tmp_path / "out.json")
    back = json.loads((tmp_path / "out.json").read_text(encoding="utf-8"))
    assert (back["v"], without_flag(back["data"])) == (2, rows)


def test_workbook_cells_of_mixed_types(opened, publish, tmp_path):
    values = [*TRICKY, 7, 2.5, True, datetime(2024, 1, 2, 3, 4), None]
    book = openpyxl.Workbook()
    book.active.title = "Mine"
    for row in [("n", "any"), *enumerate(values)]:
        book.active.append(row)
    book.active["B5"].data_type = "s"
    book.save(tmp_path / "a.xlsx")
    publish(opened(tmp_path / "a.xlsx"), tmp_path / "out.xlsx")
    column = openpyxl.load_workbook(tmp_path / "out.xlsx")["Mine"]["B"][1:]
    assert [(type(cell.value), cell.value) for cell in column] == [(type(v), v) for v in values]
    assert "f" not in {cell.data_type for cell in column}


def test_geojson(opened, publish, tmp_path, real_data):
    path = real_data / "usgs_earthquakes_week.geojson"
    publish(opened(path), tmp_path / "out.geojson")
    back = json.loads((tmp_path / "out.geojson").read_text(encoding="utf-8"))
    without_flag([feature["properties"] for feature in back["features"]])
    assert back == json.loads(path.read_text(encoding="utf-8"))


def test_points_become_features(opened, cells, publish, tmp_path):
    source = opened("x,y,v\n1.5,2.5,3\n,4.5,5\n")
    publish(source, tmp_path / "a.geojson", geo={"lon": "x", "lat": "y"})
    first, second = json.loads((tmp_path / "a.geojson").read_text())["features"]
    assert (first["geometry"]["coordinates"], second["geometry"]) == ([1.5, 2.5], None)
    assert cells(opened(tmp_path / "a.geojson"))["longitude"] == [1.5, None]


def test_text_comes_out_as_it_came_in(opened, publish, tmp_path):
    publish(opened(';a ;a\r\n0;1,50;"é;"\r\n1; 2,5;\r\n'.encode("cp1252")), tmp_path / "out.csv")
    expected = ';a ;a;is_outlier\r\n0;1,50;"é;";false\r\n1; 2,5;;false\r\n'
    assert (tmp_path / "out.csv").read_bytes() == expected.encode("cp1252")


def test_text_gets_real_types_and_loses_nothing(opened, publish, tmp_path):
    text = (
        "t;id;long;country;count;v;ok;loose\n"
        "01.02.2024;007;9007199254740993;NA;1;1,5;TRUE;1\n"
        "13.02.2024;8;1;NA;;x;false;x\n"
    )
    publish(opened(text), tmp_path / "a.parquet", time="t", columns=["count", "v"])
    assert pq.read_table(tmp_path / "a.parquet").drop_columns("is_outlier").to_pydict() == {
        "t": [datetime(2024, 2, 1), datetime(2024, 2, 13)],
        "id": ["007", "8"],
        "long": ["9007199254740993", "1"],
        "country": ["NA", "NA"],
        "count": [1, None],
        "v": ["1,5", "x"],
        "ok": [True, False],
        "loose": ["1", "x"],
    }


def test_a_type_is_decided_over_all_batches(opened, publish, tmp_path, monkeypatch):
    monkeypatch.setattr("outlier_core.io.formats.blocks.BLOCK_BYTES", 20)
    text = "t,a,b\n" + "01/02/2024,1,1\n" * 5 + "13/02/2024,1.5,01\n"
    publish(opened(text), tmp_path / "a.parquet", time="t", columns=["a"])
    first = pq.read_table(tmp_path / "a.parquet").to_pylist()[0]
    assert (first["t"].month, repr(first["a"]), first["b"]) == (2, "1.0", "1")


def test_typed_cells_as_text(publish, tmp_path):
    frame = pd.DataFrame({"t": [pd.Timestamp("2024-01-02", tz="Europe/Berlin")], "v": [1.5]})
    publish(TableSnapshot(pa.table(frame), Dialect("csv", ".csv", ";", ",")), tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text().endswith("\n2024-01-02 00:00:00+01:00;1,5;false\n")
