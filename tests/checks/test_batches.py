import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from outlier_core import detect
from outlier_core.stats import batches, grouped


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


@given(st.lists(st.floats(0, 1), min_size=1, max_size=3), st.integers(0, 3))
def test_quantiles_of_a_large_group_are_exact(shares, decimals):
    values = np.random.default_rng(decimals).normal(size=30_001).round(decimals)
    found = grouped.quantiles(values, np.array([0, len(values)]), None, *shares)
    np.testing.assert_allclose(np.ravel(found), np.quantile(values, shares), atol=1e-12)
