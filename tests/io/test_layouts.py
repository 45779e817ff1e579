"""Where the table is, in files as agencies and spreadsheets write them."""

import openpyxl
import pytest

from outlier_core.config.dataset import Dataset
from outlier_core.stages.load import load

ROWS = "".join(f"2024  {at:02}  {at}.5\n" for at in range(1, 13))
COLUMN = "".join(f"{at}.5\n" for at in range(1, 13))


@pytest.mark.parametrize(
    "top",
    [
        "#YY  MM  temp\n#yr  mo  degC\n",
        "# YY  MM  temp\n#\n",
        "# Made by us\n# See the manual for more\n# YY MM temp\n\n",
        "Hilltop weather station\nValues are rounded.\n YY  MM  temp\n         degC\n",
        "Location 5078E 1767N\nMissing data is marked by  ---.\nYY MM temp\n",
    ],
)
def test_names_are_found_above_aligned_columns(opened, cells, top):
    found = cells(opened(top + ROWS))
    assert (list(found), len(found["temp"])) == (["YY", "MM", "temp"], 12)


def test_names_in_a_comment_between_commas(opened):
    snapshot = opened("# Source: us\n#\n# YY,MM,temp\n#\n" + ROWS.replace("  ", ","))
    assert snapshot.schema.names == ["YY", "MM", "temp"]


def test_a_hash_may_name_the_row_numbers(opened):
    assert opened("#  a  b\n1  5  6\n2  7  8\n").schema.names == ["column_1", "a", "b"]


@pytest.mark.parametrize(
    ("prose", "between"),
    [
        ("Readings from Hilltop", " "),
        ("Values are rounded.", " "),
        ("# see the manual", " "),
        ("# see the manual", ","),
        ("These were measured at the northern mast", " "),
        ("Values are in degrees, rounded, and not yet checked.", ","),
    ],
)
def test_prose_is_never_a_header(opened, cells, prose, between):
    found = cells(opened(f"{prose}\n{ROWS.replace('  ', between)}"))
    assert (list(found), len(found["column_1"])) == (["column_1", "column_2", "column_3"], 12)


@pytest.mark.parametrize(
    "header",
    ["Date,from,to", "Name,Date of birth,Ref no.", "What is the year?,And the month?,Temp."],
)
def test_wordy_names_are_no_prose(opened, header):
    assert opened(f"{header}\n{ROWS.replace('  ', ',')}").schema.names == header.split(",")


@pytest.mark.parametrize(
    "top",
    [
        "Report\nair temp\n",
        "Monthly report\nair temp\n",
        "Hilltop, March 2024\nair temp\n",
        "Monthly report\nSecond draft\nair temp\n°C\n",
        "air temp\n-\n",
    ],
)
def test_titles_and_units_around_a_lone_columns_name(opened, cells, top):
    assert cells(opened(top + COLUMN)) == {"air temp": COLUMN.split()}


@pytest.mark.parametrize("cell", ["-", "#REF!", "about 3", "ERR"])
def test_a_lone_columns_first_cell_stays_data(opened, cells, cell):
    body = f"{cell}\n{COLUMN}{cell}\n1\n"
    assert cells(opened(f"Air temp\n{body}")) == {"Air temp": body.splitlines()}


def test_a_word_in_capitals_is_a_cell(opened, cells):
    assert cells(opened(f"Rain\nERR\n{COLUMN}")) == {"Rain": ["ERR", *COLUMN.split()]}


def test_first_rows_with_codes_and_marks_stay_data(opened, cells):
    found = cells(opened("#a b c\n1 MM MM\n2 MM 5.5*\n" + "3 4.5 5.5\n" * 5 + "4 4.5 MM\n"))
    assert (list(found), len(found["a"])) == (["a", "b", "c"], 8)


def test_words_after_the_last_cell_are_a_column(opened, cells):
    more = "2025 01 2.5* Provisional\n2025 02 --- all data from Whitby\n2025 03 1.5 7\n2025 04 2\n"
    snapshot = opened(f"YY MM temp\n{ROWS}{more}Site closed\n")
    found = cells(snapshot)
    assert found["temp"][12:] == ["2.5*", "---", "1.5 7", "2"]
    assert found["remark"][11:] == [None, "Provisional", "all data from Whitby", None, None]
    (ragged,) = load(snapshot, Dataset(columns="temp")).unreadable
    assert ragged.rows.tolist() == [14]


SALES = [[f"A{at}", f"2024-03-{at + 1:02}", at + 0.25, 2 * at] for at in range(20)]


def saved(rows, kind, folder):
    if kind == "xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(folder / "a.xlsx")
        return folder / "a.xlsx"
    text = "".join(";".join("" if c is None else str(c) for c in row) + "\n" for row in rows)
    return text.replace(".", kind)


@pytest.mark.parametrize("kind", [".", ",", "xlsx"])
@pytest.mark.parametrize(
    ("last", "is_total"),
    [
        ([[None, None, 195, 380]], True),
        ([[None, None, None, 380], [None, None, "x", None]], True),
        ([[None, None, 194.5, None]], False),
        ([["A20", "2024-03-21", 195, None]], False),
    ],
)
def test_a_total_with_no_label_must_add_up(opened, cells, tmp_path, kind, last, is_total):
    snapshot = opened(saved([["id", "day", "price", "n"], *SALES, *last], kind, tmp_path))
    assert len(cells(snapshot)["id"]) == 21 - is_total
    assert any("footer" in note for note in snapshot.notes) == is_total
