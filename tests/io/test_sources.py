import json
import pickle
import threading
import zipfile
from datetime import datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from outlier_core.config.dataset import Dataset
from outlier_core.model import limits
from outlier_core.model.errors import ConfigError, OutlierError, TransientError
from outlier_core.stages.load import load


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_glob_is_one_table(opened, cells, tmp_path):
    (folder := tmp_path / "logs [old]").mkdir()
    (folder / "1.csv").write_text("a,b\n1,2\n")
    (folder / "2.csv").write_text("Title\nB,A,c\n4,3,x\n6,5,y\n")
    (folder / "3.csv").touch()
    (folder / ".hidden.csv").write_text("z\n1\n")
    for path in (folder / "*.csv", folder):
        snapshot = opened(path)
        assert cells(snapshot) == {"a": list("135"), "b": list("246"), "c": [None, "x", "y"]}
        assert snapshot.places(np.array([0, 2])) == ["line 2 of 1.csv", "line 4 of 2.csv"]


def test_links_and_parent_folders_are_followed(opened, cells, tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "real")
    (tmp_path / "elsewhere").write_text("v\n1\n")
    (tmp_path / "real/a.csv").symlink_to(tmp_path / "elsewhere")
    for path in ("link", "link/*.csv", "l*k/*.csv", "real/../link", "real/../link/**/*.csv"):
        assert cells(opened(tmp_path / path)) == {"v": ["1"]}, path


def test_files_that_do_not_belong_together(opened, tmp_path):
    (tmp_path / "1.csv").write_text("a,b\n1,2\n")
    (tmp_path / "2.csv").write_text("x,y\n1,2\n")
    (tmp_path / "3.json").write_text("[]")
    with pytest.raises(OutlierError, match=r"2\.csv has none of the columns of 1\.csv"):
        opened(tmp_path / "*.csv")
    with pytest.raises(ConfigError, match="Choose with a glob"):
        opened(tmp_path)
    with pytest.raises(OutlierError, match="no data file"):
        opened(tmp_path / "*.tsv")
    with pytest.raises(OutlierError, match="No such file"):
        opened(tmp_path / "absent.csv")


def test_a_zip_is_read_by_its_members(opened, cells, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("README.txt", "About")
        archive.writestr("in/a.csv", "v\n1\n")
    snapshot = opened(tmp_path / "a.zip")
    assert (cells(snapshot), snapshot.dialect.extension) == ({"v": ["1"]}, ".csv.zip")


def test_a_change_is_noticed(opened, tmp_path):
    before = opened("v\n1\n")
    before.check_unchanged()
    assert opened(tmp_path / "data.csv").fingerprint == before.fingerprint
    assert opened("v\n1\n2\n").fingerprint != before.fingerprint
    with pytest.raises(OutlierError, match=r"data\.csv changed"):
        before.check_unchanged()


def test_a_parquet_folder_has_its_partitions_and_slices(opened, cells, tmp_path):
    table = pa.table({"v": range(100), "year": [2023] * 40 + [2024] * 60})
    pq.write_to_dataset(table, tmp_path / "t", ["year"], row_group_size=10, use_threads=False)
    snapshot = opened(tmp_path / "t")
    assert cells(snapshot) == table.to_pydict()
    parts = pickle.loads(pickle.dumps(snapshot.slices(4)))
    assert len(parts) == 4
    assert [cells(part)["v"][0] for _, part in parts] == [first for first, _ in parts]
    assert [v for _, part in parts for v in cells(part)["v"]] == list(range(100))
    assert snapshot.places(np.array([55]))[0].startswith("row 15 of year=2024/")


def test_a_sheet_is_found_and_a_bad_cell_keeps_its_row(opened, tmp_path):
    days = [[None, datetime(2024, 1, day), value] for day, value in enumerate([1.5, "x", 3], 1)]
    rows = [["Report"], [], [None, "day", "v"], [None, None, "kW"], *days, [None, "Total", 4.5]]
    snapshot = opened(workbook(tmp_path / "a.xlsx", Notes=[["Read me"]], Data=rows))
    table = load(snapshot, Dataset(time="day", columns="v"))
    np.testing.assert_equal(table.columns["v"].values, [1.5, np.nan, 3])
    assert snapshot.places(table.unreadable[0].rows) == ["sheet row 6"]


def test_two_sheets_of_data_need_a_name(opened, cells, tmp_path):
    path = workbook(tmp_path / "a.xlsx", One=[["v"], [1]], Two=[["v"], ["1.234,5"], ["2.000"]])
    with pytest.raises(ConfigError, match="has data in One, Two"):
        opened(path)
    with pytest.raises(ConfigError, match="Did you mean 'Two'"):
        opened(path, sheet="Twoo")
    table = load(opened(path, sheet="two"), Dataset(columns="v"))
    assert table.columns["v"].values.tolist() == [1234.5, 2000]


def test_a_far_cell_is_refused(opened, tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["ZZ100000"] = 1, 2
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(OutlierError, match="spans more than"):
        opened(tmp_path / "a.xlsx")


FRAME = pd.DataFrame({"n": ["a", "b"], "v": [1.5, 2.5]})


@pytest.mark.parametrize(
    "text",
    [
        FRAME.to_json(orient="records"),
        FRAME.to_json(orient="records", lines=True),
        FRAME.to_json(orient="table", index=False),
        FRAME.to_json(),
        json.dumps({"unit": "kW", "hourly": FRAME.to_dict("list")}),
    ],
)
def test_shapes_of_json(opened, cells, text):
    found = cells(opened(text, "a.json"))
    assert (found["n"], found["v"]) == (["a", "b"], [1.5, 2.5])


def test_nested_json_and_its_lines(opened):
    snapshot = opened('{"w": {"v": 1}}\n\n{"w": {"v": "x"}}\n{"w": {"v": 2.5}}\n', "a.jsonl")
    (bad,) = load(snapshot, Dataset(columns="w.v")).unreadable
    assert (bad.texts, snapshot.places(bad.rows)) == (["x"], ["line 3"])


def test_only_points_are_read(opened):
    line = {"type": "Feature", "geometry": {"type": "LineString", "coordinates": [[0, 0], [1, 1]]}}
    with pytest.raises(OutlierError, match="has a LineString"):
        opened(json.dumps({"type": "FeatureCollection", "features": [line]}), "a.geojson")


@pytest.fixture
def web():
    release = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name, body = self.path[1:].partition("?")[0], b"v\n1\n"
            if name == "slow":
                release.wait(20)
                return
            kind, _, actual = name.partition("-as-")
            body = "v\nŁódź\n".encode(actual) if actual else body
            self.send_response(int(name) if name.isdigit() else 200)
            self.send_header("Content-Type", f"text/csv; charset={kind}")
            self.send_header("Location", "/a.csv")
            self.send_header("Content-Length", str(len(body) + (name == "cut")))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://user:pass-word@127.0.0.1:{server.server_port}"
        release.set()
        server.shutdown()


@pytest.mark.parametrize("name", ["a.csv?token=hush", "302"])
def test_a_download(opened, cells, web, name):
    assert cells(opened(path=f"{web}/{name}")) == {"v": ["1"]}


def test_a_replys_charset_is_honoured(opened, cells, web):
    assert cells(opened(path=f"{web}/ISO-8859-2-as-latin2")) == {"v": ["Łódź"]}
    assert cells(opened(path=f"{web}/utf-8-as-latin2", encoding="latin2")) == {"v": ["Łódź"]}
    with pytest.raises(ConfigError, match="looks like utf-8"):
        opened(path=f"{web}/ISO-8859-1-as-utf8")


@pytest.mark.parametrize(
    ("name", "passes"),
    [("404", False), ("401", False), ("503", True), ("cut", True), ("slow", True)],
)
def test_only_passing_faults_are_worth_a_retry(opened, web, monkeypatch, name, passes):
    monkeypatch.setattr(limits, "NETWORK_SECONDS", 0.2 if name == "slow" else 20)
    with pytest.raises(OutlierError) as error:
        opened(path=f"{web}/{name}?token=hush")
    assert isinstance(error.value, TransientError) == passes
    assert "hush" not in str(error.value) and "pass-word" not in str(error.value)


def test_a_refused_connection_may_pass(opened, closed_port):
    with pytest.raises(TransientError):
        opened(path=f"http://127.0.0.1:{closed_port}/a.csv")
