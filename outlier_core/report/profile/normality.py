"""Lilliefors' test: Kolmogorov–Smirnov against a normal with the sample's own mean and spread."""

import math
from dataclasses import dataclass

import numpy as np

from ...model.arrays import Floats
from ...model.wording import number
from .distribution import Distribution

_FEWEST = 5
_MOST_COMPARED = 2**17
_Z = np.linspace(-8, 8, 8001)
_NORMAL_CDF = np.array([math.erfc(-z / math.sqrt(2)) / 2 for z in _Z.tolist()])


@dataclass(frozen=True)
class Normality:
    statistic: float
    p_value: float
    """Accurate from 0.001 to 0.1, the range in which it decides anything."""

    @property
    def rejected(self) -> bool:
        return self.p_value < 0.05

    @property
    def p_text(self) -> str:
        p = self.p_value
        return "p ≤ 0.001" if p <= 0.001 else "p > 0.1" if p > 0.1 else f"p = {number(p, 2)}"


def lilliefors(summary: Distribution, ordered: Floats | None = None) -> Normality | None:
    """Tests the sorted values if they are at hand, else their summary. None if it cannot."""
    count = summary.count
    if count < _FEWEST or summary.values[0] == summary.values[-1]:
        return None
    if not 0 < summary.deviation < math.inf:
        return None
    values, ranks = summary.values, summary.ranks
    if ordered is not None:
        # Skipping ranks understates the statistic by less than 1 / _MOST_COMPARED.
        ranks = np.arange(0, count, max(1, count // _MOST_COMPARED))
        values = ordered[ranks]
    normal = np.interp((values - summary.mean) / summary.deviation, _Z, _NORMAL_CDF)
    statistic = float(max(((ranks + 1) / count - normal).max(), (normal - ranks / count).max()))
    return Normality(statistic, _p_value(statistic, count))


def _p_value(statistic: float, count: int) -> float:
    """Dallal and Wilkinson's approximation, which is fitted up to 100 values."""
    if count > 100:
        # Stephens' scaling gives the statistic that is as rare among 100 values.
        statistic, count = statistic * _stephens(count) / _stephens(100), 100
    size = count + 2.78019
    exponent = -7.01256 * statistic**2 * size + 2.99587 * statistic * math.sqrt(size)
    return min(1.0, math.exp(exponent - 0.122119 + 0.974598 / math.sqrt(count) + 1.67997 / count))


def _stephens(count: int) -> float:
    return math.sqrt(count) - 0.01 + 0.85 / math.sqrt(count)
