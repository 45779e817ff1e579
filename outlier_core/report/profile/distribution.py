"""A column's distribution in a bounded number of order statistics."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from ...model.arrays import Floats, Ints, distinct
from ...stats.batches import slices

_EVEN_KNOTS = 1024
_EXACT_TAIL = 128


@dataclass(frozen=True)
class Distribution:
    """Every value of a small column. Of a large one, both tails and evenly spaced ranks between."""

    values: Floats
    """Rising."""
    ranks: Ints
    """Each value's place among all of them, from 0."""
    mean: float = math.nan
    sum_of_squares: float = 0.0
    """Of the deviations from the mean."""

    @classmethod
    def of(cls, values: Floats) -> "Distribution":
        return cls.of_sorted(sort_finite(values.copy()))

    @classmethod
    def of_sorted(cls, values: Floats) -> "Distribution":
        if not len(values):
            return cls(np.empty(0), np.empty(0, np.int64))
        ranks = _kept_ranks(len(values), values.take, values.searchsorted)
        with np.errstate(over="ignore", invalid="ignore"):
            mean = float(values.mean())
            away = (values[part] - mean for part in slices(len(values)))
            squares = sum(float(np.einsum("i,i", part, part)) for part in away)
        return cls(values[ranks].astype(np.float64), ranks, mean, squares)

    @classmethod
    def merge(cls, parts: Sequence["Distribution"]) -> "Distribution":
        filled = [part for part in parts if part.count]
        return reduce(_merge_pair, filled) if filled else cls.of(np.empty(0))

    @property
    def count(self) -> int:
        return int(self.ranks[-1]) + 1 if len(self.ranks) else 0

    @property
    def deviation(self) -> float:
        """The sample standard deviation."""
        return math.sqrt(self.sum_of_squares / (self.count - 1)) if self.count > 1 else math.nan

    def quantile(self, q: float) -> float:
        """Linearly interpolated, and NaN if there are no values."""
        return self.at_rank(q * (self.count - 1))

    def at_rank(self, rank: float) -> float:
        # In halves, as the distance between two finite values need not be finite.
        return 2 * float(np.interp(rank, self.ranks, self.values / 2)) if self.count else math.nan

    def count_up_to(self, limits: ArrayLike) -> Ints:
        """How many values are at most each limit."""
        return _count_up_to(np.asarray(limits), self.values, self.ranks)

    def count_below(self, limits: ArrayLike) -> Ints:
        mirrored = -self.values[::-1], self.count - 1 - self.ranks[::-1]
        return self.count - _count_up_to(-np.asarray(limits), *mirrored)

    def bulk(self) -> tuple[float, float]:
        """The range to draw: all values, but for those so far out that they would flatten it."""
        if not self.count:
            return 0.0, 1.0
        last = self.count - 1
        inner = [min(math.ceil(share * last), last // 3) for share in (0.03, 0.002, 0)]
        low, high = self.at_rank(inner[0]), self.at_rank(last - inner[0])
        for rank in inner[1:]:
            width = high - low or math.inf
            lower, higher = self.at_rank(rank), self.at_rank(last - rank)
            near = self.values[(self.values >= low - width) & (self.values <= high + width)]
            low = min(low, lower if lower >= low - 3.5 * width else float(near.min(initial=low)))
            high = max(
                high, higher if higher <= high + 3.5 * width else float(near.max(initial=high))
            )
        return low, high


def sort_finite(scratch: Floats) -> Floats:
    """Sorts the array in place, and gives a view of its finite values."""
    scratch.sort()
    infinity = scratch.dtype.type(np.inf)
    return scratch[scratch.searchsorted(-infinity, "right") : scratch.searchsorted(infinity)]


def _kept_ranks(
    count: int, value_at: Callable[[Ints], Floats], count_below: Callable[[Floats], Ints]
) -> Ints:
    if count <= 2 * _EVEN_KNOTS:
        return np.arange(count)
    # The neighbours of each quartile are kept, so that fences are exact.
    quartiles = np.array([0.25, 0.5, 0.75]) * (count - 1)
    tail = np.concatenate([np.arange(_EXACT_TAIL), np.geomspace(_EXACT_TAIL, count / 16, 128)])
    even = np.linspace(0, count - 1, _EVEN_KNOTS + 1)
    ranks = np.concatenate([tail, count - 1 - tail, even, quartiles, np.ceil(quartiles)])
    kept = distinct(ranks.astype(np.int64))
    # Both sides of each wide gap are kept too, or a histogram would show values inside it.
    for _ in range(2):
        halves = value_at(kept) / 2
        above = count_below(halves[1:] + halves[:-1]).clip(1, count - 1)
        wide = value_at(above) / 2 - value_at(above - 1) / 2 > np.diff(halves) / 3
        kept = distinct(kept, np.append(above[wide], above[wide] - 1))
    return kept


def _count_up_to(limits: Floats, values: Floats, ranks: Ints) -> Ints:
    knot = np.searchsorted(values, limits, "right")
    counts = np.concatenate([[0], ranks + 1, [ranks[-1] + 2]])
    # Between two kept values the count is estimated, but it cannot reach the next one's.
    estimate = np.nan_to_num(np.interp(limits, values, ranks + 1))
    return np.asarray(np.clip(estimate, counts[knot], counts[knot + 1] - 1), np.int64)


def _merge_pair(a: Distribution, b: Distribution) -> Distribution:
    count, shift = a.count + b.count, b.mean - a.mean
    values = distinct(a.values, b.values)
    first = a.count_below(values) + b.count_below(values)
    last = a.count_up_to(values) + b.count_up_to(values) - 1
    known = np.maximum.accumulate(np.column_stack([first, last]).ravel())

    def value_at(ranks: Ints) -> Floats:
        return np.asarray(np.interp(ranks, known, values.repeat(2)))

    ranks = _kept_ranks(count, value_at, lambda at: a.count_below(at) + b.count_below(at))
    return Distribution(
        value_at(ranks),
        ranks,
        a.mean + shift * b.count / count,
        a.sum_of_squares + b.sum_of_squares + shift * shift * a.count * b.count / count,
    )
