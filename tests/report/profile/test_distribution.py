import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from outlier_core.report.profile.distribution import Distribution
from outlier_core.report.profile.normality import lilliefors

SHARES = [0, 0.001, 0.1, 0.25, 0.5, 0.75, 0.99, 1]
numbers = st.lists(
    st.floats(-1e9, 1e9, width=32) | st.sampled_from([0.0, 1.0, np.nan]), max_size=50
)


def normality(values):
    return lilliefors(Distribution.of(values), np.sort(values))


@given(st.lists(numbers, min_size=1, max_size=4))
def test_small_parts_merge_exactly(parts):
    values = np.concatenate(parts)
    values = np.sort(values[~np.isnan(values)])
    merged = Distribution.merge([Distribution.of(np.array(part, float)) for part in parts])
    assert merged.values.tolist() == values.tolist()
    if len(values) > 1:
        assert merged.mean == pytest.approx(values.mean(), abs=1e-4)
        assert merged.deviation == pytest.approx(values.std(ddof=1), rel=1e-6, abs=1e-4)
        assert list(map(merged.quantile, SHARES)) == pytest.approx(np.quantile(values, SHARES))


def test_a_large_column_keeps_exact_tails_and_quartiles_in_little_room():
    values = np.random.default_rng(0).lognormal(size=1_000_003)
    summary, ordered = Distribution.of(values), np.sort(values)
    assert summary.count == len(values)
    assert summary.values[-100:].tolist() == ordered[-100:].tolist()
    for share in (0, 0.25, 0.5, 0.75, 1):
        assert summary.quantile(share) == pytest.approx(np.quantile(values, share), rel=1e-12)
    assert len(pickle.dumps(summary)) < 60_000


def test_large_unlike_parts_merge_closely():
    rng = np.random.default_rng(1)
    parts = [rng.normal(at, 1 + at, 20_000) for at in range(12)]
    ordered = np.sort(np.concatenate(parts))
    merged = Distribution.merge([Distribution.of(part) for part in parts])
    found = np.searchsorted(ordered, list(map(merged.quantile, SHARES))) / len(ordered)
    assert found == pytest.approx(SHARES, abs=5e-4)
    assert merged.values[:50].tolist() == ordered[:50].tolist()


@pytest.mark.parametrize("pieces", [1, 3])
def test_no_values_are_invented_inside_a_gap(pieces):
    values = np.random.default_rng(2).normal(size=300_000)
    values[:3001] += 80
    parts = [Distribution.of(values[at::pieces]) for at in range(pieces)]
    assert Distribution.merge(parts).count_up_to([10, 70]).tolist() == [296_999] * 2


def test_nothing_has_no_quantiles():
    summary = Distribution.of(np.array([np.nan]))
    assert summary.count == 0
    assert np.isnan(summary.quantile(0.5))


def test_the_bulk_leaves_out_only_what_would_flatten_it():
    assert Distribution.of(np.array([1, 2, 3, 4, 5, 1e13])).bulk() == (1, 5)
    assert Distribution.of(np.array([1.0, 2, 3, 4, 5, 9])).bulk() == (1, 9)


def test_lilliefors_on_the_daily_taxi_means(real_data):
    rides = pd.read_csv(real_data / "nyc_taxi.csv", index_col=0, parse_dates=True)
    test = normality(rides["value"].resample("D").mean().to_numpy())
    assert test.statistic == pytest.approx(0.08703, abs=5e-6)
    assert test.p_value <= 0.001


@pytest.mark.parametrize("count", [8, 60, 3000])
def test_lilliefors_rejects_one_normal_sample_in_twenty(count):
    samples = np.random.default_rng(count).normal(size=(1200, count))
    assert np.mean([normality(sample).rejected for sample in samples]) == pytest.approx(
        0.05, abs=0.02
    )


@pytest.mark.parametrize("values", [[1, 2, 3], [7] * 9, [0.1] * 30, [-1e308, 1e308, 0, 1, 2]])
def test_lilliefors_declines_what_it_cannot_test(values):
    assert normality(np.array(values, float)) is None
