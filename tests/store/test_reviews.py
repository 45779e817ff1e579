import csv
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from multiprocessing import get_context

import pytest
from hypothesis import given
from hypothesis import strategies as st

from outlier_core.config.file import load_config
from outlier_core.model.errors import ConfigError
from outlier_core.model.review import Review
from outlier_core.store.reviews import append_reviews, read_reviews, remove_reviews, reviews_path

MAY_1, END_OF_MAY_13 = datetime(2024, 5, 1), datetime(2024, 5, 13, 23, 59, 59, 999_999)
DRIFT = Review(2, "drift", MAY_1, END_OF_MAY_13, column="pH", value=-0.25, note="geprüft")
HEADER = "from,to,column,verdict,value,note\n"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "reviews.csv"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        HEADER + "2024-05-01,2024-05-13,pH,drift,-0.25,geprüft",
        "From;To;Column;Verdict;Value;Note\r\n01.05.2024;13.05.2024;pH;DRIFT;-0,25;geprüft\r\n",
        "note\tvalue\tverdict\tcolumn\tto\tfrom\ngeprüft\t-.25\tDrift\tpH\t5/13/24\t5/1/24\n\n\n",
        HEADER.replace(",", ", ") + "1 May 2024, 13 May 2024, pH, drift, -0.25, geprüft,,\n,,,\n",
        "Reviews, as of May;;\n\nfrom;to;column;verdict;value;note\n"
        "2024-05-01;2024-05-13;pH;drift;-0,25;geprüft",
    ],
)
def test_a_file_is_read_however_it_was_typed_and_stays_readable(path, text, encoding):
    path.write_bytes(text.encode(encoding))
    assert [replace(it, line=DRIFT.line) for it in read_reviews(path)] == [DRIFT]
    added = Review(0, "offset", MAY_1, group="東京", value=1.125)
    append_reviews(path, [added])
    assert [replace(it, line=0) for it in read_reviews(path)] == [replace(DRIFT, line=0), added]


@pytest.mark.parametrize("text", [None, "", "\ufeff\n", "verdict\n", "# nothing yet\n"])
def test_no_lines_are_no_reviews(path, text):
    if text is not None:
        path.write_text(text, encoding="utf-8")
    assert read_reviews(path) == []
    append_reviews(path, [DRIFT])
    assert [it.note for it in read_reviews(path)] == ["geprüft"]


def test_times_keep_their_offset_and_only_a_bare_date_covers_its_day(path):
    path.write_text("to,verdict\n2024-05-01 00:00,good\n2024-05-01T06:00+02:00,bad\n,bad\n")
    east = timezone(timedelta(hours=2))
    assert [it.to for it in read_reviews(path)] == [MAY_1, MAY_1.replace(hour=6, tzinfo=east), None]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (",,pH,god,,", "Did you mean 'good'?"),
        (",,pH,,,", "No verdict"),
        ("soon,,pH,bad,,", "'soon' under 'from' is not a time"),
        (",2024-05,pH,bad,,", "which day"),
        ("03/04/2024,,pH,bad,,", "which day"),
        ("2024-05-02,2024-05-01,pH,bad,,", "later than"),
        (",,pH,offset,,", "needs a 'value'"),
        (",,pH,offset,inf,", "not a number"),
        ("2024-05-01,,pH,drift,1,", "needs a 'from' and a later 'to'"),
        (",,pH,offset,1,5,cleaned", "under no column"),
        (',,pH,bad,,"open', "never closed"),
    ],
)
def test_a_wrong_line_is_named(path, line, message):
    path.write_text(f'{HEADER}\n,,,good,,"two\nlines"\n{line}\n')
    before = path.read_bytes()
    for use in (read_reviews, lambda path: append_reviews(path, [DRIFT])):
        with pytest.raises(ConfigError, match=r"reviews.csv, line 5: ") as raised:
            use(path)
        assert message in str(raised.value)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("header", "message"),
    [("form,verdict", "Did you mean 'from'"), ("from,to", "missing"), ("to,To,verdict", "twice")],
)
def test_a_wrong_header_is_refused_as_it_would_match_too_much(path, header, message):
    path.write_text(f"{header}\n")
    with pytest.raises(ConfigError, match=f"line 1: .*{message}"):
        read_reviews(path)


TEXTS = st.text("=+-@'\"#,; \t\r\n1aé東", max_size=6)


@given(key=TEXTS, note=TEXTS, start=st.datetimes(datetime(1900, 1, 1), datetime(2100, 1, 1)))
def test_text_is_safe_in_a_spreadsheet_and_reads_back(tmp_path, key, note, start):
    (path := tmp_path / "reviews.csv").write_text("note,verdict\n")
    review = Review(2, "good", start, start, key, note=note)
    append_reviews(path, [review])
    assert read_reviews(path) == [review]
    with path.open(newline="", encoding="utf-8") as file:
        cells = [cell for row in csv.reader(file) for cell in row if not cell.strip("+-").isdigit()]
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)


def test_undoing_leaves_the_file_as_it_was_typed(path):
    typed = b'# pump house\r\nVerdict;Note\r\nbad; "typed"\r\n'
    path.write_bytes(typed)
    path.chmod(0o600)
    append_reviews(path, [mark := Review(0, "good", note="one\ntwo")])
    assert remove_reviews(path, [mark])
    assert not remove_reviews(path, [mark])
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (typed, 0o600)


def test_writers_at_once_lose_nothing(path):
    marks = [[Review(0, "bad", key=str(at))] for at in range(40)]
    with ProcessPoolExecutor(3, get_context("spawn")) as pool:
        list(pool.map(append_reviews, [path] * len(marks), marks))
    assert sorted(int(it.key) for it in read_reviews(path)) == list(range(40))


def test_the_file_is_in_the_output_unless_the_config_names_it(project):
    project.configure({"a": {}, "b": {"reviews": "notes/b.csv"}})
    config = load_config(project.config)
    assert reviews_path(config, "a") == project.output / "a" / "reviews.csv"
    assert reviews_path(config, "b") == project.folder / "notes" / "b.csv"
