import numpy as np
import pandas as pd
import pytest
import yaml

from outlier_core.config.dataset import Dataset
from outlier_core.inference import Guess, guess_roles, measured_columns
from outlier_core.inference.starter import starter_config
from outlier_core.io.frames import FrameSnapshot

SIZE = 6000
NOISE = np.random.default_rng(0).normal(size=SIZE)
HOURS = pd.date_range("2024-01-01", periods=SIZE, freq="h")


def cycle(*values):
    return np.resize(values, SIZE)


@pytest.mark.parametrize(
    ("name", "values", "is_measured"),
    [
        ("x", cycle(1, 2, 3, 4, 5, 1e13), True),
        ("x", np.r_[np.arange(SIZE - 1), 99_999], True),
        ("meter", np.arange(SIZE) * 3, True),
        ("x", cycle(0, 0, 1, 2), True),
        ("x", np.r_[cycle(0, 1)[1:], 90], True),
        ("x", cycle(-200, -200, -200, 7), True),
        ("x", [None] * (SIZE - 1) + ["1.5"], True),
        ("x", cycle("1", "2.5", "oops"), True),
        ("NO", cycle(3, 9), True),
        ("heat_index", cycle(30, 35), True),
        ("trips_per_day", cycle(3, 9), True),
        ("light_sensor", cycle(30, 90), True),
        ("humid", cycle(30, 90), True),
        ("row", np.arange(SIZE), False),
        ("x", np.arange(SIZE), False),
        ("x", cycle(0, 1), False),
        ("x", cycle(True, False), False),
        ("x", cycle("01067", "80331"), False),
        ("x", cycle(9007199254740993, 9007199254741997), False),
        ("x", [*cycle(3, 9)[1:], 10**17], True),
        ("customerID", cycle(7, 900), False),
        ("station", cycle(7, 900), False),
        ("year", cycle(1999, 2024), False),
        ("created_at", cycle(1_700_000_000, 1_700_000_500), False),
        ("x", cycle("a", "b", "3"), False),
        ("x", cycle("136A", "M10", "12", "7", "9B", "40", "3"), False),
        ("x", ["136A" if at == 136 else str(at) for at in np.arange(SIZE) // 4], False),
        ("x", ["12A", "X7", *cycle("12", "7", "40")[2:]], True),
        ("x", cycle("<1", "<1", "T", "MM", "2.5"), True),
        ("tag", np.arange(SIZE) * 7, False),
        ("childid", np.arange(SIZE) // 4 * 7, False),
        ("lipid", cycle(7, 900), True),
        ("qc_temp", cycle(1, 3, 4), False),
        ("Q_TX", cycle(0, 1, 9), False),
        ("Q", cycle(0, 1, 9), True),
        ("air_quality", np.arange(SIZE) % 97 * 2, True),
        ("season", cycle(2014, 2017, 2019), False),
        ("income_last_year", cycle(2014, 50_000), True),
    ],
)
def test_what_is_measured(name, values, is_measured):
    frame = pd.DataFrame({"reading": NOISE, name: values})
    assert (name in measured_columns(FrameSnapshot(frame), Dataset())) == is_measured


def test_a_tables_only_numbers_are_measured():
    frame = pd.DataFrame({"id": [7, 8, 9], "x": [1, 2, 3]})
    assert measured_columns(FrameSnapshot(frame), Dataset()) == ["x"]


def guessed(given=None, **columns):
    return guess_roles(FrameSnapshot(pd.DataFrame(columns | {"v": NOISE})), given or {}).keys


@pytest.mark.parametrize(
    ("columns", "time"),
    [
        ({"updated": HOURS, "seen": HOURS}, "seen"),
        ({"d": HOURS.normalize(), "clock": HOURS.strftime("%H:%M")}, ["d", "clock"]),
        ({"Year": HOURS.year, "Month": HOURS.month, "Day": HOURS.day}, ["Year", "Month", "Day"]),
        ({"date": HOURS.date, "hour": HOURS.hour}, ["date", "hour"]),
        ({"ts": HOURS.as_unit("s").asi8}, "ts"),
        ({"response_time": cycle(20_000, 30_000)}, None),
        ({"order": cycle("202401", "202402")}, None),
    ],
)
def test_the_time(columns, time):
    assert guessed(**columns).get("time") == time


@pytest.mark.parametrize(
    ("columns", "groups"),
    [
        ({"t": HOURS[:2000].repeat(3), "who": cycle(*"abc"), "ok": cycle(*"yn")}, ["who"]),
        ({"t": HOURS[:2000].repeat(3), "who": cycle(11, 25, 37)}, ["who"]),
        ({"t": HOURS[:1000].repeat(6), "a": cycle(*"abc"), "b": cycle(*"xy")}, ["a", "b"]),
        ({"t": HOURS, "device_id": cycle(4, 9)}, ["device_id"]),
        ({"sensor": cycle(*"ab")}, ["sensor"]),
        ({"t": HOURS, "site": cycle("a", "a ")}, None),
        ({"t": HOURS, "weather": cycle(*"ab")}, None),
        ({"t": HOURS[:60].repeat(100), "paid": np.where(NOISE > 0, "cash", "card")}, None),
    ],
)
def test_the_groups(columns, groups):
    assert guessed(**columns).get("group_by") == groups


@pytest.mark.parametrize(
    ("name", "highest", "turn"),
    [("orientation", 359, 360), ("Error Ellipse orientation", 179, 180), ("course_num", 99, None)],
)
def test_the_angles(name, highest, turn):
    assert guessed(**{name: cycle(3.5, 50, highest)}).get("circular", {}).get(name) == turn


def test_given_keys_win():
    columns = {"a": HOURS, "b": HOURS, "site": cycle(*"xy"), "kind": cycle(*"pqr"), "w": NOISE}
    given = {"time": "B", "group_by": ["kind"], "exclude": ["W"]}
    assert guessed(given, **columns) == given | {"columns": ["v"]}
    zoned = guessed({"time": {"timezone": "UTC"}}, a=HOURS)
    assert zoned["time"] == {"timezone": "UTC", "columns": ["a"]}


def test_a_starter_config_keeps_any_name_as_text():
    keys = {"time": "no", "columns": ["a: b", "#1", "${HOME}", "1e3", "x\ny", "é, ü"]}
    text = starter_config("2024-01-01", {"path": "a b.csv"}, Guess(keys, ["Odd\nnote"]))
    dataset = yaml.load(text.replace("$${", "${"), yaml.BaseLoader)["datasets"]["2024-01-01"]
    assert "$${HOME}" in text
    assert {key: dataset[key] for key in [*keys, "source"]} == keys | {"source": "a b.csv"}
