"""What reviews do to a run, and each value's flag."""

import numpy as np
import pandas as pd
import pytest

import outlier_core
from tests.support import readings

KEYS = {"time": "time", "reviews": "reviews.csv", "value_flags": "words"}


@pytest.fixture
def reviewed(project):
    def run(lines, data=None, **keys):
        project.write(
            "from,to,key,group,column,verdict,value,note\n" + "\n".join(lines), "reviews.csv"
        )
        summary = project.run(readings(spikes=[30]) if data is None else data, **KEYS | keys)
        assert summary.published, summary.error
        return summary, pd.read_csv(summary.paths.cleaned)

    return run


def rows(cleaned, flag):
    return cleaned.index[cleaned.value_flag == flag].tolist()


@pytest.mark.parametrize(
    "line", ["2024-03-02,2024-03-02,,,,good,,storm", ",,2024-03-02 06:00:00,,Value,good,,storm"]
)
def test_good_makes_an_event(reviewed, line):
    summary, cleaned = reviewed([line], clean="blank")
    assert (summary.grades["event"], summary.outlier_rows, cleaned.value[30]) == (1, 0, 385)
    assert set(cleaned.value_flag) == {"good"}


def test_good_leaves_a_sentinel_what_it_is(reviewed):
    data = readings().assign(value=lambda it: it.value.mask(it.index == 9, -9999))
    _, cleaned = reviewed([",,,,,good,,"], data, detectors=["auto"], clean="blank")
    assert (rows(cleaned, "fault"), np.isnan(cleaned.value[9])) == ([9], True)


def test_bad_makes_faults_and_a_later_line_wins(reviewed):
    lines = [
        "2024-03-01 02:00,2024-03-01 06:00,,,value,bad,,",
        "2024-03-01 04:00,2024-03-01 04:00,,,,good,,",
    ]
    assert rows(reviewed(lines, clean="blank")[1], "fault") == [2, 3, 5, 6, 30]
    summary, cleaned = reviewed(lines, clean="interpolate")
    assert (rows(cleaned, "estimated"), summary.estimated_values) == ([2, 3, 5, 6, 30], 5)


def test_a_review_keeps_to_its_group(reviewed):
    data = pd.concat([readings().assign(site=it) for it in "ab"])
    assert rows(reviewed([",2024-03-01 01:00,,b,,bad,,"], data, group_by="site")[1], "fault") == [
        200,
        201,
    ]


def test_corrections_come_before_detection_and_pass_the_brake(reviewed):
    true = readings()
    data = true.assign(
        value=(true.value - np.r_[np.zeros(100), np.linspace(0, 30, 61), np.full(39, 20)]).round(3)
    )
    lines = [
        "2024-03-05 04:00,2024-03-07 16:00,,,,drift,30,",
        "2024-03-07 17:00,,,,,offset,5,",
        "2024-03-07 17:00,,,,,offset,20,",
    ]
    summary, cleaned = reviewed([*lines, ",,,,,good,,"], data)
    assert cleaned.value.tolist() == true.value.tolist()
    assert (rows(cleaned, "estimated"), summary.outlier_rows) == (list(range(100, 200)), 0)
    assert set(pd.read_csv(summary.paths.findings).action) == {"corrected"}


def test_a_correction_reaches_the_aggregates(reviewed):
    _, cleaned = reviewed([",,,,,offset,100,"], readings(), resample={"every": "D"})
    assert cleaned.value.between(149, 151).all()


def test_an_unknown_column_is_named_with_its_line(project):
    project.write("verdict,column\ngood,\nbad,valu\n", "reviews.csv")
    assert "Line 3 of the reviews: 'valu'" in project.run(readings(), **KEYS).error


def test_every_flag_in_both_styles():
    frame = readings(spikes=[3]).assign(site="a", other=1.5)
    frame.loc[4, "value"], frame.loc[5, "value"], frame.loc[6, "site"] = np.nan, 40, "b"
    checks = [{"method": "tukey", "grade": "suspect"}, {"method": "zscore", "threshold": 8}]
    for style, flags in [
        ("words", ["good", "fault", "missing", "suspect", "untested"]),
        ("qartod", [1, 4, 9, 3, 2]),
    ]:
        found = outlier_core.detect(frame, group_by="site", detectors=checks, value_flags=style)
        cleaned = outlier_core.clean(frame, found, "blank")
        assert cleaned.value_flag[2:7].tolist() == flags
        assert set(cleaned.other_flag) == {flags[-1]}


@pytest.mark.parametrize("fill", ["interpolate", "ffill", "bfill"])
@pytest.mark.parametrize("when", ["before_detection", "after_cleaning"])
def test_a_long_gap_stays_missing_and_a_short_one_is_estimated(reviewed, fill, when):
    data = readings().drop([10, 11, *range(50, 125)])
    summary, cleaned = reviewed(
        [], data, resample={"every": "h", "fill": fill, "max_gap": "6h", "when": when}
    )
    assert (rows(cleaned, "estimated"), rows(cleaned, "missing")) == (
        [10, 11],
        list(range(50, 125)),
    )
    assert summary.estimated_values == 2


def test_a_flag_column_that_is_taken_is_refused(project):
    assert (
        "already has a column 'value_flag'"
        in project.run(readings().assign(value_flag="x"), **KEYS).error
    )
