"""What checks consult beyond their own readings: related columns, and other groups.

Both are worked out on a fixed sample of the groups, so that a cluster's partitions agree.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from ..checks.base import Check
from ..config.dataset import Dataset
from ..model.arrays import Ints
from ..model.table import Table
from ..stats.readings import Consulted, Peers, Readings
from .readings import readings_of

_MOST_GROUPS, _FEWEST_GROUPS, _MOST_ROWS = 32, 3, 2_000_000
_COMPARED_ROWS, _FEWEST_COMPARED = 2000, 30
_NEIGHBOURING_COLUMNS = 50
"""In a wide table, a column is compared with so many on either side."""


def sample_groups(sizes: Ints) -> Ints:
    """Evenly spread over the sorted groups. Fewer where they are large."""
    count = np.clip(_MOST_ROWS * len(sizes) // max(sizes.sum(), 1), _FEWEST_GROUPS, _MOST_GROUPS)
    return np.unique(
        np.linspace(0, len(sizes) - 1, min(count, len(sizes))).round().astype(np.int64)
    )


def needs_context(dataset: Dataset) -> bool:
    return any(check.reach == "all" or check.consults for check in dataset.detectors)


@dataclass
class Context:
    table: Table
    dataset: Dataset
    given: Table | None = None
    """The sample, if `table` is a partition."""

    def added_to(self, readings: Readings, rows: Ints | None, check: Check) -> Readings:
        if readings.values.ndim > 1:
            return readings
        name, table = readings.names[0], self.table
        update: dict[str, Any] = {}
        if check.consults:
            update["consulted"] = [
                Consulted(other, correlation, table.columns[other].values, rows)
                for other, correlation in self._related(name)[: check.consults]
            ]
        if (
            check.reach == "all"
            and readings.time is not None
            and table.groups
            and self._sample.groups
        ):
            peers, _ = readings_of(self._sample, (name,), self.dataset, timed=True)
            filled = np.flatnonzero(np.diff(peers.offsets))
            places = pc.index_in(
                table.groups.labels, value_set=self._sample.groups.labels.take(filled)
            )
            peers = replace(peers, offsets=np.append(peers.offsets[filled], len(peers)))
            if len(filled) > 1:
                update["peers"] = Peers(peers, np.asarray(places.fill_null(-1), np.int64))
        if check.uses_labels and table.groups:
            update["labels"] = table.groups.labels.to_pylist()
        return replace(readings, **update)

    @cached_property
    def _sample(self) -> Table:
        table = self.table
        if self.given or table.groups is None:
            return self.given or table
        chosen = sample_groups(np.diff(table.offsets))
        if len(chosen) == table.group_count:
            return table
        return table.take(np.flatnonzero(np.isin(table.groups.codes, chosen)))

    @cached_property
    def _ranks(self) -> pd.DataFrame:
        """Of some rows of the sample, each within its group."""
        sample = self._sample
        rows = np.unique(
            np.linspace(0, sample.size - 1, min(sample.size, _COMPARED_ROWS)).astype(np.int64)
        )
        rows = rows if sample.order is None else sample.order[rows]
        names = [name for name in self.dataset.columns or [] if name not in self.dataset.circular]
        values = pd.DataFrame({name: sample.columns[name].values[rows] for name in names})
        return values.groupby(sample.group_of(rows)).rank(pct=True)

    def _related(self, name: str) -> list[tuple[str, float]]:
        """The other columns, the most closely related first."""
        if len(self.dataset.columns or []) < 2 or name not in self._ranks:
            return []
        at = self._ranks.columns.get_loc(name)
        near = self._ranks.iloc[
            :, max(at - _NEIGHBOURING_COLUMNS, 0) : at + _NEIGHBOURING_COLUMNS + 1
        ]
        others, own = near.to_numpy(), near[name].to_numpy()[:, None]
        both = ~np.isnan(others + own)
        count = both.sum(axis=0)
        with np.errstate(all="ignore"):
            x, y = (
                np.where(both, it - np.where(both, it, 0).sum(axis=0) / count, 0)
                for it in (others, own)
            )
            correlation = np.nan_to_num(
                (x * y).sum(axis=0) / np.sqrt((x * x).sum(axis=0) * (y * y).sum(axis=0))
            )
        correlation[count < _FEWEST_COMPARED] = 0
        order = np.argsort(-np.abs(correlation), kind="stable")
        return [
            (near.columns[it], float(correlation[it])) for it in order if near.columns[it] != name
        ]
