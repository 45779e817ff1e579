"""The textbook methods, against their definitions."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from outlier_core.checks.series.hampel import Hampel
from outlier_core.model.errors import ConfigError
from outlier_core.stats import batches, grouped
from outlier_core.stats.readings import Readings

MOSTLY_ZERO = [0, 0, 1, 0, 0, 2, 0, 0, 1, 0, 0, 90]
MASKED = [10, 10.1, 9.9, 10.2, 9.8, 10, 10.1, 9.9, 15, 15.1]


@pytest.mark.parametrize(
    ("method", "settings", "values", "rows"),
    [
        ("modified_zscore", {}, MOSTLY_ZERO, [11]),
        ("tukey", {}, [0] * 20 + [1, 90], [21]),
        ("tukey", {}, [10, 11, np.nan, 9, 10, 12, 400], [6]),
        ("tukey", {}, [0.1, 0.2, 0.2, 0.3, 0.3, 0.45], []),
        ("zscore", {"threshold": 1.5}, [0, 0, 0, 4], [3]),
        ("zscore", {}, [1e200] * 10 + [2e200] * 10 + [1e202], [20]),
        ("esd", {"max_outliers": 3}, MASKED, [8, 9]),
        ("esd", {"max_outliers": 1}, MASKED, []),
        ("esd", {}, [*MASKED[:8], 1e15], [8]),
        ("hampel", {"window": 5}, [80, 10, 11, 9, 12, 10, 11, -60], [0, 7]),
        ("range", {"min": 0, "max": 5}, [-1, 0, 5, 5.1], [0, 3]),
        ("flatline", {"length": 3}, [1, 1, 2, 2, 2, 3, 2], [2, 3, 4]),
    ],
)
def test_flags(flagged, method, settings, values, rows):
    assert flagged(values, method, **settings) == rows


def test_a_mad_of_zero_names_its_stand_in(judge):
    [found] = judge(MOSTLY_ZERO, "modified_zscore").itertuples()
    assert found.score == pytest.approx(9.2, abs=0.05)
    assert "mean absolute deviation" in found.reason


def test_six_rows_are_too_few_for_zscore(judge):
    found = judge([20, 21, 19, 20, 22, 5000], "zscore")
    assert found.empty
    assert found.attrs["untested"]["values"].tolist() == [6]


def test_tukey_gives_its_fences(judge):
    [found] = judge([10, 11, 12, 13, 14, 99], "tukey").itertuples()
    assert (found.lower, found.expected, found.upper) == (7.5, 12.5, 17.5)


def test_flatline_in_time(flagged):
    values = [1, 1, 1, 2, 2, 2, 2, 3]
    assert flagged(values, "flatline", every="h", length="3h") == [3, 4, 5, 6]


@pytest.mark.parametrize(
    ("method", "settings", "message"),
    [
        ("range", {}, "min, max or both"),
        ("range", {"min": 2, "max": 1}, "above max"),
        ("hampel", {"window": 1}, "2 or more"),
        ("hampel", {"window": "soon"}, "not a duration"),
        ("hampel", {"window": "2h"}, "needs the rows' time"),
        ("flatline", {"length": "2h"}, "needs the rows' time"),
        ("seasonal", {"periods": "1D"}, "needs the rows' time"),
    ],
)
def test_wrong_settings_are_explained(judge, method, settings, message):
    with pytest.raises(ConfigError, match=message):
        judge([1, 2, 3], method, **settings)


@given(
    rows=st.lists(st.tuples(st.integers(0, 4), st.integers(-5, 5) | st.integers()), max_size=60),
    window=st.integers(3, 12) | st.sampled_from(["4s", "9s"]),
)
def test_hampel_is_exact(rows, window):
    pauses, values = np.array(rows, float).reshape(-1, 2).T
    seconds, detector = pauses.cumsum().astype(int), Hampel(window=window, threshold=1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batches, "ROWS", 17)
        verdict = detector.verdict(
            Readings(values, np.array([0, len(values)]), time=seconds * 10**6)
        )
    for row, score in enumerate(verdict.score):
        if isinstance(window, int):
            near = values[max(row - window // 2, 0) : row + (window + 1) // 2]
        else:
            near = values[np.abs(seconds - seconds[row]) <= int(window[0]) / 2]
        away = np.abs(near - np.median(near))
        sigma = np.median(away) / 0.67448975 or away.mean() * 1.25331414
        wanted = (values[row] - np.median(near)) / sigma if sigma and len(near) > 2 else np.nan
        assert score == pytest.approx(wanted, nan_ok=True)


@given(st.lists(st.lists(st.floats(-1e9, 1e9), max_size=90), min_size=1, max_size=6))
def test_grouped_medians_are_each_group_s_own(groups):
    medians = grouped.medians(np.concatenate(groups), np.cumsum([0, *map(len, groups)]))
    np.testing.assert_allclose(
        medians, [pd.Series(group, dtype=float).median() for group in groups], atol=1e-6
    )
