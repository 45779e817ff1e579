"""Under `clean: flag`, a run that passes gives back every cell, from any format to any other."""

import csv
import json
import sqlite3
import tempfile
from contextlib import closing
from datetime import timedelta
from decimal import Decimal
from pathlib import Path

import duckdb
import openpyxl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from tests.support import Project, failed, readings

FORMATS = ["csv", "parquet", "xlsx", "json", "jsonl", "sqlite", "duckdb"]
TRICKY = ["007", "NA", "9007199254740993", "=1+1", "1.50", "true", "2024-01-01", "[1]", 'a,"b"\nc']
CELLS = {
    "text": st.sampled_from(TRICKY),
    "whole": st.integers(-(10**14), 10**14),
    "real": st.floats(-1e9, 1e9).map(lambda it: it + 0.0),
    "stray": st.sampled_from(["#REF!", "€3", "430-"]),
}
ROWS = st.lists(
    st.fixed_dictionaries({n: st.none() | cell for n, cell in CELLS.items()}),
    min_size=1,
    max_size=3,
)


def place(folder, kind, name, **more):
    path = folder / f"{name}.{kind}"
    return {"database": f"{kind}:///{path}", **more} if kind in ("sqlite", "duckdb") else str(path)


def save(rows, path):
    names, lines = list(rows[0]), [list(row.values()) for row in rows]
    match path.suffix[1:]:
        case "csv":
            with path.open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows([names, *lines])
        case "parquet":
            parquet.write_table(pa.Table.from_pylist(rows), path)
        case "xlsx":
            book = openpyxl.Workbook()
            for line in [names, *lines]:
                book.active.append(line)
            for cell in (
                cell for row in book.active.rows for cell in row if cell.data_type in "fe"
            ):
                cell.data_type = "s"
            book.save(path)
        case "json" | "jsonl" as kind:
            path.write_text(
                json.dumps(rows) if kind == "json" else "\n".join(map(json.dumps, rows))
            )
        case "sqlite":
            with closing(sqlite3.connect(path)) as connection, connection:
                connection.execute(f"create table t ({', '.join(names)})")
                connection.executemany(
                    f"insert into t values ({', '.join('?' * len(names))})", lines
                )
        case "duckdb":
            with duckdb.connect(path) as connection:
                connection.from_arrow(pa.Table.from_pylist(rows)).create("t")


def load(path):
    match path.suffix[1:]:
        case "csv":
            with path.open(newline="", encoding="utf-8") as file:
                return list(csv.DictReader(file))
        case "parquet":
            return parquet.read_table(path).to_pylist()
        case "xlsx":
            names, *lines = openpyxl.load_workbook(path).active.values
            return [dict(zip(names, line, strict=True)) for line in lines]
        case "json":
            return json.loads(path.read_bytes())
        case "jsonl":
            return list(map(json.loads, path.read_bytes().splitlines()))
    with closing((sqlite3 if path.suffix == ".sqlite" else duckdb).connect(path)) as connection:
        cursor = connection.execute("select * from t")
        return [
            dict(zip((c[0] for c in cursor.description), line, strict=True))
            for line in cursor.fetchall()
        ]


def meaning(cell):
    text = "" if cell is None else str(cell)
    try:
        return text if text.startswith("00") else Decimal(text)
    except ArithmeticError:
        return text


@pytest.mark.parametrize("destination", FORMATS)
@pytest.mark.parametrize("source", FORMATS)
@settings(max_examples=4)
@given(drawn=ROWS)
def test_every_cell_comes_back(source, destination, drawn):
    plain = [dict.fromkeys(CELLS) | {"text": "x", "whole": 5, "real": 0.5}] * 5
    rows = [
        {"n": at + 10, **dict.fromkeys(CELLS), **row, "stray": row["stray"] or f"{at}.25"}
        for at, row in enumerate(plain + drawn)
    ]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        save(rows, folder / f"in.{source}")
        summary = Project(folder).run(
            source=place(folder, source, "in", query="select * from t"),
            destination=place(folder, destination, "out", table="t"),
            columns=["whole", "real", "stray"],
        )
        assert summary.published, summary.error or failed(summary)
        before, after = load(folder / f"in.{source}"), load(folder / f"out.{destination}")
    assert [[meaning(row[name]) for name in rows[0]] for row in after] == [
        list(map(meaning, row.values())) for row in before
    ]


def test_json_comes_back_to_the_digit(project):
    text = """[{"v": 1, "w": {"a": 0.12345678901234567890123}, "x": [NaN]}, {"w": null, "v": 2.5},
        {"v": 3, "w": {}, "y": null}, {"v": NaN, "w": {"a": null}}]"""
    project.write(text, "a.json")
    written = Path(project.run(source="a.json", columns=["v"]).paths.cleaned).read_text()
    expected = text.replace("NaN", "null")
    exact = {"parse_float": str, "parse_int": str, "object_pairs_hook": list}
    assert [row[:-1] for row in json.loads(written, **exact)] == json.loads(expected, **exact)


def test_changed_and_dropped_json_rows_keep_their_other_cells(project):
    rows = [{"v": 10 + at % 2, **({"note": None} if at % 3 else {})} for at in range(9)]
    rows[4]["v"] = 999
    project.write(json.dumps(rows), "a.json")
    summary = project.run(source="a.json", clean="drop")
    assert load(Path(summary.paths.cleaned)) == [
        r | {"is_outlier": False} for r in rows if r["v"] < 99
    ]
    assert load(Path(summary.paths.rejected)) == [rows[4] | {"is_outlier": True}]
    assert load(Path(project.run(source="a.json", clean="blank").paths.cleaned))[4]["v"] is None


def test_workbook_durations_and_unsolved_formulas(project):
    book, spans = openpyxl.Workbook(), [timedelta(hours=hours) for hours in (2, 30, 5)]
    for line in [("v", "span"), *enumerate(spans, 5)]:
        book.active.append(line)
    book.save(project.folder / "a.xlsx")
    assert [row["span"] for row in load(Path(project.run(source="a.xlsx").paths.cleaned))] == spans
    book.active["A3"] = "=A2*2"
    book.save(project.folder / "a.xlsx")
    assert "no stored result, in cell A3" in project.run().error


def test_a_column_with_other_cells_stays_text_unless_they_are_blanked(project):
    text = "amount\n" + "$12.5\n$13\n" * 60 + "€12\n"
    keys = {"destination": "out.parquet", "schema": {"amount": {"nullable": False}}}
    summary = project.run(text, **keys)
    assert load(project.folder / "out.parquet")[-1]["amount"] == "€12"
    assert "written as text" in summary.warnings[0]
    assert failed(project.run(clean="blank", **keys)) == {"amount: not nullable"}
    assert project.run(clean="blank", destination="out.parquet").changed_values == 1
    assert load(project.folder / "out.parquet")[0]["amount"] == 12.5


@pytest.mark.parametrize(("action", "nullable"), [("flag", False), ("blank", True)])
def test_a_required_parquet_column(project, action, nullable):
    schema = pa.schema([pa.field("value", pa.float64(), nullable=False)])
    table = pa.table([readings(spikes=[3])["value"]], schema=schema)
    parquet.write_table(table, project.folder / "a.parquet")
    summary = project.run(source="a.parquet", clean=action)
    assert parquet.read_schema(summary.paths.cleaned).field("value").nullable == nullable
