import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from outlier_core.model.arrays import DAY, NO_TIME, SECOND
from outlier_core.model.table import Table, Times
from outlier_core.report.profile.cloud import Cloud
from outlier_core.report.profile.points import unwrapped
from outlier_core.report.profile.trace import KEPT_WHOLE, Trace


def trace(time, values):
    return Trace.of(Table(len(time), {}, Times(time)), None, values)


@given(st.integers(0, 99), st.sampled_from([1, 40, 1501, 40_000, 300_000]), st.booleans())
def test_a_trace_keeps_each_extreme_where_it_was(seed, size, shuffled):
    rng = np.random.default_rng(seed)
    time = (rng.permutation(size) if shuffled else np.arange(size)) * SECOND
    values = rng.standard_cauchy(size)
    found = trace(time, values)
    assert len(found.x) <= KEPT_WHOLE
    assert (np.diff(found.x) >= 0).all()
    assert (found.low.min(), found.high.max()) == (values.min(), values.max())
    assert abs(found.x[found.high.argmax()] - time[values.argmax()]) <= size * SECOND / 300


def test_a_trace_leaves_out_rows_without_a_time_or_a_value():
    found = trace(np.array([NO_TIME, 1, 2, 3]), np.array([9, 1, np.nan, 3]))
    assert found.x.tolist() == [1, 3]


def test_a_stray_time_costs_a_trace_no_detail():
    time = 20_000 * DAY + np.arange(50_000) * SECOND
    time[77] = 0
    found = trace(time, np.arange(50_000.0))
    assert (found.x[0], found.high[0]) == (0, 77)
    assert len(found.x) > 800


@pytest.mark.parametrize("pieces", [1, 5])
def test_a_cloud_counts_every_point_and_keeps_the_strays(pieces):
    x, y = np.random.default_rng(0).normal(size=(2, 200_000))
    x[:2], y[2] = [1e6, -3e5], np.nan
    cloud = Cloud.merge([Cloud.of(x[at::pieces], y[at::pieces]) for at in range(pieces)])
    assert cloud.counts.sum() == 199_999
    assert 3000 < len(cloud.x) < 20_000
    assert {1e6, -3e5} <= set(cloud.x)
    assert cloud.bulk()[0] == pytest.approx((-4.6, 4.6), abs=0.8)


def test_longitudes_stay_together_across_either_meridian():
    assert unwrapped(np.array([179.0, -179.0])).tolist() == [179, 181]
    assert unwrapped(np.array([359.0, 1.0])).tolist() == [-1, 1]
