"""Measures what splitting a table into groups does to its times, its tracks and its values."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from ..io.groups import group_cells, number_rows
from ..model.arrays import Floats, Ints

Labels = NDArray[np.int32]
"""A number from 0 for each row's group."""

FEWEST_ROWS = 8
"""Smaller groups could not be judged, so only repeated times make them."""
RANDOM_STEP = 1 / 3
"""The mean difference of two ranks that have nothing to do with each other."""


def combined(*labels: Labels) -> Labels:
    return number_rows(list(map(pa.array, labels)))[0]


def labels_of(cells: pa.ChunkedArray) -> Labels:
    """As a run groups them: padding makes no other group."""
    spellings, firsts = number_rows([cells])
    return number_rows(group_cells(pa.table({"": cells.take(firsts)})).columns)[0][spellings]


def count(labels: Labels) -> int:
    return int(labels.max(initial=-1)) + 1


def ranks(values: Floats) -> Floats:
    """From 0 to 1, so that neither a column's scale nor its outliers count."""
    return np.asarray(pd.Series(values).rank(pct=True))


@dataclass(frozen=True)
class Split:
    """Groups of rows. The rows come in the order of their times, and otherwise shuffled."""

    labels: Labels

    @cached_property
    def order(self) -> Ints:
        return np.argsort(self.labels, kind="stable")

    def is_regular(self, times: Ints) -> bool:
        """Whether most steps of time within a group are as long as the step before."""
        labels, steps = self.labels[self.order], np.diff(times[self.order])
        is_even = (steps[1:] > 0) & (np.abs(np.diff(steps)) <= 0.12 * steps[1:])
        inside = labels[2:] == labels[:-2]
        return bool(is_even[inside].sum() > 0.6 * max(inside.sum(), 3))

    def neighbours(self, column: Floats) -> tuple[Ints, Ints]:
        """Each row that has a value, and the next such row in its group."""
        rows = self.order[~np.isnan(column[self.order])]
        inside = self.labels[rows[1:]] == self.labels[rows[:-1]]
        return rows[:-1][inside], rows[1:][inside]

    def step(self, column: Floats) -> float:
        """The mean difference between neighbours. NaN if there are none."""
        return _mean_step(column, *self.neighbours(column))

    def is_continuous(self, column: Floats) -> bool:
        """Whether neighbours are far more alike than any two rows of a group."""
        shuffled = np.random.default_rng(0).permutation(len(column))
        return self.step(column) < 0.6 * Split(self.labels[shuffled]).step(column[shuffled])

    def is_cut_from(self, values: Floats) -> bool:
        """Whether the groups are classes of these values: they neither overlap nor leave gaps."""
        spans = pd.Series(values).groupby(self.labels).agg(["min", "max"]).dropna()
        low, high = spans.sort_values("min").to_numpy().T
        gaps = low[1:] - high[:-1]
        return bool(len(gaps) and gaps.min() >= 0 and np.median(gaps) < np.median(high - low) / 5)

    def contrast(self, finer: "Split", column: Floats) -> float:
        """How many times as far apart neighbours are that the finer split parts, as those in it."""
        before, after = self.neighbours(column)
        parted = finer.labels[before] != finer.labels[after]
        across, within = _mean_step(column, before[parted], after[parted]), finer.step(column)
        # A few steps may be large by chance.
        return across / within / (1 + 2 / max(parted.sum(), 1))


def _mean_step(column: Floats, before: Ints, after: Ints) -> float:
    return float(np.abs(column[after] - column[before]).mean()) if len(before) else np.nan
