import numpy as np
import pandas as pd
import pytest

from tests.support import failed, readings


@pytest.mark.parametrize(
    ("gate", "passing", "failing"),
    [
        ("outlier_share", 0.02, 0.019),
        ("changed_share", 0.02, 0.019),
        ("missing_share", 0.051, 0.049),
        ("rows_below", 200, 201),
        ("older_than", "9000W", "2D"),
    ],
)
def test_each_gate_has_its_edge(project, gate, passing, failing):
    data = readings(spikes=range(4))
    data.loc[100:109, "value"] = np.nan
    keys = {"time": "time", "clean": "median"}
    assert project.run(data, fail_if={gate: passing}, **keys).status == "passed"
    summary = project.run(fail_if={gate: failing}, **keys)
    assert (failed(summary), summary.exit_code, summary.published) == ({gate}, 1, False)


def test_untested_values_are_counted_and_can_fail_a_run(project):
    summary = project.run(readings(6), detectors=["zscore"], fail_if={"untested_share": 0.5})
    assert (failed(summary), summary.untested_values) == ({"untested_share"}, 6)


@pytest.mark.parametrize(
    ("rows", "spikes", "passes"), [(200, 20, True), (200, 21, False), (50, 10, True)]
)
def test_the_default_brake(project, rows, spikes, passes):
    summary = project.run(readings(rows, spikes=range(spikes)), clean="drop")
    assert failed(summary) == (set() if passes else {"changed_share"})


def test_blanking_sentinels_does_not_trip_the_brake(project):
    data = readings()
    data.loc[::3, "value"] = -9999
    summary = project.run(data, clean="median", detectors=["auto"])
    assert (summary.status, summary.changed_values) == ("passed", 67)


def test_no_rows_in_or_out_is_a_failure(project):
    assert failed(project.run("time,value\n", time="time")) == {"rows"}
    assert failed(
        project.run(readings(5), detectors=[{"method": "range", "max": 0}], clean="drop")
    ) == {"rows"}


def test_a_text_column_is_never_blanked_as_invalid_numbers(project):
    summary = project.run(readings().assign(city="Oslo"), columns=["city"], clean="blank")
    assert failed(summary) == {"numbers in city"}


def test_check_last_keeps_one_bad_day_from_drowning(project):
    data, gate = readings(2400, spikes=range(2390, 2400)), {"outlier_share": 0.05}
    assert project.run(data, time="time", fail_if=gate).status == "passed"
    summary = project.run(time="time", fail_if=gate, check_last="1D")
    assert "10 of 24 rows" in next(check.message for check in summary.checks if not check.passed)


def test_a_row_from_the_future_does_not_make_a_table_fresh(project):
    data = readings()
    data.loc[0, "time"] = pd.Timestamp("2199-01-01")
    assert failed(project.run(data, time="time", fail_if={"older_than": "1D"})) == {"older_than"}


def test_a_limit_of_the_users_counts_guessed_sentinels(project):
    data, keys = (
        readings(),
        {"clean": "median", "detectors": ["auto"], "fail_if": {"changed_share": 0.01}},
    )
    data.loc[::10, "value"] = -9999
    assert failed(project.run(data, **keys)) == {"changed_share"}
    assert project.run(missing=[-9999], **keys).published


def test_accepting_a_span_does_not_accept_its_sentinels(project):
    data = readings(spikes=[4])
    data.loc[6, "value"] = -9999
    keys = {"time": "time", "clean": "blank", "detectors": ["auto"], "accept": {"to": "2024-03-01"}}
    cleaned = pd.read_csv(project.run(data, **keys).paths.cleaned).fillna(0)
    assert cleaned.loc[[4, 6], ["value", "is_outlier"]].to_numpy().tolist() == [
        [385, False],
        [0, True],
    ]
