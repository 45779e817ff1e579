import numpy as np
import pandas as pd
import pytest

import outlier_core


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def judge():
    """Runs one detector on a list of values or of points, and gives a finding for each row."""

    def run(values, method="auto", *, every=None, time=None, keys=None, **settings):
        values, keys = np.asarray(values, float), dict(keys or {})
        frame = pd.DataFrame(values, columns=["value"] if values.ndim == 1 else ["lon", "lat"])
        if values.ndim == 2:
            keys["geo"] = {"lon": "lon", "lat": "lat"}
        if every:
            time = pd.date_range("2024-01-01", periods=len(values), freq=every)
        if time is not None:
            frame["time"], keys["time"] = time, "time"
        found = outlier_core.detect(frame, detectors=[{"method": method, **settings}], **keys)
        findings = found.findings.sort_values("row", kind="stable")
        findings.attrs = {"untested": found.untested, "notes": " ".join(found.notes)}
        return findings

    return run


@pytest.fixture
def flagged(judge):
    def rows(*args, **keys):
        findings = judge(*args, **keys)
        return findings.row[findings.grade != "event"].unique().tolist()

    return rows
