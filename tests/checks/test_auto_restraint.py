"""Where `auto` holds back, each beside the case in which it does not."""

import numpy as np
import pandas as pd
import pytest

import outlier_core


def grades(found):
    return set(found.grade)


@pytest.mark.parametrize(("size", "grade"), [(25, "suspect"), (60, "fault")])
def test_a_few_values_cannot_prove_one_wrong(judge, rng, size, grade):
    assert grades(judge(np.append(rng.normal(20, 1, size), 71_234))) == {grade}


@pytest.mark.parametrize(("size", "grade"), [(300, "suspect"), (2000, "fault")])
def test_a_light_tail_needs_many_values_to_condemn_a_moderate_extreme(judge, rng, size, grade):
    assert grades(judge(np.append(rng.normal(20, 1, size), 41))) == {grade}


def test_a_long_tail_does_not_condemn_one(judge, rng):
    values = rng.standard_t(1.5, 2000)
    assert grades(judge(np.append(values, 5.5 * np.abs(values).max()))[-1:]) == {"suspect"}


@pytest.mark.parametrize(("size", "causes"), [(300, set()), (2000, {"offset"})])
def test_a_short_series_has_not_shown_how_low_it_goes(judge, rng, size, causes):
    dip = np.exp(-(((np.arange(size) - 150) / 12) ** 2))
    assert set(judge(100 - 85 * dip + rng.normal(0, 1, size), every="h").cause) == causes


@pytest.mark.parametrize(("rise", "causes"), [(1, {"noise"}), (500, set())])
def test_noise_that_builds_up_must_grow_larger(judge, rng, rise, causes):
    level = np.interp(np.arange(8000), [3000 - rise, 3000, 3400, 3400 + rise], [1, 9, 9, 1])
    found = judge(1000 + level * rng.normal(size=8000), "noise", every="h")
    assert set(found.cause) == causes


@pytest.mark.parametrize(("count", "flags"), [(10, 10), (120, 0)])
def test_many_rows_that_break_a_relation_are_another_kind_of_row(rng, count, flags):
    net = rng.uniform(10, 100, 2000)
    gross = 1.2 * net + 25 * (np.arange(2000) < count)
    found = outlier_core.detect(pd.DataFrame({"net": net, "gross": gross}))
    assert found.is_outlier.sum() == flags


@pytest.mark.parametrize("count", [40, 160, 280, 400, 800])
def test_spikes_are_found_however_many_and_hide_no_smaller_one(flagged, rng, count):
    values = 50 + 5 * np.sin(np.arange(4000) / 40) + rng.normal(0, 0.3, 4000)
    rows = rng.choice(np.r_[10:1990, 2010:3990], count, replace=False)
    values[rows] += rng.uniform(50, 500, count)
    values[2000] += 4
    found = set(flagged(values, every="h"))
    assert {*rows, 2000} <= found
    assert len(found) < 1.5 * count


def test_a_job_that_runs_every_seventh_reading_is_no_crowd(flagged, rng):
    values = 50 + 5 * np.sin(np.arange(4000) / 40) + rng.normal(0, 0.3, 4000)
    values[::7] += 80
    assert flagged(values, every="h") == []
