from concurrent.futures import ThreadPoolExecutor
from typing import get_args

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from PIL import Image
from pydantic import ValidationError

from outlier_core import detect
from outlier_core.config.report import FigureKind, Report
from outlier_core.report.figures import style
from outlier_core.report.figures.axes import number_axis
from outlier_core.report.figures.boxes import depth_of
from outlier_core.report.figures.figure import ReportFigure
from outlier_core.report.figures.histograms import bin_values
from outlier_core.report.figures.images import rasterize
from outlier_core.report.figures.maps import add_map
from outlier_core.report.figures.renderer import CachingRenderer
from outlier_core.report.figures.time_axis import TimeAxis
from outlier_core.report.profile.distribution import Distribution
from outlier_core.report.timeline import Timeline
from tests.report.inspection import arrows, legend, marks, misplaced_text, tick_texts
from tests.support import readings

pytestmark = pytest.mark.filterwarnings("error")


def test_every_figure_of_a_series_is_drawn(report):
    page = report(readings(spikes=[9]), time="time", clean="median")
    kinds = "series cleaning histogram box boxen violin lag scores-tukey score_histogram"
    assert page.figures == {f"value-{kind}" for kind in kinds.split()}
    for path in (page.folder / "figures").iterdir():
        with Image.open(path) as image:
            assert len(image.getcolors()) > 8
    assert "Labels: 2024-03-01 09:00." in page.source


def test_the_report_key_chooses_figures_and_their_options(report):
    options = {"figures": ["box", "boxen"], "whiskers": [1.3, 3], "depth": ["full", 2]}
    page = report(readings(spikes=[9]).assign(other=1.5), report=options | {"columns": "value"})
    assert page.figures == {"value-box", "value-boxen"}
    assert "1 value at 1.3, 1 value at 3" in page.text
    assert "Depth: full (8), 2." in page.source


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
    data = pd.DataFrame({"value": [1, 2, 3, 4, 5, 1e13]})
    assert "off the scale, up to 1e13" in report(data).text
    found = detect(data, detectors=["tukey"])
    for kind in ("series", "box", "boxen", "violin", "lag"):
        ax = found.plot(kind).axes[0]
        assert ax.get_ylim()[1] < 10
        assert "^" in arrows(ax)


def test_grades_differ_in_shape_and_colour():
    data = readings()
    data.loc[[20, 60, 100], "value"] = 53, 47, 53
    detectors = [{"method": "range", "max": 52}, {"method": "range", "min": 48, "grade": "suspect"}]
    accept = [{"from": "2024-03-05", "to": "2024-03-05"}]
    figure = detect(data, time="time", detectors=detectors, accept=accept).plot("series")
    assert legend(figure) == ["Values", "Event", "Suspect", "Fault"]
    lines = [marks(figure.axes[0], grade) for grade in ("Fault", "Suspect", "Event")]
    assert [line.get_ydata().tolist() for line in lines] == [[53], [47], [53]]
    assert len({line.get_marker() for line in lines}) == 3
    assert len({line.get_markerfacecolor() for line in lines}) == 3


def test_a_long_stretch_is_a_shaded_span_on_the_scale():
    data = readings(20_000)
    data.loc[8000:10_999, "value"] += 12
    found = detect(data, time="time", detectors=[{"method": "range", "max": 55}], clean="median")
    before, after = found.plot("cleaning").axes
    ends = marks(before, "Fault").get_xdata()
    assert len(ends) == len(marks(after, "New value").get_xdata()) == 2
    assert np.ptp(ends) * 24 == pytest.approx(2999)
    assert not arrows(before)
    shade = matplotlib.colors.to_rgba(style.tint(style.VERMILION, 0.15))
    (span,) = (it for it in before.collections if tuple(it.get_facecolor()[0]) == shade)
    assert span.get_paths()[0].get_extents().intervalx == pytest.approx(ends)


def test_no_text_overlaps_or_leaves_a_figure():
    name, rng = "A rather long name of a column, with its unit (kWh)", np.random.default_rng(0)
    data = readings(3000, spikes=[5, 6, 900, 2990], level=1e5).rename(columns={"value": name})
    data = data.assign(g=np.arange(3000) % 2, x=rng.normal(-73.9, 0.01, 3000))
    data = data.assign(y=rng.normal(40.7, 0.01, 3000))
    data.loc[[7, 8], ["x", "y"]] = 0
    found = detect(
        data,
        time={"columns": "time", "timezone": "Asia/Kathmandu"},
        group_by="g",
        geo={"lon": "x", "lat": "y"},
        detectors=["tukey", "zscore", "geo_mad"],
        clean="median",
        report={"depth": ["tukey", "proportion", "trustworthy", "full", 3, 4]},
    )
    for kind in get_args(FigureKind):
        figure = found.plot(kind)
        assert misplaced_text(figure) == [], kind
        assert misplaced_text(figure.arrange(wide=False)) == [], kind


@pytest.mark.parametrize("values", [[-1.7e308, 1.7e308], [0, 1, 2, 1, 0, 1.7e308], [5e-324, 0, 0]])
def test_the_limits_of_floats_can_be_drawn(report, values):
    page = report(pd.DataFrame({"value": values}), columns=["value"])
    assert {"value-series", "value-histogram", "value-violin"} <= page.figures


def test_whole_numbers_get_bars_of_equal_reach():
    values = Distribution.of(np.arange(100_000.0) % 90)
    _, counts = bin_values(values, (0, 89), None)
    assert counts.sum() == 100_000
    assert np.ptp(counts[counts > 0]) <= 2


@pytest.mark.parametrize("wide", [False, True])
def test_a_map_is_true_to_scale(wide):
    figure = ReportFigure(wide=wide)
    ax = add_map(figure, np.array([[10, 59.9], [11, 60.1]]))
    rasterize(figure.arrange())
    # At 60° north, two degrees east are as far as one north.
    origin, east, north = ax.transData.transform([[10, 60], [12, 60], [10, 61]])
    assert east[0] - origin[0] == pytest.approx(north[1] - origin[1], rel=0.01)
    km = float(ax.texts[0].get_text().removesuffix(" km"))
    assert np.ptp(ax.lines[0].get_xdata()) * 55.6 == pytest.approx(km, rel=0.01)


def test_awkward_names_give_safe_and_distinct_files(report):
    names = ["../x", "X", "$a_b$", "温度", "湿度", "\U0010fffd\t" + "long " * 90]
    data = pd.DataFrame(dict.fromkeys(names, readings()["value"]))
    page = report(data, report={"figures": "series", "max_columns": 9})
    assert len(list((page.folder / "figures").iterdir())) == len(page.figures) == len(names)


@pytest.mark.parametrize("name", ["$a_b$", "$\\frac$", "<b>x</b>", "_x", "Москва", "\U0010fffd"])
def test_names_are_drawn_as_typed(name):
    figure = detect(readings().rename(columns={"value": name}), time="time").plot("series")
    label = figure.axes[0].yaxis.label
    assert label.get_text() == name.replace("\U0010fffd", "[U+10FFFD]")
    assert not label.get_parse_math()
    assert misplaced_text(figure) == []


@pytest.mark.parametrize("name", ["温度", "온도", "ताप", "حرارة", "อุณหภูมิ", "🌡"])
def test_other_scripts_use_an_installed_font_or_their_codes(name, caplog):
    figure = detect(readings().rename(columns={"value": name})).plot("box")
    rasterize(figure)  # a missing glyph would warn
    label = figure.axes[0].get_ylabel()
    assert label == name or label.startswith("[U+")
    assert caplog.messages == []


def test_threads_draw_the_same_pictures_and_leave_settings_alone():
    found, settings = detect(readings(spikes=[9]), time="time"), dict.copy(matplotlib.rcParams)
    kinds = ["series", "box", "lag", "scores"] * 3

    def draw(kind):
        return rasterize(found.plot(kind)).tobytes()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(draw, kinds)) == [draw(kind) for kind in kinds[:4]] * 3
    assert dict.copy(matplotlib.rcParams) == settings


@given(st.floats(allow_nan=False), st.floats(allow_nan=False))
@example(1e9, 1e9 + 0.01)
@example(-np.inf, np.inf)
def test_any_range_has_a_few_distinct_ticks(a, b):
    figure = ReportFigure()
    ax = figure.add_panel()
    for axis in (ax.xaxis, ax.yaxis):
        number_axis(axis, (min(a, b), max(a, b)), "value")
    assert misplaced_text(figure.arrange()) == []
    labels = [text.get_text() for text in tick_texts(ax.yaxis)]
    assert 2 <= len(set(labels)) == len(labels) <= 8


@settings(max_examples=60)
@given(st.integers(-(10**16), 10**17), st.floats(0, 17), st.booleans())
@example(253_402_214_400_000_000, 0, False)  # 9999-12-31
@example(-62_135_596_800_000_000, 16, False)  # 0001-01-01
def test_any_span_of_time_has_a_few_ticks(first, power, wide):
    figure = ReportFigure(wide=wide)
    ax = figure.add_panel()
    TimeAxis(figure, ax, Timeline(True, None), np.array([first, first + int(10**power) - 1]))
    assert misplaced_text(figure.arrange()) == []
    assert 1 <= len(tick_texts(ax.xaxis)) <= 13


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


@pytest.mark.parametrize("rotation", [0, 90])
def test_a_cached_text_lies_where_matplotlib_draws_it(rotation):
    figure = Figure((2, 2), dpi=100, facecolor="white")
    figure.text(0.3, 0.2, "Ångström (gy) 1,500", rotation=rotation, color="navy")

    def inked(renderer):
        figure.draw(renderer)
        darkness = 255 - np.asarray(renderer.buffer_rgba())[..., 0].astype(float)
        return darkness.sum(), np.average(
            np.indices(darkness.shape).reshape(2, -1), 1, darkness.ravel()
        )

    plain, cached = inked(RendererAgg(200, 200, 100)), inked(CachingRenderer(200, 200, 100))
    assert cached[0] == pytest.approx(plain[0], rel=0.02)
    assert cached[1] == pytest.approx(plain[1], abs=1)
