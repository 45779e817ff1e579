"""A few cells never decide how many others are read."""

import pandas as pd
import pytest

from outlier_core import ConfigError, read


def table(*columns, delimiter=";"):
    return "".join(delimiter.join(row) + "\n" for row in zip(*columns, strict=True))


THREE_DECIMALS = [f"2.{at:03}" for at in range(101, 300, 2)] * 2
NAMES = ["name", *["x"] * 200]


@pytest.mark.parametrize(
    ("cells", "stray"), [(THREE_DECIMALS, "2,5"), (THREE_DECIMALS, "2.5"), (["1,234"] * 200, "2.5")]
)
def test_one_cell_does_not_decide_the_decimal_mark(project, cells, stray):
    path = project.write(table(NAMES, ["v", *cells[:99], stray, *cells[100:]]))
    with pytest.raises(ConfigError, match="too few cells decide"):
        read(path)


@pytest.mark.parametrize("delimiter", ",\t")
def test_a_stray_comma_is_one_invalid_cell(project, delimiter):
    path = project.write(table(NAMES, ["v", '"2,5"', *THREE_DECIMALS[1:]], delimiter=delimiter))
    assert read(path)["v"][:2].fillna(0).tolist() == [0, 2.103]


@pytest.mark.parametrize("odd", ["987", "1,234,567"])
def test_thousands_commas_among_decimal_commas(project, odd):
    path = project.write(table(["t", *["12,5"] * 200], ["v", odd, *["12,500"] * 199]))
    with pytest.raises(ConfigError, match="In 'v', '12,500'"):
        read(path)
    assert read(path, decimal={"v": "."}).loc[1].tolist() == [12.5, 12_500]


def test_each_column_is_repaired_in_its_own_spelling(project):
    lat = ["lat", "99.25", *[f"52.5{at % 9 + 1}" for at in range(19)]]
    summary = project.run(table(["t", *["1,5"] * 20], ["u", *["2,5"] * 20], lat), clean="median")
    assert pd.read_csv(summary.paths.cleaned, sep=";", dtype=str)["lat"][0] == "52.55"


def test_a_unit_is_the_whole_columns(project, monkeypatch):
    monkeypatch.setattr("outlier_core.io.formats.blocks.BLOCK_BYTES", 2000)
    path = project.write("n,v\n" + "1,5 m\n" * 1500 + "1,5 km\n1,5 mm\n" + "1,€5\n" * 900)
    assert read(path)["v"].count() == 1500


@pytest.mark.parametrize(
    "days",
    [
        pd.date_range("2024-12-09", periods=96, freq="h"),
        pd.to_datetime([f"2024-{m}-{d}" for m in range(1, 9) for d in range(1, 13)]),
    ],
)
def test_one_date_does_not_decide_the_order(project, days):
    path = project.write(table(["day", *days.strftime("%m/%d/%Y"), "13/12/2024"], ["v", *"1" * 97]))
    with pytest.raises(ConfigError, match="more than one order"):
        read(path, time="day")


def test_one_date_decides_if_it_continues_the_run(project):
    days = pd.date_range("2024-03-01", "2024-03-13", freq="h")
    path = project.write(table(["day", *days.strftime("%d/%m/%Y %H:%M")], ["v", *"1" * len(days)]))
    assert read(path, time="day")["day"].tolist() == days.tolist()


@pytest.mark.parametrize("closed_in", [31, 160])
@pytest.mark.parametrize("line", ["{at},{note},{at}.5", "{at},{at}.5,{note}"])
def test_a_stray_quote_swallows_no_rows(project, line, closed_in):
    notes = {30: '"big', closed_in: '12"'}
    rows = [line.format(at=at, note=notes.get(at, "plain")) for at in range(200)]
    path = project.write("\n".join(["a,b,c", *rows]))
    with pytest.raises(ConfigError, match="a quote in line 32"):
        read(path)
    assert len(read(path, quotes=False)) == 200
    assert len(read(path, quotes=True)) == 200 - (closed_in - 30)


def test_a_cell_of_several_lines_is_no_stray(project):
    path = project.write("n,address,v\n" + '1,"1 High St, Flat 2,\nLeeds, Yorkshire, UK",2.5\n' * 9)
    assert len(read(path)) == 9


def test_a_folder_names_the_files_that_it_leaves_out(project):
    (project.folder / "in/old").mkdir(parents=True)
    for name in ("a.csv", "readme_sensor.csv", "old/b.csv", "c.bak"):
        project.write("value\n1\n2\n", f"in/{name}")
    project.write("", "in/empty.csv")
    project.write("Read me.", "in/README.txt")
    summary = project.run(source="in")
    assert summary.rows_read == 4
    assert all(name in summary.warnings[0] for name in ("old/b.csv", "c.bak", "empty.csv"))
