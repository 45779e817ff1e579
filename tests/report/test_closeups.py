from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from outlier_core.report.profile import scores
from outlier_core.stats.readings import Band
from tests.report.inspection import arrows, legend, marks, misplaced_text
from tests.support import readings

pytestmark = pytest.mark.filterwarnings("error")
ONLY_CLOSE_UPS = {"figures": ["map"]}


@pytest.mark.parametrize("event", [6.2, -6.2, 1e13])
def test_a_close_up_shows_its_event(report, close_ups, event):
    data = readings(level=0.1)
    data.loc[100, "value"] = event
    page = report(data, time="time", report=ONLY_CLOSE_UPS)
    (ax,) = close_ups[0].axes
    assert ax.get_ylim()[0] < min(event, 0.1) < max(event, 0.1) < ax.get_ylim()[1]
    assert marks(ax, "Fault").get_ydata().tolist() == [event]
    assert legend(close_ups[0]) == ["Expected", "Expected range", "Fault"]
    assert 'alt="Close-up of value, 2024-03-05 04:00.' in page.source
    assert misplaced_text(close_ups[0]) == []


def test_another_far_flag_does_not_flatten_a_close_up(report, close_ups):
    data = readings(spikes=[100])
    data.loc[110, "value"] = 1e9
    page = report(data, time="time", report=ONLY_CLOSE_UPS)
    ax = close_ups[1].axes[0]
    assert 385 < ax.get_ylim()[1] < 500
    assert set(arrows(ax)) == {"^"}
    assert "off the scale, up to 1,000,000,000" in page.text


def test_a_long_stretch_without_a_band_is_shown_whole(report, close_ups, monkeypatch):
    def without_bands(trial, table, real=scores.close_ups):
        return [
            replace(view, band=Band(*(np.full_like(part, np.nan) for part in view.band)))
            for view in real(trial, table)
        ]

    monkeypatch.setattr(scores, "close_ups", without_bands)
    data = readings(20_000)
    data.loc[8000:10_999, "value"] += 30
    data.loc[[9001, 9502], "value"] = 500, -200
    report(data, time="time", report=ONLY_CLOSE_UPS)
    (figure,) = close_ups
    ax = figure.axes[0]
    assert ax.get_ylim()[0] < -200 < 500 < ax.get_ylim()[1]
    assert legend(figure) == ["Fault"]
    assert np.ptp(marks(ax, "Fault").get_xdata()) * 24 == pytest.approx(2999)
    assert len(marks(ax, "Fault").get_xdata()) == 2


def test_sentinels_and_invalid_cells_are_episodes_without_a_close_up(report, close_ups):
    data = readings().astype({"value": object})
    data.loc[50:59, "value"], data.loc[120, "value"] = -999, "broken"
    page = report(data, time="time", columns="value", detectors=["auto"], report=ONLY_CLOSE_UPS)
    assert "2 episodes" in page.text
    assert close_ups == []


def test_a_point_is_shown_among_its_neighbours(report, close_ups):
    lon, lat = np.random.default_rng(0).uniform([[2.4], [6.3]], [[2.5], [6.4]], (2, 300))
    lon[7], lat[7] = 3.5, 6.25
    report(pd.DataFrame({"x": lon, "y": lat}), geo={"lon": "x", "lat": "y"}, detectors=["geo_mad"])
    ax = close_ups[0].axes[0]
    assert marks(ax, "Fault").get_xydata().tolist() == [[3.5, 6.25]]
    assert len(marks(ax, "Other points").get_xdata()) > 50
