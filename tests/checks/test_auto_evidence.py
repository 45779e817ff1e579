"""What tells a fault from a suspect and from an event."""

import numpy as np
import pandas as pd
import pytest

import outlier_core

HOURS = pd.date_range("2024-01-01", periods=3000, freq="h")
DAY = np.sin(2 * np.pi * np.arange(3000) / 24)


def grades(frame, **keys):
    found = outlier_core.detect(frame, **keys).findings
    return {grade: sorted(set(rows)) for grade, rows in found.groupby("grade").row}


def panel(rng, shared, sites=6):
    parts = [
        pd.DataFrame(
            {
                "time": HOURS,
                "site": site,
                "value": shared * (1 + site / 9) + rng.normal(0, 0.3, 3000),
            }
        )
        for site in range(sites)
    ]
    return pd.concat(parts, ignore_index=True)


@pytest.mark.parametrize("swing", [0, 9])
def test_month_ends_are_events_and_another_peak_is_not(rng, swing):
    days = pd.date_range("2022-01-01", periods=730)
    frame = pd.DataFrame(
        {"sales": 100 + swing * np.sin(np.arange(730) / 30) + rng.normal(size=730)}, days
    )
    frame.loc[days.is_month_end | (days == "2023-02-14"), "sales"] += 60
    found = grades(frame)
    assert len(found.pop("event")) == 24
    assert list(found.values()) == [[days.get_loc("2023-02-14")]]


def test_christmas_is_an_event(rng):
    weeks = pd.date_range("2020-01-03", periods=160, freq="7D")
    is_christmas = (weeks.month == 12) & (weeks.day >= 19) & (weeks.day <= 25)
    sales = 1000 + np.arange(160) * 3 + 900 * is_christmas + rng.normal(0, 15, 160)
    assert not outlier_core.detect(pd.DataFrame({"sales": sales}, weeks)).is_outlier.any()


def test_many_spikes_do_not_make_a_calendar(rng):
    values, rows = 5 * DAY + rng.normal(0, 0.3, 3000), list(range(30, 2990, 37))
    values[rows] += 9
    assert grades(pd.DataFrame({"value": values}, HOURS)) == {"fault": rows}


def test_what_other_groups_do_too_is_an_event(rng):
    frame = panel(rng, 20 + 5 * DAY + 30 * (np.arange(3000) == 700))
    frame.loc[3000 + 1500, "value"] += 30
    found = grades(frame, time="time", group_by="site")
    assert found == {"fault": [4500], "event": list(range(700, 18_000, 3000))}


def test_groups_that_jump_both_ways_share_no_event(rng):
    frame = panel(rng, 20 + 5 * DAY, sites=7)
    frame.loc[700::3000, "value"] += [30, -30, 30, -30, 30, -30, 30]
    assert grades(frame, time="time", group_by="site") == {"fault": list(range(700, 21_000, 3000))}


def test_a_long_group_s_relation_is_learnt_beside_a_short_one_s(rng):
    site = np.repeat([1, 2], [160_000, 300])
    load = rng.uniform(0, 100, len(site))
    frame = pd.DataFrame(
        {"site": site, "load": load, "heat": site * load + rng.normal(size=len(site))}
    )
    frame.loc[[150_000, 160_100], ["load", "heat"]] = 50, 5
    found = grades(frame, group_by="site", detectors=["inconsistent"])
    assert found == {"fault": [150_000, 160_100]}


def test_what_a_related_column_does_too_is_an_event(rng):
    load = 20 + 5 * DAY + 30 * (np.arange(3000) == 700)
    frame = pd.DataFrame({"amps": load, "watts": 230 * load}, HOURS) * rng.normal(
        1, 0.01, (3000, 2)
    )
    frame.iloc[1500, 0] += 30
    assert grades(frame) == {"fault": [1500], "event": [700]}


@pytest.mark.parametrize("method", ["auto", "inconsistent"])
def test_a_value_that_disagrees_with_related_columns(rng, method):
    size = rng.uniform(10, 100, 1000)
    frame = pd.DataFrame({"net": size, "tax": size / 5, "gross": size * 1.2}) * rng.normal(
        1, 0.005, (1000, 3)
    )
    frame.loc[7] = [20, 4, 100]
    found = outlier_core.detect(frame, detectors=[method]).findings
    assert found[["row", "column", "cause"]].to_numpy().tolist() == [[7, "gross", "inconsistent"]]
    assert found.expected[0] == pytest.approx(24, abs=1)


@pytest.mark.parametrize("method", ["auto", "drift"])
@pytest.mark.parametrize(
    ("cause", "shape"), [("drift", np.linspace(0, 6, 1000)), ("inconsistent", 4)]
)
def test_a_group_that_parts_from_the_others(rng, method, cause, shape):
    frame = panel(rng, 20 + 5 * DAY + rng.normal(0, 0.3, 3000).cumsum())
    keys = {"time": "time", "group_by": "site", "detectors": [method]}
    assert grades(frame, **keys) == {}
    frame.loc[5000:5999, "value"] += shape
    found = outlier_core.detect(frame, **keys).findings
    assert set(found.cause) == {cause}
    assert set(range(5300, 6000)) <= set(found.row) <= set(range(4980, 6000))


def test_a_year_of_plague_is_at_most_a_suspect(rng):
    deaths = rng.normal(9000, 900, 80).round()
    deaths[35] = 97_306
    found = outlier_core.detect(
        pd.DataFrame({"deaths": deaths}, pd.date_range("1630", periods=80, freq="YS"))
    )
    assert found.findings[["row", "grade"]].to_numpy().tolist() == [[35, "suspect"]]


@pytest.mark.parametrize(
    ("column", "value", "count"),
    [
        (lambda rng: rng.geometric(0.25, 5000), 480, 1),
        (lambda rng: rng.geometric(0.25, 5000), -1, 60),
        (lambda rng: rng.uniform(5, 80, 5000).round(2), 999, 12),
        (lambda rng: rng.normal(20, 1, 12), 70, 1),
    ],
)
def test_a_value_that_could_be_real_is_never_cleaned(rng, column, value, count):
    frame = pd.DataFrame({"value": column(rng)})
    frame.loc[: count - 1, "value"] = value
    found = outlier_core.detect(frame)
    assert outlier_core.clean(frame, found, "expected").value.equals(frame.value)


def test_a_few_close_values_do_not_make_a_small_change_an_outlier(flagged):
    assert flagged([2.59, 2.6, 2.58, 2.59, 2.61, 2.6, 2.57, 2.59, 2.39, 2.6]) == []


def test_a_slip_among_whole_numbers_gives_a_whole_number(judge, rng):
    values = rng.normal(100, 2, 2000).round()
    values[[5, 6]] = 1010, 1004
    assert judge(values).cause.tolist() == ["unit_slip", "extreme"]


def test_a_lone_point_is_a_fault_only_if_it_is_remote(judge, rng):
    points = rng.normal([10, 50], 0.01, (2000, 2))
    points[[5, 6]] = [10.05, 50.03], [12, 51]
    assert judge(points).groupby("row").grade.first().to_dict() == {5: "suspect", 6: "fault"}


def test_negative_codes_in_a_survey(judge, rng):
    values = rng.integers(0, 60, 2000)
    values[:36] = [-88, -333, -444] * 12
    found = judge(values)
    assert (found.row.tolist(), set(found.cause), set(found.grade)) == (
        list(range(36)),
        {"sentinel"},
        {"fault"},
    )
