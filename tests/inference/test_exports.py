"""Files of the kinds that people publish get the right roles, and so only their true faults."""

import numpy as np
import pandas as pd
import pytest

from outlier_core import detect, read, suggest
from outlier_core.inference import guess_roles
from outlier_core.io.frames import FrameSnapshot

START = pd.Timestamp("2024-03-01")


@pytest.fixture
def random():
    return np.random.default_rng(0)


def uneven(random, size, minutes=30, start=START):
    return start + pd.to_timedelta(random.uniform(0.2, 2, size).cumsum() * minutes, "min").round(
        "s"
    )


def walk(random, size, step):
    return random.normal(0, step, size).cumsum()


def scanned(project, data, name="data.csv"):
    """The keys, the frame and the rows with a finding."""
    path = project.write(data, name)
    keys = suggest(path)
    frame = read(path, **keys)
    return keys, frame, set(detect(frame, **keys).findings["row"])


def notes(frame):
    return " ".join(guess_roles(FrameSnapshot(frame), {}).notes)


@pytest.mark.parametrize("year", ["%Y", "%y"])
def test_a_buoy(project, random, year):
    times = pd.date_range(START, periods=300, freq="h")[::-1]
    pressure, turn = 1010 + walk(random, 300, 0.2), (350 + walk(random, 300, 4)) % 360
    lines = [
        f"{time:{year} %m %d %H %M} {turn[at]:3.0f} {pressure[at]:6.1f}   MM "
        + ("MM" if at % 3 < 2 else f"{pressure[at] - 1000:5.2f}")
        for at, time in enumerate(times)
    ]
    top = "#YY  MM DD hh mm MWD PRES VIS WVHT\n#yr  mo dy hr mn degT hPa nmi m\n"
    keys, frame, rows = scanned(project, top + "\n".join(lines), "buoy.txt")
    assert (keys["columns"], keys["circular"]) == (["MWD", "PRES", "WVHT"], {"MWD": 360})
    assert (frame["YY"].tolist(), frame["WVHT"].count(), rows) == (list(times), 100, set())


@pytest.mark.parametrize(
    ("parts", "every"),
    [
        ({"yyyy": "%Y", "mm": "%m"}, "MS"),
        ({"Year": "%Y", "Month": "%b"}, "MS"),
        ({"YEAR": "%Y", "MO": "%m", "DY": "%d"}, "D"),
        ({"YEAR": "%Y", "DOY": "%j"}, "D"),
        ({"YYYYMMDD": "%Y%m%d", "HH": "%H"}, "h"),
        ({"date": "%F", "hour": "%H", "minute": "%M"}, "7min"),
        (
            dict(
                zip(
                    ["yr", "mon", "day", "hr", "min", "sec"],
                    ["%Y", "%m", "%d", "%H", "%M", "%S"],
                    strict=True,
                )
            ),
            "67s",
        ),
    ],
)
def test_a_time_in_parts_survives_read_and_detect(project, random, parts, every):
    times = pd.date_range(START, periods=100, freq=every)
    data = pd.DataFrame({name: times.strftime(spelling) for name, spelling in parts.items()})
    data["v"] = np.where(np.arange(100) == 50, 99, random.uniform(1, 2, 100))
    keys = suggest(path := project.write(data))
    findings = detect(read(path, **keys), **keys).findings
    assert (keys["columns"], findings["time"].tolist()) == (["v"], [times[50]])


def test_a_minimum_is_no_minute(random):
    hours = pd.date_range(START, periods=100, freq="h")
    parts = {
        "date": hours.date,
        "hour": hours.hour,
        "max": 50.5,
        "min": random.integers(0, 50, 100),
    }
    assert suggest(pd.DataFrame(parts))["time"] == ["date", "hour"]


def animals(random, together):
    return pd.concat(
        pd.DataFrame(
            {
                "timestamp": uneven(
                    random, 150, start=START + pd.Timedelta(days=9 * at * (not together))
                ),
                "location-long": 8 + at / 9 + walk(random, 150, 0.003),
                "location-lat": 47 + walk(random, 150, 0.003),
                "argos:lc": random.choice(list("AB123"), 150),
                "sensor-type": "gps",
                "individual-taxon-canonical-name": ["Grus grus", "Ciconia nigra"][at % 2],
                "who": 4100 + 37 * at,
            }
        )
        for at in range(5)
    )


@pytest.mark.parametrize(
    ("name", "together"),
    [("tag-local-identifier", True), ("individual-local-identifier", False), ("Ptt", True)],
)
def test_each_animal_is_a_track(project, random, name, together):
    data = animals(random, together).rename(columns={"who": name})
    data.iloc[70, 2] += 1
    keys, _, rows = scanned(project, data)
    assert (keys["group_by"], keys["columns"], rows) == ([name], [], {70})


def test_tracks_are_parted_under_any_name_and_in_any_order(random):
    data = animals(random, True).sample(frac=1, random_state=0)
    assert suggest(data.assign(who="n" + data["who"].astype(str)))["group_by"] == ["who"]


def test_one_track_is_not_cut_where_it_speeds_up(random):
    is_flying = np.arange(600) // 50 % 3 == 0
    lon = (random.normal(0, 0.001, 600) + 0.2 * is_flying).cumsum()
    track = {"time": uneven(random, 600), "lon": lon, "lat": 40 + lon / 3}
    labels = {"doing": np.where(is_flying, "flying", "resting"), "utm": (lon // 6).astype(str)}
    assert "group_by" not in suggest(
        pd.DataFrame(track | labels).assign(utm=lambda it: it.utm + "N")
    )


@pytest.mark.parametrize("label", ["entity_id", "what"])
def test_a_long_table_of_several_quantities(project, random, label):
    levels = {"room": 21, "damp": 48, "air": 1012}
    data = pd.concat(
        pd.DataFrame({label: name, "state": (level + walk(random, 200, 0.1)).round(1)}).assign(
            last_changed=uneven(random, 200)
        )
        for name, level in levels.items()
    ).astype({"state": object})
    data.iloc[[100, 220, 221], 1] = 48.0, "unavailable", "unknown"
    keys, _, rows = scanned(project, data)
    assert (keys["group_by"], rows) == ([label], {100})


def test_switches_among_sensors_are_no_faults(project, random):
    door = {"entity_id": "binary_sensor.door", "state": ["on", "off"] * 200 + ["jammed"]}
    room = {"entity_id": "sensor.room", "state": (21 + walk(random, 100, 0.1)).round(1)}
    parts = [
        pd.DataFrame(it).assign(last_changed=uneven(random, len(it["state"])))
        for it in (door, room)
    ]
    keys, _, rows = scanned(project, pd.concat(parts))
    assert (keys["columns"], rows) == (["state"], set())


@pytest.mark.parametrize("offset", [0, 15])
def test_a_meters_registers(random, offset):
    times = pd.date_range(START, periods=200, freq="30min")
    data = pd.concat(
        pd.DataFrame({"at": times + pd.Timedelta(minutes=offset * at), "kind": kind}).assign(
            kwh=9000 * at + random.uniform(0, 1, 200).cumsum()
        )
        for at, kind in enumerate(["import", "export"])
    )
    assert suggest(data)["group_by"] == ["kind"]


def test_lab_results_by_site_and_analyte(random):
    data = pd.concat(
        pd.DataFrame({"date": days.date, "site": site, "analyte": name, "unit": unit}).assign(
            result=random.lognormal(level + 2 * (site == "B"), 0.3, 30)
        )
        for site in "AB"
        for days in [uneven(random, 30, 20_000)]
        for name, unit, level in [("NO3", "mg/l", 0), ("P", "mg/l", 0.5), ("EC", "µS", 6)]
    )
    assert set(suggest(data)["group_by"]) == {"site", "analyte"}


@pytest.mark.parametrize("label", ["species", "binomial"])
def test_records_of_several_kinds(project, random, label):
    centres = np.repeat([[-25, -57], [15, -88], [-3, -61]], 100, axis=0)
    points = pd.DataFrame(random.uniform(-2, 2, (300, 2)) + centres, columns=["lat", "lon"])
    points.loc[10] = 15, -88
    data = points.assign(
        **{label: np.repeat(["a a", "b b", "c c"], 100)}, recordedBy=["x", "y"] * 150
    )
    keys, _, rows = scanned(project, data)
    assert (keys["group_by"], rows) == ([label], {10})


def test_a_survey_has_no_groups_and_no_series(project, random):
    data = pd.concat(
        pd.DataFrame(
            {"start": uneven(random, 80), "enumerator": who, "deviceid": f"phone {who}"}
        ).assign(
            lat=6 + at / 50 + walk(random, 80, 0.001),
            lon=2 + walk(random, 80, 0.001),
            income=random.lognormal(6, 0.4, 80).round(),
        )
        for at, who in enumerate("ABCD")
    )
    keys, _, rows = scanned(project, data)
    assert not {"group_by", "time"} & set(keys) and not rows
    assert "--time start" in notes(data)


def test_a_customer_is_a_group_only_of_series(random):
    customers = np.tile(np.arange(500, 520), 50)
    orders = {"customer_id": customers, "amount": random.lognormal(customers % 3 / 3)}
    days = START + pd.to_timedelta(random.integers(0, 400, 1000), "D")
    assert suggest(pd.DataFrame(orders | {"day": days})) == {"time": "day", "columns": ["amount"]}
    hours = pd.date_range(START, periods=50, freq="h").repeat(20)
    assert suggest(pd.DataFrame(orders | {"hour": hours}))["group_by"] == ["customer_id"]


@pytest.mark.parametrize("name", ["qc", "verdict", "band"])
def test_a_label_that_is_made_from_the_values_is_no_group(random, name):
    values = random.normal(50, 1, 500) + 900 * (random.random(500) < 0.15) * (name != "band")
    labels = np.where(
        values > (50 if name == "band" else 99), "bad" if name == "verdict" else "X", "Y"
    )
    assert "group_by" not in suggest(pd.DataFrame({"v": values, name: labels}))


def test_a_close_call_names_its_flag(random):
    kinds = np.repeat(["p", "q"], 300)

    def apart(shift):
        return notes(pd.DataFrame({"sort": kinds, "v": random.normal(shift * (kinds == "p"))}))

    assert "--group-by sort" in apart(2.3)
    assert '--group-by ""' in apart(3.5)
    assert "--group-by" not in apart(0)


def test_years_that_many_rows_share_are_no_time(random):
    data = pd.DataFrame({"year": random.integers(2007, 2010, 300), "mass": random.normal(size=300)})
    assert suggest(data) == {"columns": ["mass"]}


def test_groups_are_found_in_a_sample_of_a_large_table(random, monkeypatch):
    monkeypatch.setattr("outlier_core.inference.sample._ROWS", 400)
    data = animals(random, True)
    assert suggest(data.assign(who="n" + data["who"].astype(str)))["group_by"] == ["who"]


def test_an_empty_flag_turns_a_role_off(project, random):
    path = project.write(animals(random, True).rename(columns={"who": "tag"}))
    (summary,) = project.summaries("scan", path, "--group-by", "", "--time", "")
    assert "No column is taken as the time." in summary["notes"]
    assert not any("Each group" in note for note in summary["notes"])
