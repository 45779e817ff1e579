import numpy as np
import pandas as pd
import pytest

from outlier_core import detect
from outlier_core.stats import batches


@pytest.mark.parametrize(
    "detector", ["seasonal", "mahalanobis", "geo_neighbors", {"method": "geo_speed", "max_kmh": 90}]
)
def test_the_size_of_a_batch_changes_no_result(monkeypatch, detector):
    rng, rows = np.random.default_rng(0), 5000
    values = rng.normal(0, 0.01, (rows, 4)) + 3 * (rng.random((rows, 4)) < 0.004)
    frame = pd.DataFrame(values, columns=["a", "b", "lon", "lat"])
    frame["a"] += np.sin(np.arange(rows) * np.pi / 12)
    frame["t"], frame["g"] = pd.date_range("2024", periods=rows, freq="h"), np.arange(rows) // 900
    keys = {"time": "t", "group_by": "g", "geo": {"lon": "lon", "lat": "lat"}}
    whole = detect(frame, detectors=[detector], **keys).findings
    monkeypatch.setattr(batches, "ROWS", 700)
    assert len(whole)
    pd.testing.assert_frame_equal(detect(frame, detectors=[detector], **keys).findings, whole)
