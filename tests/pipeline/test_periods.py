"""A table that grows, judged period by period."""

import numpy as np
import pandas as pd
import pytest

from outlier_core.store.acceptance import accept_latest
from outlier_core.store.runs import RunStore
from tests.support import failed, orders

TABLE = orders()
DAY, LABEL = pd.Timestamp("2024-04-09"), "Tue 2024-04-09"
DATES = TABLE.time.dt.normalize()
KEYS = {"time": "time", "key": ["id"], "check_last": "1D", "fail_if": {"drift": True}}
BREAKAGES = {
    "median of 'price'": lambda it: it.assign(price=it.price * 100),
    "100% negative": lambda it: it.assign(price=-it.price),
    "spread of 'price'": lambda it: it.assign(price=7.4),
    "no rows at the times": lambda it: it[it.time.dt.hour < 13],
    "There are no rows": lambda it: it[:0],
    "row count": lambda it: it[::4],
    "repeat a key": lambda it: pd.concat([it, it]),
    "copies of others": lambda it: pd.concat([it, it.assign(id=it.id + 10**6)]),
    "'note' is 100% missing": lambda it: it.assign(note=None),
    "'FR' in": lambda it: it.replace("France", "FR"),
}


def night(until, breakage=lambda it: it, day=DAY):
    table = TABLE[pd.Timestamp(until) >= DATES]
    is_day = table.time.dt.normalize() == day
    return pd.concat([table[~is_day], breakage(table[is_day])]).sort_values("time", kind="stable")


def statuses(summary, *wanted):
    return [it.label for it in summary.periods if it.status in wanted]


def accept(project):
    return accept_latest(RunStore(project.output / "d"))


def test_a_first_run_judges_the_past_and_knows_closed_days(project):
    summary = project.run(TABLE, **KEYS)
    assert (summary.status, summary.drift.state, len(summary.periods)) == ("passed", "steady", 40)
    assert [it.rows for it in summary.periods if it.label.startswith("Sun")] == [0] * 5
    assert len(project.run().periods) == 1


@pytest.mark.parametrize("words", BREAKAGES)
def test_a_broken_day_fails_until_it_is_mended(project, words):
    assert project.run(night("2024-04-08"), **KEYS).published
    for until in ("2024-04-10", "2024-04-11"):
        summary = project.run(night(until, BREAKAGES[words]))
        assert (failed(summary), statuses(summary, "failed")) == ({"drift"}, [LABEL])
        assert any(it.startswith(LABEL) and words in it for it in summary.drift.changes)
    assert project.run(night("2024-04-12")).published


def test_an_accepted_day_stays_so_until_it_breaks_in_another_way(project):
    cents = BREAKAGES["median of 'price'"]
    assert not project.run(night("2024-04-10", cents), **KEYS).published
    assert LABEL in accept(project)
    assert project.run(night("2024-04-11", cents)).published
    assert project.run(night("2024-04-12", cents).assign(added=1.5)).drift.changes == [
        "The column 'added' was added."
    ]
    accept(project)
    assert statuses(
        project.run(night("2024-04-12", lambda it: cents(cents(it))).assign(added=1.5)), "failed"
    ) == [LABEL]


def test_a_rewritten_old_day_is_judged_again(project):
    project.run(night("2024-04-11"), **KEYS)
    summary = project.run(
        night("2024-04-12", BREAKAGES["100% negative"], pd.Timestamp("2024-03-20"))
    )
    assert statuses(summary, "failed") == ["Wed 2024-03-20"]


def test_without_the_gate_a_broken_day_keeps_warning(project):
    project.configure(**KEYS | {"fail_if": {}})
    for until in ("2024-04-10", "2024-04-11"):
        summary = project.run(night(until, BREAKAGES["row count"]))
        assert (summary.published, statuses(summary, "warned")) == (True, [LABEL])
        assert summary.warnings[0].startswith(LABEL)


def test_a_holiday_in_the_config_is_accepted(project):
    holiday = {"accept": [{"from": "2024-04-09", "to": "2024-04-09"}]}
    summary = project.run(night("2024-04-11", BREAKAGES["There are no rows"]), **KEYS | holiday)
    assert (summary.published, statuses(summary, "accepted")) == (True, [LABEL])


def test_a_day_that_is_filling_is_not_short_but_rows_below_sees_it_alone(project):
    half = night(DAY, BREAKAGES["no rows at the times"])
    assert statuses(project.run(half, **KEYS), "filling") == [LABEL]
    summary = project.run(half, **KEYS | {"fail_if": {"rows_below": 200}})
    assert summary.failed_checks[0].message.startswith(f"{LABEL}: There are 1")


def hourly(end, sites="abcd"):
    time = pd.date_range(end=end, periods=24 * 30, freq="h")
    rng, day = np.random.default_rng(0), 5 * np.sin(2 * np.pi * time.hour / 24)
    return pd.concat(
        pd.DataFrame({"time": time, "site": it, "value": 20 + day + rng.normal(0, 0.5, len(time))})
        for it in sites
    )


SENSORS = KEYS | {"key": [], "group_by": "site"}


def test_the_clock_tells_today_from_a_yesterday_that_stopped_short(project):
    today = pd.Timestamp.now().normalize()
    assert project.run(
        hourly(today), **SENSORS | {"fail_if": {"drift": True, "rows_below": 90}}
    ).published
    project.output.rename(project.folder / "old")
    assert failed(project.run(hourly(today - pd.Timedelta("14h")), **SENSORS)) == {"drift"}


@pytest.mark.parametrize(
    ("breakage", "sentence"),
    [
        (lambda it: it[:0], "Groups went silent: c."),
        (lambda it: it.assign(value=it.value * 1.8 + 32), "In c, the median of 'value'"),
        (lambda it: it.assign(value=np.nan), "In c, 'value' is 100% missing"),
    ],
)
def test_one_group_of_many_breaks(project, breakage, sentence):
    table = hourly("2024-04-10 23:00")
    is_hit = (table.site == "c") & (table.time.dt.normalize() == DAY)
    *_, change = project.run(
        pd.concat([table[~is_hit], breakage(table[is_hit])]), **SENSORS
    ).drift.changes
    assert change.startswith(f"{LABEL}: {sentence}")


@pytest.mark.parametrize("length", ["1h", "1D", "1W", "30D"])
def test_daylight_saving_breaks_no_period(project, length):
    table = hourly("2024-04-14 21:00")
    project.write(
        table.assign(time=table.time.dt.tz_localize("UTC").dt.tz_convert("Europe/Berlin")),
        "t.parquet",
    )
    summary = project.run(source="t.parquet", **SENSORS | {"check_last": length})
    assert summary.published
    assert {"1W": "2024-04-08 to 2024-04-14", "30D": "April 2024"}.get(
        length, "Sun 2024-04-14"
    ) in summary.periods[-1].label


def test_a_source_that_holds_only_the_latest_days_is_judged_by_what_is_stored(project):
    project.configure(**KEYS)
    for until in pd.date_range("2024-03-25", "2024-04-08"):
        table = night(until)
        summary = project.run(table[table.time > until - pd.Timedelta("36h")])
        assert (summary.published, summary.warnings) == (True, [])
    assert not project.run(night(DAY, BREAKAGES["median of 'price'"])[-300:]).published


def test_a_table_that_loses_its_past_warns(project):
    project.run(night("2024-04-08"), **KEYS)
    assert "no longer has" in project.run(TABLE[DATES >= "2024-04-05"]).warnings[0]


@pytest.mark.parametrize(
    "check", [{"rules": [{"expect": "price > 0"}]}, {"schema": {"price": {"min": 0}}}]
)
def test_a_bad_row_in_an_accepted_period_blocks_no_later_night(project, check):
    table = TABLE.assign(price=TABLE.price.mask(TABLE.id == 700, -1))
    summary = project.run(table[DATES < DAY], **KEYS | check)
    assert (statuses(summary, "failed"), summary.failed_checks[0].examples[0][:4]) == (
        ["Thu 2024-03-07"],
        "700:",
    )
    assert not project.run().published
    accept(project)
    assert project.run(table).published
    assert not project.run(table.assign(price=table.price.mask(table.id == 701, -1))).published


def test_a_tolerance_is_not_diluted_by_the_past(project):
    rules = {"rules": [{"column": "note", "filled": 0.99}]}
    project.run(night("2024-04-08"), **KEYS | rules)
    summary = project.run(night(DAY, lambda it: it.assign(note=it.note.mask(it.id % 20 == 0))))
    assert (failed(summary), statuses(summary, "failed")) == ({"note filled"}, [LABEL])


def test_a_dry_run_settles_nothing(project):
    project.run(TABLE, dry_run=True, **KEYS)
    assert len(project.run().periods) == 40
