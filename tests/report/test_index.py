import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from outlier_core.config.file import load_config
from outlier_core.model.summary import Drift, Outcome, Summary
from outlier_core.pipeline.index import write_index
from outlier_core.report.index import render_index
from outlier_core.report.verdict import verdict
from outlier_core.store.runs import RunStore, run_id_at, save_summary
from tests.support import readings, visible_text

GATE = Outcome(kind="gate", name="missing_share", passed=False, message="'v' is missing in 9 rows.")
DRIFT = Drift(state="drifted", message="It differs.", changes=["The median of 'v' doubled."])


def run(name="d", status="passed", days_ago=0, **fields):
    started = datetime.now(UTC) - timedelta(days=days_ago)
    fields = {"rows_read": 1200, "rows_checked": 1200, "run_id": run_id_at(started)} | fields
    return Summary(dataset=name, status=status, started=started, **fields)


def store(output, *runs):
    for summary in runs:
        (folder := output / summary.dataset / "runs" / summary.run_id).mkdir(parents=True)
        save_summary(summary, folder)
    return render_index(output)


def names(page):
    return re.findall(r'<h2><a href="([^/]*)/', page)


def test_datasets_are_counted_and_sorted_by_need_and_say_why(tmp_path):
    page = store(
        tmp_path,
        run("a"),
        run("codes", outlier_rows=1200),
        run("dead", warnings=["'v' has had no reading since May."]),
        run("drifted", drift=DRIFT),
        run("idle", days_ago=37),
        run("short", "failed", checks=[GATE]),
        run("z <b>", "error", error="It is gone."),
    )
    assert names(page) == ["z%20%3Cb%3E", "short", "idle", "codes", "dead", "drifted", "a"]
    text = visible_text(page)
    for words in ("6 of 7 datasets need", "(100%) hold", "since May", "doubled", "for 37 days"):
        assert words in text
    assert GATE.message in text
    assert "missing_share" not in text
    assert "z <b>" not in page


@pytest.mark.parametrize(
    ("schedule", "ages", "is_overdue"),
    [
        ("{every: 1h}", [0.2], True),
        ("{every: 30D}", [37], False),
        ("{cron: 0 6 * * *}", [2.1], True),
        ("{cron: 0 6 1 * *}", [20], False),
        (None, [20, 50, 80], False),
        (None, [8, 9, 10], True),
    ],
)
def test_overdue_goes_by_the_schedule_or_the_habit(tmp_path, schedule, ages, is_overdue):
    config = f"schedule: {schedule}" if schedule else ""
    page = store(tmp_path, *(run(days_ago=age, config=config) for age in ages))
    assert ("<h1>1 of 1 dataset needs attention" in page) == is_overdue


def test_the_history_says_why_and_marks_drift_and_acceptance(tmp_path):
    drifted = run(days_ago=1, drift=DRIFT)
    store(tmp_path, run(status="failed", days_ago=2, checks=[GATE]), drifted)
    RunStore(tmp_path / "d").accept(drifted)
    assert "<h1>The last run passed" in render_index(tmp_path)
    history = visible_text(store(tmp_path, run())).partition("2 earlier runs")[2]
    assert "drifted accepted" in history
    assert GATE.message in history


def test_a_dataset_that_left_the_config_is_set_apart(project):
    project.configure({"d": {}, "old": {"source": "absent.csv"}})
    for name in ("d", "old"):
        project.run(readings(), name=name)
    for datasets in ({"d": {}, "old": {}}, {"d": {}}):
        project.configure(datasets)
        write_index(project.output, load_config(project.config))
    text = visible_text((project.output / "index.html").read_text())
    assert "The last run passed" in text
    assert text.index("1 dataset no longer in the config") < text.index("old could not run")


def test_failures_link_to_the_last_good_run_and_output(project):
    good = project.run(readings())
    store(project.output, *(run(status="error") for _ in range(70)))
    pages = [project.run(""), project.run(readings(), fail_if={"rows_below": 999})]
    write_index(project.output)
    for path in [*(Path(it.paths.report) for it in pages), project.output / "index.html"]:
        links = re.findall(r'href="([^"]*)">(?:last good run|its output)', path.read_text())
        targets = [str((path.parent / link).resolve()) for link in links]
        assert targets == [good.paths.report, good.paths.cleaned]
    assert "this may be that run’s data" in Path(good.paths.report).read_text()


def test_the_index_stays_small_with_many_datasets(tmp_path):
    failed = {"status": "failed", "checks": [GATE.model_copy(update={"message": "word " * 200})]}
    runs = [run(f"d{at}", days_ago=day, **failed) for at in range(300) for day in range(9)]
    assert len(store(tmp_path, *runs)) < 3_000_000


def test_an_empty_index_says_so(tmp_path):
    assert "No dataset has run yet" in render_index(tmp_path)


def test_ages_and_overdue_runs_are_those_of_the_moment_of_reading(tmp_path, visit):
    path = tmp_path / "index.html"
    weekly = run("a", config="schedule: {every: 4W}")
    path.write_text(store(tmp_path, weekly, run("b", days_ago=3)), encoding="utf-8")
    page = visit(path)
    assert page.locator("time").last.inner_text() == "3 days ago"
    assert "All 2 datasets passed" in page.inner_text("h1")
    page.clock.set_fixed_time(datetime.now(UTC) + timedelta(days=34))
    page.reload()
    assert page.inner_text("h1") == "1 of 2 datasets needs attention."
    assert "It has not run for 37 days." in page.locator("article").first.inner_text()


@pytest.mark.parametrize(
    ("fields", "sentence"),
    [
        ({}, "d passed, with no outliers in 1,200 rows."),
        ({"outlier_rows": 1}, "d passed, with 1 outlier in 1,200 rows; nothing was changed."),
        ({"untested_values": 6}, "; 6 values could not be tested."),
        ({"outlier_rows": 2, "dropped_rows": 2, "dry_run": True}, "would have dropped 2 rows."),
        ({"warnings": ["Dead."]}, "; it has 1 warning."),
        ({"outlier_rows": 1, "estimated_values": 75}, "rows; the output has 75 estimated values."),
        ({"status": "error", "error": "No such\nfile."}, "d could not run: No such file."),
    ],
)
def test_the_verdict_is_one_sentence(fields, sentence):
    assert verdict(run(**fields)).endswith(sentence)
