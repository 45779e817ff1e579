import bz2
import gzip
import lzma
import pickle

import numpy as np
import pyarrow as pa
import pytest

from outlier_core.config.dataset import Dataset
from outlier_core.io.formats import blocks
from outlier_core.model import limits
from outlier_core.model.errors import ConfigError, OutlierError
from outlier_core.stages.load import load

HEADER = "time,site,value\n"
ROWS = "2024-01-30,Zürich,1234.5\n2024-01-31,Bern,-2.25\n2024-02-01,Bern,3\n"
CLEAN = HEADER + ROWS
POOL = pa.proxy_memory_pool(pa.default_memory_pool())
"""Must outlive all that is allocated from it."""
SAVED = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": CLEAN.replace(",", "    "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
    "thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "padded": CLEAN.replace(",", " , "),
    "padded quotes": CLEAN.replace(",", ", ").replace("Bern", '"Bern"'),
    "empty columns": CLEAN.replace("\n", ",,\n") + ",,,,\n",
    "separator after rows only": HEADER + ROWS.replace("\n", ",\n"),
    "gaps": CLEAN.replace("\n", "\n\n  \n,,\n"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Report, final,\n,,\n" + CLEAN,
    "details": "Station,Basel\nHeight,316\n\n" + CLEAN,
    "comments": '# a "remark\n#\n'
    + CLEAN.replace("3\n", "3\n# end\n").replace("25\n", "25\n# x\n"),
    "commented header": "# made by hand\n# " + CLEAN,
    "group names": "When,,What\n" + CLEAN,
    "units": HEADER + ",,kWh\n" + ROWS,
    "logger rows": HEADER + "TS,Name,Deg C\n,Smp,Avg\n" + ROWS,
    "total": CLEAN + "Total,,1235.25\n",
    "footer": CLEAN + "\nSource: our own meters\n(3 rows)\n",
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-32", "cp1252")},
    **{packer.__name__: packer.compress(CLEAN.encode()) for packer in (gzip, bz2, lzma)},
}


@pytest.mark.parametrize("way", SAVED)
def test_any_way_of_saving_reads_the_same(opened, way):
    snapshot = pickle.loads(pickle.dumps(opened(SAVED[way])))
    table = load(snapshot, Dataset(time="time", group_by="site", columns="value"))
    assert snapshot.schema.names == ["time", "site", "value"]
    assert table.columns["value"].values.tolist() == [1234.5, -2.25, 3]
    assert table.time.stamps(table.time.utc).day.tolist() == [30, 31, 1]
    assert table.groups.labels.to_pylist() == ["Bern", "Zürich"]
    assert not table.unreadable


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1.5\n2.5\n", {"column_1": ["1.5", "2.5"]}),
        ("value\n1,5\n2,5\n", {"value": ["1,5", "2,5"]}),
        ("x,y\n1,5\n2,5\n", {"x": ["1", "2"], "y": ["5", "5"]}),
        ('v\n1\n""\n\n2\n""\n', {"v": ["1", "", "2", ""]}),
        ("v\nabc\n1\n2\nxyz\n3\n4\noops\n", {"v": ["abc", "1", "2", "xyz", "3", "4", "oops"]}),
        ("n,v\nA,abc\nB,1\nC,2\nD,\n", {"n": list("ABCD"), "v": ["abc", "1", "2", None]}),
        ("n,v\nA,1\n\nB,x\nC,2\nD,3\n", {"n": list("ABCD"), "v": list("1x23")}),
        ("n,v\nA,NA\nB,1\n", {"n": ["A", "B"], "v": ["NA", "1"]}),
        ("n,v\nTotal,1\nA,1\nTotal,2\n", {"n": ["Total", "A", "Total"], "v": ["1", "1", "2"]}),
        ("n,2019,2020\nA,1,2\n", {"n": ["A"], "2019": ["1"], "2020": ["2"]}),
        (",a,a\n0,1,2\n", {"column_1": ["0"], "a": ["1"], "a_2": ["2"]}),
        ('"a" "b"\n"1" 5 6\n"2" 7 8\n', {"column_1": ["1", "2"], "a": ["5", "7"], "b": ["6", "8"]}),
        ("a,b\nx,y z\n", {"a": ["x"], "b": ["y z"]}),
        ("a,b\n", {"a": [], "b": []}),
        ("a;b", {"a": [], "b": []}),
        ('a,b\n5" pipe,1\n"x\ny",2\n', {"a": ['5" pipe', "x\ny"], "b": ["1", "2"]}),
    ],
)
def test_no_row_of_data_is_taken_for_anything_else(opened, cells, text, expected):
    assert cells(opened(text)) == expected


@pytest.mark.parametrize(
    ("text", "delimiter"),
    [
        ("start time\tsite\tv\n" + "2024-01-01 10:00\ta\t5\n" * 3, "\t"),
        ("2024-01-01 10:00\ta\t5\n" * 3, "\t"),
        ("start time,v\n" + "2024-01-01 10:00,5\n" * 3, ","),
        ("Report, final\na;b;c;v\n" + "x;y;z;1,5\n" * 3, ";"),
        ("v,tags\n" + "1,a;b\n2,c;5\n" * 3, ","),
        ("a,b\t\n" + "1,2\t\n" * 3, ","),
        ("a b\n" + "1,5 2,5\n" * 3, " "),
    ],
)
def test_marks_within_cells_are_no_delimiter(opened, text, delimiter):
    assert opened(text).dialect.delimiter == delimiter


def test_rows_wider_than_their_header_are_refused(opened):
    with pytest.raises(ConfigError, match="line 1 names 2 columns, but the rows have 3"):
        opened("name,value\nA,1,5\nB,2,5\n")


def test_keys_override_what_is_found(opened, cells):
    text = "a:b\nx:y\n9:9\n1:2\n3:4\nä:6\n".encode("cp850")
    snapshot = opened(text, delimiter=":", header_row=2, skip_rows=[3, 5], encoding="cp850")
    assert cells(snapshot) == {"x": ["1", "ä"], "y": ["2", "6"]}


def test_an_encoding_shows_late_in_a_file(opened, cells):
    text = "n,v\n" + "a,1\n" * 100_000 + "é −,2\n"
    assert cells(opened(text))["n"][-1] == "é −"
    assert cells(opened(text.replace("−", "€").encode("cp1252")))["n"][-1] == "é €"


@pytest.mark.parametrize("rows_between", [0, 100_000])
@pytest.mark.parametrize("step", [1, -1])
def test_one_bad_byte_garbles_no_other_letter(opened, cells, rows_between, step):
    parts = ["Zürich,1\n".encode() * 5, b"a,1\n" * rows_between, b"caf\xe9,2\n"]
    with pytest.raises(ConfigError, match="caf\ufffd"):
        cells(opened(b"n,v\n" + b"".join(parts[::step])))


def test_a_wide_table_is_written_in_little_memory(opened, publish, tmp_path):
    lines = [",".join(f"{mark}{at}" for at in range(5000)) for mark in ("c", "1", "2")]
    snapshot, usual = opened("\n".join(lines)), pa.default_memory_pool()
    pa.set_memory_pool(POOL)
    try:
        publish(snapshot, tmp_path / "out.csv")
    finally:
        pa.set_memory_pool(usual)
    assert POOL.max_memory() < 50_000_000


@pytest.mark.parametrize("block_bytes", [7, 30, 1 << 20])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_faults_keep_their_lines_and_text(opened, cells, monkeypatch, block_bytes, end):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", block_bytes)
    text = 'Title\nv,note\n1,"two\nlines"\n\n2,a,b\n3,c\nx,d\n4\n5,e\n6,f\n'
    snapshot = opened(text.replace("\n", end))
    table = load(snapshot, Dataset(columns="v"))
    found = {bad.column: (snapshot.places(bad.rows), bad.texts) for bad in table.unreadable}
    assert found == {"": (["line 6", "line 9"], ["2,a,b", "4"]), "v": (["line 8"], ["x"])}
    np.testing.assert_equal(table.columns["v"].values, [1, np.nan, 3, np.nan, np.nan, 5, 6])
    assert cells(snapshot)["note"][:2] == [f"two{end}lines", "a,b"]


def test_text_in_an_unnamed_empty_column_is_a_ragged_row(opened, cells):
    snapshot = opened("a,b,,\n" + "1,2,,\n" * 700 + "3,4,,x\n5,6,,\n")
    (ragged,) = load(snapshot, Dataset(columns="a")).unreadable
    assert (ragged.rows.tolist(), cells(snapshot)["b"][700]) == ([700], "4,,x")


def test_rows_that_all_leave_out_an_empty_last_cell_are_sound(opened):
    table = load(opened("a,b,note\n1,2\n3,4\n5,6,hi\n7,8\n"), Dataset(columns="b"))
    assert (table.columns["b"].values.tolist(), table.unreadable) == ([2, 4, 6, 8], [])


@pytest.mark.parametrize("cell", ["1.234", "1,234"])
def test_an_open_decimal_mark_names_its_key(opened, cell):
    text = f"n;v\na;{cell}\nb;12\n"
    with pytest.raises(ConfigError) as error:
        opened(text)
    assert error.value.problems[0].key == ("source", "decimal")
    table = load(opened(text, decimal=","), Dataset(columns="v"))
    assert table.columns["v"].values[0] == (1234 if "." in cell else 1.234)


@pytest.mark.parametrize(
    ("content", "name", "words"),
    [
        (b"", "a.csv", "is empty"),
        (b"\n \n", "a.csv", "is empty"),
        (b"", "a.parquet", "cut short"),
        (bytes(range(256)) * 9, "a.csv", "is binary"),
        (np.random.default_rng(0).bytes(999), "a.csv", "is binary"),
        (b"<!DOCTYPE html><p>Sign in", "a.csv", "web page"),
        (b'a,b\n1,2\n3,"x\n4,5\n', "a.csv", "never closed, in line 3"),
        (b'a,b\n1,2\n3,"x', "a.csv", "never closed, in line 3"),
        (gzip.compress(CLEAN.encode())[:-12], "a.csv.gz", "cut short"),
        (b"PAR1 and no more", "a.parquet", "cut short"),
        (b"PK\x03\x04 and no more", "a.xlsx", "cut short"),
        (b"a,b\n1,2\n", "a.xlsx", "not a workbook"),
        (b'[{"a": 1}, {"a"', "a.json", "line 1, column 16"),
        (b"[" * 99_999, "a.json", "nested"),
        (b'{"a": 1}', "a.json", "no list of records"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_gets_one_clear_line(opened, cells, content, name, words):
    with pytest.raises(OutlierError, match=words) as error:
        cells(opened(content, name))
    assert error.value.exit_code == 3
    assert str(error.value).startswith(name) and "\n" not in str(error.value)


def test_limits(opened, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1000)
    monkeypatch.setattr(limits, "COLUMNS", 2)
    with pytest.raises(OutlierError, match="unpacks to more than 1,000 bytes"):
        opened(gzip.compress(b"1\n" * 10**6))
    with pytest.raises(OutlierError, match="3 columns"):
        opened(CLEAN)
