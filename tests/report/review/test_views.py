import re
import shutil

import numpy as np
import pandas as pd
import pytest

from outlier_core.pipeline import partitions
from outlier_core.store.runs import RunStore
from outlier_core.store.series import open_series
from tests.support import ROOT, days, readings, visible_text


def series(app, **view):
    answer = app.post("/d/review/series", json={"columns": ["value"]} | view)
    assert answer.status_code == 200, answer.text
    return answer.json()


def listed(app, **query):
    answer = app.post("/d/review/findings", json=query)
    assert answer.status_code == 200, answer.text
    return re.findall("<b>(.*?)</b>", answer.text)


def pick(app, finding=0):
    return app.get(f"/d/review/findings/{finding}").json()


def test_a_long_series_keeps_its_extremes_and_zooms_to_single_readings(project, serve):
    data = readings(30_000, spikes=[12_345])
    project.run(data.sample(frac=1, random_state=0), time="time", detectors=["hampel"])
    whole = series(app := serve())
    (panel,) = whole["panels"]
    assert (whole["rows"], len(panel["line"]["y"]) < 2000) == (30_000, True)
    assert panel["extent"] == [data["value"].min(), 385]
    assert panel["good_extent"][1] < 52

    start, to = map(str, data["time"][[12_340, 12_350]])
    (panel,) = series(app, start=start, to=to)["panels"]
    assert panel["line"]["y"] == list(data["value"][12_339:12_352])
    assert 385 in panel["marks"][0]["y"]
    assert all(40 < low < 51 for low in panel["band"]["lower"])


def test_a_large_table_keeps_the_expected_range_near_its_flags(project, serve, monkeypatch):
    monkeypatch.setattr("outlier_core.report.profile.bands._MOST_VALUES", 600)
    project.run(readings(2000, spikes=[300, 1500]), time="time", detectors=["auto"])
    (panel,) = series(serve())["panels"]
    assert (sum(panel["band"]["opens"]), panel["is_band_partial"]) == (2, True)


def test_groups_are_shown_apart_with_related_columns(stations, serve):
    app = serve()
    marks = [series(app, group=name)["panels"][0]["marks"] for name in ("7", "17", "=2")]
    assert [sum(len(it["y"]) for it in own) for own in marks] == [3, 1, 0]
    assert app.get("/d/review/related?column=value&group=7").json() == ["twice", "noise"]
    close = series(app, group="17", start="2024-03-04", to="2024-03-05")["panels"][0]
    assert len(close["band"]["x"]) == 2


def test_partitions_give_the_same_views_as_one_table(stations, project, serve, monkeypatch):
    app = serve()
    whole = [series(app, group=name) for name in ("7", "17", "=2")]

    def in_parts(opened):
        parts = partitions.split(opened, lambda rows, columns: 3)
        return partitions.merge(opened, list(map(partitions.examine, parts)))

    monkeypatch.setattr("outlier_core.pipeline.run.examine", in_parts)
    run = project.run()
    assert len(open_series(RunStore(project.output / "d"), run.run_id)) > 1
    assert [series(app, group=name) for name in ("7", "17", "=2")] == whole


def test_times_are_on_the_datas_clock_and_a_repeated_hour_is_marked_alone(project, serve, reviews):
    times = pd.date_range("2024-10-26", periods=72, freq="h", tz="Europe/Berlin")
    data = readings(72, spikes=[25, 27]).assign(time=times)
    project.run(data, time={"columns": "time", "timezone": "Europe/Berlin"})
    app = serve()
    assert series(app)["span"][0].startswith("2024-10-26T00:00")
    chosen = next(it for it in (pick(app, 0), pick(app, 1)) if it["row"] == 27)["selection"]
    assert chosen["start"] == "2024-10-27 02:00+01:00"
    app.post("/d/review/reviews", json=chosen | {"verdict": "good"})
    assert reviews()[0].start.timestamp() == times[27].timestamp()
    assert listed(app, review="good") == ["2024-10-27 02:00"]


@pytest.mark.parametrize(
    "data",
    [
        "time,value\n2024-01-01,1\n",
        "time,value,other\n2024-01-01,,1\n2024-01-02,,2\n",
        "time,value\n,1\n2024-01-02,1e300\n2024-01-03,-1e300\n2024-01-04,inf\n2024-01-05,x\n",
    ],
)
@pytest.mark.parametrize("keys", [{"time": "time"}, {"exclude": "time"}])
def test_odd_tables_can_be_viewed(project, serve, data, keys):
    run = project.run(data, columns=["value"], **keys)
    assert run.status != "error", run.error
    app = serve()
    assert app.get("/d/review").status_code == 200
    series(app)
    assert all(pick(app, at)["detail"] for at in range(len(listed(app, each="value"))))


def test_filled_values_are_drawn_apart(project, serve):
    keys = {"time": "time", "resample": {"every": "h", "fill": "interpolate"}}
    project.run(readings(48).drop(range(10, 15)), **keys)
    (panel,) = series(serve())["panels"]
    assert [y is not None for y in panel["filled"]["y"]] == [y is None for y in panel["line"]["y"]]


def test_findings_filter_by_field_and_sort(stations, serve):
    app, burst, spike = serve(), "2024-03-03 02:00 to 04:00", "2024-03-06"
    assert listed(app, group="7") == listed(app, to="2024-03-05") == [burst]
    assert listed(app, start="2024-03-06", column="value", cause="extreme") == [spike]
    assert listed(app, grade="suspect") == listed(app, text="absent") == []
    assert len(listed(app, each="value", start="2024-03", to="2024-03", text="385")) == 4
    for order in ("time", "group", "size"):
        assert (
            listed(app, sort=order) == listed(app, sort=order, reverse=True)[::-1] == [burst, spike]
        )


def test_the_map_thins_a_crowd_and_keeps_its_flags(project, serve):
    lon, lat = np.random.default_rng(0).normal([[2.44], [6.37]], 0.01, (2, 20_000))
    lon[7] = 3.5
    project.run(
        pd.DataFrame({"x": lon, "y": lat}), geo={"lon": "x", "lat": "y"}, detectors=["auto"]
    )
    app, pair = serve(), {"lon": "x", "lat": "y"}
    whole = app.post("/d/review/map", json=pair).json()
    assert (whole["rows"], len(whole["points"]["lon"]) < 3000) == (20_000, True)
    assert pick(app, whole["marks"][0]["findings"][0])["row"] == 7
    box = [lon[9] - 1e-6, lon[9] + 1e-6, lat[9] - 1e-6, lat[9] + 1e-6]
    assert app.post("/d/review/map", json=pair | {"box": box}).json()["points"]["at"] == ["row 9"]


def test_one_private_copy_is_kept_and_a_dry_run_leaves_it(project):
    project.write(readings()).chmod(0o600)
    runs = [project.run(), project.run(), project.run(dry_run=True)]
    (copy,) = (project.output / "d" / ".series").iterdir()
    assert copy.name == runs[1].run_id
    assert not any(path.stat().st_mode & 0o077 for path in copy.rglob("*"))


def test_a_run_passes_without_its_copy_if_the_disk_is_full(project, serve, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("outlier_core.store.series._write", full)
    assert project.run(readings()).published
    assert "values were not kept" in serve().get("/d/review").text


def test_format_1_opens(project, serve):
    shutil.copytree(ROOT / "tests/store/stored/format_1", project.output)
    project.configure(time="time")
    text = visible_text((app := serve()).get("/d/review").text)
    assert "values were not kept" in text
    assert "A later run did not get this far" in text
    assert listed(app) == ["2024-03-01 07:00"]
    assert pick(app)["selection"]["start"] == "2024-03-01 07:00"
    old = app.get("/d/runs/20270102-174037-961636/report.html").text
    assert "This is not the latest run" in old


def test_rows_that_share_a_time_are_marked_by_their_key(project, serve, reviews):
    data = readings(spikes=[9]).assign(time=pd.Timestamp("2024-03-01"), id=range(200))
    project.run(data, time="time", key="id")
    app = serve()
    app.post("/d/review/reviews", json=pick(app)["selection"] | {"verdict": "bad"})
    assert [(it.key, it.column, it.start) for it in reviews()] == [("9", "value", None)]


def test_drift_is_accepted_but_not_unseen(project, serve):
    for seed, level in enumerate([50] * 4 + [122]):
        run = project.run(readings(seed=seed, level=level), fail_if={"drift": True})
    app, store = serve(), RunStore(project.output / "d")
    assert app.post("/d/review/accept?run=older", json={}).status_code == 409
    with store.lock():
        assert "under way" in app.post("/d/review/accept", json={}).text
    assert "new normal" in app.post(f"/d/review/accept?run={run.run_id}", json={}).json()
    assert "Accepted, not yet published" in (project.output / "index.html").read_text()
    assert project.run().status == "passed"


def test_one_period_is_accepted_and_the_other_stays_failed(project, serve):
    project.run(days(20), time="time", check_last="1D", fail_if={"drift": True})
    project.run(days(25, broken=[20, 23]))
    serve().post("/d/review/accept", json={"starts": ["2024-03-21T00:00:00"]})
    assert [it.label for it in project.run().periods if it.status == "failed"] == ["Sun 2024-03-24"]
