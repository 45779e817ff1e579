import numpy as np
import pandas as pd
import pytest

from outlier_core.model.summary import Shape
from outlier_core.store.runs import RunStore
from outlier_core.validation.drift import compare
from tests.support import failed, readings


def shape(rows=1000, median=50.0, spread=2.0, missing=0.01, types=None, groups="abc"):
    column = {"missing": missing, "level": median, "spread": spread}
    measures = [("", "", "rows", rows), *(("", "v", *it) for it in column.items())]
    measures += [(group, "", "rows", 300) for group in groups]
    return Shape(types=types or {"v": "number"}, measured=["v"], measures=measures)


def alarms(shapes):
    return [at for at in range(len(shapes)) if compare(shapes[at], shapes[:at][-30:]).changes]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"rows": 400}, "row count is 400"),
        ({"median": 122.0}, "median of 'v' is 122"),
        ({"spread": 9.0}, "spread of 'v'"),
        ({"spread": 0.0}, "spread of 'v'"),
        ({"missing": 0.4}, "40% missing"),
        ({"types": {"v": "text"}}, "changed type from number to text"),
        ({"types": {"v": "number", "w": "text"}}, "'w' was added"),
        ({"groups": "ac"}, "went silent: b"),
    ],
)
def test_each_kind_of_change_is_named(change, words):
    (sentence,) = compare(shape(**change), [shape()] * 5).changes
    assert words in sentence


@pytest.mark.parametrize("seed", range(5))
def test_noise_and_growth_are_no_drift(seed):
    rng = np.random.default_rng(seed)
    shapes = []
    for day in range(100):
        values = rng.lognormal(3 + day / 300, 0.5, rng.poisson(100 * 1.02**day))
        low, median, high = np.quantile(values, [0.1, 0.5, 0.9])
        shapes.append(shape(len(values), median, (high - low) / 2.56, rng.uniform(0, 0.04)))
    assert alarms(shapes) == []


def test_a_table_that_grows_from_nothing_is_no_drift():
    assert alarms([shape(rows=24 * day) for day in range(1, 60)]) == []


def test_quiet_weekends_are_learnt():
    assert alarms([shape(rows=200 if day % 7 > 4 else 1000) for day in range(60)]) == [5]


def test_an_accepted_shift_hides_no_later_one():
    earlier = [shape()] * 12 + [shape(median=5000.0)] * 9
    assert compare(shape(median=5000.0), earlier).state == "steady"
    assert compare(shape(median=2500.0), earlier).state == "drifted"


def test_a_river_in_flood_is_no_drift(project):
    flow = np.exp(np.interp(np.arange(16 * 96), [700, 1000, 1500], [7, 10, 8]))
    river = pd.DataFrame({"time": pd.date_range("2024-03-01", periods=len(flow), freq="15min")})
    river["value"] = flow * np.random.default_rng(0).normal(1, 0.003, len(flow))
    project.configure(time="time", fail_if={"drift": True})
    assert all(project.run(day).published for _, day in river.groupby(river.time.dt.date))


def test_groups_that_come_and_go_are_no_drift():
    rng = np.random.default_rng(0)
    names = np.arange(2000).astype(str)
    assert alarms([shape(groups=names[rng.random(2000) < 0.7]) for _ in range(20)]) == []


def test_a_batch_in_other_units_fails_until_it_is_accepted(project):
    project.configure(time="time", fail_if={"drift": True}, keep_runs=3)
    states = [project.run(readings(seed=seed)).drift.state for seed in range(4)]
    assert states == ["learning"] * 3 + ["steady"]
    for seed in range(4):  # failed runs neither become the baseline nor push it out
        assert failed(project.run(readings(seed=seed, level=122))) == {"drift"}
    assert "new normal" in project.command("accept", project.config).stdout
    assert project.run(readings(level=122)).status == "passed"
    assert len(RunStore(project.output / "d").run_ids()) == 3


def test_drift_is_reported_without_the_gate(project):
    for seed in range(3):
        project.run(readings(seed=seed))
    summary = project.run(readings(level=122))
    assert (summary.status, summary.drift.state) == ("passed", "drifted")


def test_accepting_says_what_and_keeps_the_gate_armed(project):
    project.configure(time="time", fail_if={"drift": True})
    for level in (50, 50, 50, 3800):
        project.run(readings(level=level))
    assert "median of 'value' is 3," in project.command("accept", project.config).stdout
    assert failed(project.run(readings(level=900_000))) == {"drift"}
    assert project.run(readings(level=3800, seed=1)).published


@pytest.mark.parametrize("data", ["time,value\n", readings(level=122)], ids=["empty", "invalid"])
def test_a_broken_run_is_not_accepted(project, data):
    project.configure(time="time", fail_if={"drift": True}, schema={"value": {"max": 99}})
    for batch in (readings(), readings(), readings(), data):
        project.run(batch)
    result = project.command("accept", project.config, "--only", "d")
    assert (result.returncode, "is not accepted" in result.stderr) == (1, True)
