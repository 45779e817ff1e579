from datetime import UTC, datetime, timedelta

import pytest

from outlier_core.model.summary import Summary
from outlier_core.report.index import render_index
from outlier_core.report.verdict import verdict


def run(name="d", status="passed", days_ago=0, **fields):
    started = datetime.now(UTC) - timedelta(days=days_ago)
    counts = {"rows_read": 1200, "rows_checked": 1200} | fields
    return Summary(dataset=name, run_id=f"r{days_ago}", status=status, started=started, **counts)


def test_failing_datasets_come_first_and_names_stay_text():
    histories = {"a": [run("a")], "z #1": [run("<b>z</b>", "error", error="gone"), run(days_ago=1)]}
    page = render_index(histories, {"a": 1, "z #1": 10_000})
    assert "1 of 2 datasets needs attention" in page
    assert page.index("z%20%231/runs/r0/report.html") < page.index("a/runs/r0/report.html")
    assert "9,999 earlier runs" in page
    assert "<b>z" not in page


def test_the_index_stays_small_with_many_datasets():
    runs = [run(days_ago=day, outlier_rows=day) for day in range(60)]
    assert len(render_index({f"d{at}": runs for at in range(300)}, {})) < 3_000_000


def test_an_empty_index_says_so():
    assert "No dataset has run yet" in render_index({}, {})


def test_ages_are_those_of_the_moment_of_reading(tmp_path, visit):
    path = tmp_path / "index.html"
    path.write_text(render_index({"d": [run(days_ago=3)]}, {"d": 1}), encoding="utf-8")
    assert visit(path).locator("time").inner_text() == "3 days ago"


@pytest.mark.parametrize(
    ("fields", "sentence"),
    [
        ({}, "d passed, with no outliers in 1,200 rows."),
        ({"outlier_rows": 1}, "d passed, with 1 outlier in 1,200 rows; nothing was changed."),
        ({"untested_values": 6}, "; 6 values could not be tested."),
        ({"outlier_rows": 2, "dropped_rows": 2, "dry_run": True}, "would have dropped 2 rows."),
        ({"status": "error", "error": "No such\nfile."}, "d could not run: No such file."),
    ],
)
def test_the_verdict_is_one_sentence(fields, sentence):
    assert verdict(run(**fields)).endswith(sentence)
