from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pydantic import ValidationError

from outlier_core.config.report import Report
from outlier_core.report.charts import axes, inks
from outlier_core.report.charts.fonts import lettering
from outlier_core.report.charts.panel import Figure, Panel
from outlier_core.report.charts.png import write_png
from outlier_core.report.figures.boxes import depth_of
from outlier_core.report.figures.histograms import histogram
from outlier_core.report.figures.maps import map_panel
from outlier_core.report.profile.distribution import Distribution
from tests.support import readings

pytestmark = pytest.mark.filterwarnings("error")


def test_every_figure_of_a_series_is_drawn(report):
    page = report(readings(spikes=[9]), time="time", clean="median")
    kinds = "series cleaning histogram box boxen violin lag scores-tukey score_histogram"
    assert page.figures == {f"value-{kind}" for kind in kinds.split()}
    for path in (page.folder / "figures").iterdir():
        with Image.open(path) as image:
            assert len(image.getcolors(100_000)) > 20
    assert "2024-03-01 09:00</text>" in page.source


def test_the_report_key_chooses_figures_and_their_options(report):
    options = {"figures": ["box", "boxen"], "whiskers": [1.3, 3], "depth": ["full", 2]}
    page = report(readings(spikes=[9]).assign(other=1.5), report=options | {"columns": "value"})
    assert page.figures == {"value-box", "value-boxen"}
    assert "1 value at 1.3, 1 value at 3" in page.text
    assert "full (8)" in page.text


def test_whiskers_follow_tukey(report):
    page = report(readings(), detectors=[{"method": "tukey", "k": 2.2}], report={"figures": "box"})
    assert "0 values at 2.2" in page.text


@pytest.mark.parametrize(
    "keys",
    [{"depth": "tuky"}, {"depth": "0"}, {"whiskers": "-1"}, {"figures": "pie"}, {"lag": "0"}],
)
def test_a_wrong_option_gets_one_message(keys):
    with pytest.raises(ValidationError) as error:
        Report(**keys)
    assert error.value.error_count() == 1


def test_letter_value_depths():
    depths = [depth_of(rule, 10_320) for rule in ("tukey", "proportion", "trustworthy", "full", 3)]
    assert depths == [10, 8, 11, 14, 3]


def test_one_huge_value_flattens_nothing(report):
    page = report(pd.DataFrame({"value": [1, 2, 3, 4, 5, 1e13]}))
    assert "off the scale, up to 1e13" in page.text
    assert max(map(float, page.y_ticks("value row by row"))) < 10


@pytest.mark.parametrize("values", [[-1.7e308, 1.7e308], [0, 1, 2, 1, 0, 1.7e308], [5e-324, 0, 0]])
def test_the_limits_of_floats_can_be_drawn(report, values):
    page = report(pd.DataFrame({"value": values}), columns=["value"])
    assert {"value-series", "value-histogram", "value-violin"} <= page.figures


def test_whole_numbers_get_bars_of_equal_reach():
    values = Distribution.of(np.arange(100_000.0) % 90)
    _, counts = histogram(values, axes.linear(0, 89, "", pad=0), None)
    assert counts.sum() == 100_000
    assert np.ptp(counts[counts > 0]) <= 2


def test_a_map_is_true_to_scale():
    panel = map_panel(np.array([10.0, 11]), np.array([59.9, 60.1]))
    east, north = panel.x.high - panel.x.low, panel.y.high - panel.y.low
    assert north / (east * np.cos(np.radians(60))) == pytest.approx(panel.aspect)
    km = float(panel.labels[0].text.removesuffix(" km"))
    assert np.ptp(panel.marks[0].x) * east * 55.6 == pytest.approx(km, rel=0.01)


def test_awkward_names_give_safe_and_distinct_files(report):
    names = ["../x", "X", "$a_b$", "温度", "湿度", "\U0010fffd\t" + "long " * 90]
    data = pd.DataFrame(dict.fromkeys(names, readings()["value"]))
    page = report(data, report={"figures": "series", "max_columns": 9})
    assert len(list((page.folder / "figures").iterdir())) == len(page.figures) == len(names)


def test_other_scripts_are_lettered_and_missing_glyphs_are_spelled():
    def width(text):
        return lettering(text, 14, False).coverage.shape[1]

    assert width("\U0010fffd") == width("[U+10FFFD]")
    assert 40 < width("Москва") < 70


def test_threads_draw_the_same_picture(tmp_path):
    def draw(number):
        panel = Panel(axes.linear(0, 1, "x"), axes.linear(0, 9, "y"))
        panel.dots([0.2, 0.5], [3, 99], inks.OUTLIER, "Outlier")
        write_png(Figure("lag", "s", "Title", [panel]), tmp_path / f"{number}.png")
        return (tmp_path / f"{number}.png").read_bytes()

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(draw, range(8)))) == 1


@given(st.floats(allow_nan=False), st.floats(allow_nan=False))
def test_any_range_has_a_few_distinct_ticks(a, b):
    labels = list(axes.linear(min(a, b), max(a, b), "").ticks.values())
    assert 2 <= len(set(labels)) == len(labels) <= 8


@given(st.integers(-(10**16), 10**17), st.integers(0, 17))
def test_any_span_of_time_has_a_few_ticks(first, power):
    assert 1 <= len(axes.timeline(first, first + 10**power, "").ticks) <= 9


cells = st.sampled_from(["", "0", "0", "1", "1", "0.3", "-2.5", "1e13", "1e-300", "inf", "x", "91"])
times = st.sampled_from(["", "2024-03-01 00:00", "2024-03-01 01:00", "1970-01-01 00:00"])


@settings(max_examples=15)
@given(
    st.lists(st.tuples(times, st.sampled_from("ab"), cells, cells, cells), max_size=25),
    st.sets(st.sampled_from(["time", "group_by", "geo"])),
    st.sampled_from(["flag", "drop", "median", "blank"]),
)
def test_any_small_table_gets_a_report(report, rows, roles, action):
    data = pd.DataFrame([("2024-03-02 00:00", "a", "1", "1", "1"), *rows], columns=list("tgvxy"))
    keys = {"time": "t", "group_by": "g", "geo": {"lon": "x", "lat": "y"}}
    chosen = {role: keys[role] for role in roles}
    page = report(data, columns=["v"], detectors=["auto", "tukey"], clean=action, **chosen)
    assert "What was found" in page.text
    assert "nan" not in page.text.split()
