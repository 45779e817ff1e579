"""Marks and words among numbers."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from outlier_core import detect, read, suggest
from tests.support import failed

PLAIN = [f"{value:.2f}" for value in np.random.default_rng(0).uniform(0, 4, 60)]
DAYS = pd.date_range("2024-01-01", periods=200)


def table(*cells, plain=PLAIN):
    """The cells come from row 10 on."""
    values = [*plain[:10], *cells, *plain[10:]]
    return pd.DataFrame({"day": DAYS[: len(values)], "v": values})


def checked(project, data):
    path = project.write(data)
    keys = suggest(path)
    frame = read(path, **keys)
    return frame, detect(frame, **keys)


@pytest.mark.parametrize(
    ("cell", "times", "value"),
    [
        *[(word, 1, np.nan) for word in ("MM", "unavailable", "ND", "<LOD")],
        *[(word, 2, np.nan) for word in ("refused", "do not watch", "1-2", "10 or more")],
        ("T", 1, 0),
        ("<0.10", 1, 0.05),
        ("< 0.5 U", 1, 0.25),
        (">4", 1, 4),
        ("5+", 1, 5),
        ("3.9#", 1, 3.9),
        ("3.9*", 1, 3.9),
        ("0.25s", 2, 0.25),
    ],
)
def test_a_code_is_read_by_its_rule_and_counted(project, cell, times, value):
    frame, found = checked(project, table(*[cell] * times))
    np.testing.assert_equal(frame["v"][10], value)
    assert found.findings.empty
    assert any(f"'{cell}'" in note and note.endswith(f": {times}.") for note in found.notes)


@pytest.mark.parametrize(
    ("cell", "times"),
    [
        *[(cell, 9) for cell in ("#REF!", "#DIV/0!", "#WERT!", "####", "inf", "v")],
        *[(cell, 9) for cell in ("€3", "3 lb", "68F", "1.2.3", "ERR 5")],
        ("refused", 1),
        ("0.25s", 1),
    ],
)
def test_other_text_stays_invalid(project, cell, times):
    findings = checked(project, table(*[cell] * times))[1].findings
    assert findings["cause"].tolist() == ["invalid"] * times


def test_a_trace_is_no_temperature(project):
    warm = [str(20 + float(cell)) for cell in PLAIN]
    assert checked(project, table("T", plain=warm))[1].findings["cause"].tolist() == ["invalid"]


def test_a_long_run_under_the_limit_is_not_stuck_and_may_be_most_cells(project):
    text = table(*["<0.10"] * 100).to_csv(sep=";", index=False).replace(".", ",")
    frame, found = checked(project, text)
    assert found.findings.empty and frame["v"].count() == 160


def test_a_code_that_is_mended_in_the_frame_is_judged(project):
    frame, _ = checked(project, table("<0.10", "<0.10"))
    frame.loc[10, "v"] = 500
    found = detect(frame.iloc[::-1], time="day")
    assert frame.iloc[::-1][found.is_outlier].index.tolist() == [10]
    assert any(note.endswith("not judged: 1.") for note in found.notes)


CODES = ["T", "<0.10", "5+", "3.9#", "999.9*", *[">999"] * 5, "MM", "unavailable"]


@pytest.mark.parametrize("action", ["flag", "drop", "blank", "median", "clip", "interpolate"])
@pytest.mark.parametrize("destination", ["out.csv", "out.parquet", "out.json"])
def test_codes_are_kept_under_every_action(project, action, destination):
    data = table(*CODES, "777.7")
    summary = project.run(
        data, time="day", detectors=["tukey", "auto"], clean=action, destination=destination
    )
    reader = getattr(pd, f"read_{Path(destination).suffix[1:]}")
    written = reader(summary.paths.cleaned)
    assert written["v"][10 : 10 + len(CODES)].tolist() == CODES
    assert written["is_outlier"][14]
    assert summary.changed_values + summary.dropped_rows == (action != "flag")
    assert sum("Codes in 'v'" in note for note in summary.notes) == 5
    assert any("written as text" in it for it in summary.warnings) == ("parquet" in destination)


def test_aggregates_follow_the_rules(project):
    data = table("T", "<1", "5+", "3#", "MM", plain=["0", "1", "2"] * 10)
    rules = {"every": "YE", "agg": ["sum", "count"]}
    frame = read(project.write(data), time="day", resample=rules)
    assert frame[["v_sum", "v_count"]].to_numpy().tolist() == [[38.5, 34]]


def test_words_count_as_missing(project):
    summary = project.run(table(*["MM"] * 10, *["T"] * 30), fail_if={"missing_share": 0.09})
    assert failed(summary) == {"missing_share"}
    assert project.run(fail_if={"missing_share": 0.11}).published


def test_a_column_that_turns_into_words_fails_or_warns(project):
    assert not project.run(table()).warnings
    assert failed(project.run(table(*["ERR"] * 70))) == {"numbers in v"}
    assert "more words for no reading" in project.run(table(*["unavailable"] * 70)).warnings[0]


@pytest.mark.parametrize(
    ("rules", "broken"),
    [
        ({"min": 0}, set()),
        ({"max": 5}, {"v: max 5"}),
        ({"nullable": False}, {"v: not nullable"}),
        ({"type": "float"}, {"v: type float"}),
    ],
)
def test_a_schema_reads_codes_by_the_same_rules(project, rules, broken):
    assert failed(project.run(table("<0.10", ">9", "MM"), schema={"v": rules})) == broken


def test_scan_says_how_codes_were_read(project):
    output = project.command("scan", project.write(table("<0.10", "<0.10"))).stdout
    assert "such as '<0.10', kept and read as half their limit, but not judged: 2." in output
