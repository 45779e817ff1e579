import numpy as np
import pytest

from outlier_core.checks.numbers.sentinels import find_sentinels
from outlier_core.stats.readings import Readings

RNG = np.random.default_rng(0)
WARMTH = RNG.normal(30, 2, 200).round(1)


def codes(*groups):
    values = np.concatenate(groups, dtype=float)
    verdict = find_sentinels(Readings(values, np.cumsum([0, *map(len, groups)])))
    return values[verdict.flagged].tolist()


@pytest.mark.parametrize(
    ("real", "sentinels"),
    [
        (WARMTH, [-999]),
        (WARMTH, [-9999, 9999, -999.9]),
        (WARMTH, [np.float32(-999.9)]),
        (WARMTH[:23], [-200]),
        (WARMTH, [-200] * 2000),
        (WARMTH, [-1] * 9),
        (RNG.lognormal(10, 1, 200), [-999]),
        (RNG.uniform(-7990, 7990, 200), [7999, -7999] * 50),
        ([], [7999] * 50),
        ([0] * 50, [-9999]),
    ],
)
def test_codes_are_found(real, sentinels):
    assert codes([*real, *sentinels]) == sentinels


@pytest.mark.parametrize(
    "values",
    [
        [*RNG.poisson(1000, 500), 999],
        [*RNG.lognormal(4, 1.5, 500).round(), 999],
        [19, 49, 29, 9.99, 999] * 30,
        [*np.arange(199, 7999, 100), *[7999] * 20],
        [*RNG.normal(0, 600, 300).round(), -999, -200],
        [*RNG.lognormal(3, 1, 500).round(2), -200],
        [-1, 0, 1, 2, 3] * 30,
        [-1, 1] * 30,
        [0, 255] * 30,
        [999] * 30,
        [1, 2, 3, 2, 99],
        [*WARMTH, *[0] * 50],
        [],
    ],
)
def test_real_values_stay(values):
    assert codes(values) == []


def test_each_group_has_its_own_evidence():
    assert codes([], [*WARMTH, 999], [980, 999, 1010, 1003]) == [999]
