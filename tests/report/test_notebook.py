import io
import subprocess
import sys
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image

from outlier_core import ConfigError, detect
from outlier_core.config.report import FigureKind
from tests.report.inspection import marks, tick_texts
from tests.support import readings

pytestmark = pytest.mark.filterwarnings("error")


def checked(**keys):
    rng = np.random.default_rng(0)
    data = readings(spikes=[9, 90]).assign(calm=readings(seed=1)["value"], empty=np.nan)
    data = data.assign(x=rng.uniform(2.4, 2.5, 200), y=rng.uniform(6.3, 6.4, 200))
    roles = {"time": "time", "columns": ["calm", "value", "empty"], "geo": {"lon": "x", "lat": "y"}}
    return detect(data, detectors=["tukey", "zscore", "geo_mad"], **roles | keys)


@pytest.fixture(scope="module")
def found():
    return checked()


@pytest.mark.parametrize("kind", get_args(FigureKind))
def test_every_figure_can_be_plotted_and_shown(found, kind):
    figure = found.plot(kind)
    assert isinstance(figure, Figure)
    assert figure.title.startswith("x, y" if kind == "map" else "value")
    with Image.open(io.BytesIO(figure._repr_png_()[0])) as image:
        assert len(image.getcolors(1_000_000)) > 20


def test_the_column_and_the_detector_can_be_chosen(found):
    assert found.plot().title == "value over time"
    assert found.plot(column="calm").title == "calm over time"
    assert found.plot(column="y").title == found.plot(column="x, y").title == "x, y: map"
    assert found.plot("scores").title == "value: scores of tukey"
    assert found.plot(column="calm", detector="zscore").title == "calm: scores of zscore"


def test_the_report_key_sets_defaults_and_options():
    options = {"whiskers": [1, 3], "depth": ["full", 2], "bins": 5, "lag": 24, "columns": "calm"}
    found = checked(report=options | {"figures": ["boxen", "box"]})

    def categories(figure):
        return [text.get_text() for text in tick_texts(figure.axes[0].xaxis)]

    assert found.plot().title == "calm: boxen plot"
    assert categories(found.plot()) == ["full (8)", "2"]
    assert categories(found.plot("box")) == ["1", "3"]
    assert found.plot("lag").axes[0].get_ylabel() == "24 rows later"
    assert len(found.plot("histogram").axes[0].collections[0].get_paths()) in (5, 6)
    assert found.plot("scores", column="value").title == "value: scores of tukey"


def test_cleaning_follows_the_clean_key():
    after = checked(clean="median", report={"figures": []}).plot("cleaning").axes[1]
    assert marks(after, "New value").get_ydata() == pytest.approx([50, 50], abs=1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"figure": "boxn"}, "not a figure. Did you mean 'boxen'. Allowed: series, cleaning, map"),
        ({"column": "valeu"}, "Did you mean 'value'. Allowed: value, calm, x, y"),
        ({"column": "empty"}, "'empty' has no figures"),
        ({"figure": "map", "column": "calm"}, "does not apply to 'calm'. Allowed: series"),
        ({"figure": "box", "column": "x"}, "Allowed: map, scores, score_histogram"),
        ({"column": "calm", "detector": "esd"}, "Allowed: tukey, zscore"),
        ({"figure": "box", "detector": "tukey"}, "Only the figure 'scores'"),
    ],
)
def test_a_wrong_name_lists_the_choices(found, arguments, message):
    with pytest.raises(ConfigError, match=message):
        found.plot(**arguments)


def test_figures_that_do_not_apply_say_so():
    with pytest.raises(ConfigError, match="'map' does not apply to this data"):
        detect(readings(), time="time").plot("map")
    with pytest.raises(ConfigError, match="nothing to draw"):
        detect(pd.DataFrame({"v": [np.nan] * 9}), columns=["v"]).plot()


def test_a_resampled_frame_with_numbered_columns_is_plotted():
    frame = readings(480, spikes=[100]).set_index("time").set_axis([0], axis=1)
    figure = detect(frame, resample={"every": "D"}, detectors=["tukey"]).plot(column=0)
    assert len(marks(figure.axes[0], "Values").get_xdata()) == 20


def test_detect_needs_no_matplotlib_and_plot_no_pyplot():
    code = """
import sys, outlier_core, pandas
found = outlier_core.detect(pandas.DataFrame({"v": [1, 2, 3, 2, 1, 99]}))
assert "outlier_core.report" not in sys.modules
assert found._repr_html_() and "matplotlib" not in sys.modules
assert found.plot()._repr_png_() and "matplotlib.pyplot" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_html_view_counts_and_escapes(tmp_path, visit):
    name = "<b>x</b><img src=y>"
    data = readings(spikes=range(10, 170, 20)).rename(columns={"value": name}).assign(g=name)
    accept = [{"from": "2024-03-01", "to": "2024-03-01"}]
    found = detect(data, time="time", group_by="g", detectors=["tukey", "hampel"], accept=accept)
    (path := tmp_path / "found.html").write_text(found._repr_html_(), encoding="utf-8")
    page = visit(path)
    counts, worst = (table.locator("tbody tr") for table in page.locator("table").all())
    assert page.inner_text("p") == f"{found.is_outlier.sum()} outliers in 200 rows"
    lines = [line.split("\t") for line in counts.all_inner_texts()]
    assert sum(int(n) for grade, _, n in lines if grade == "fault") == found.is_outlier.sum()
    assert (lines[-1][0], lines[-1][2]) == ("event", "1")
    assert worst.count() == 5
    assert worst.first.locator("td").all_inner_texts()[2:5] == [name, name, "fault"]


def test_the_html_view_of_clean_data_is_one_line():
    text = detect(readings(), detectors=["tukey"])._repr_html_()
    assert "<b>0 outliers</b> in 200 rows" in text
    assert "<table" not in text
