"""What a dataset's times say: its span, and the gaps and repeats in its series."""

import time
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ..checks.times.bad_time import Days
from ..model.arrays import DAY, NO_TIME, SECOND
from ..model.table import Table, pick
from ..stats import grouped

_LAST = np.iinfo(np.int64).max


@dataclass(frozen=True)
class Remark:
    """Something worth knowing that is no outlier, such as gaps in a series."""

    subject: str
    """What is counted: "Repeated times"."""
    count: int
    first: pd.Timestamp | None = None
    warning: str | None = None

    def __str__(self) -> str:
        if self.first is None:
            return f"{self.subject}: {self.count:,}."
        return (
            f"{self.subject}: {self.count:,}, {'at' if self.count == 1 else 'from'} {self.first}."
        )


@dataclass(frozen=True)
class Span:
    first: int = _LAST
    last: int = NO_TIME
    last_past: int = NO_TIME
    usual: Days | None = None
    """Where the dataset has times far from the others, the days that are believable."""

    @classmethod
    def of(cls, table: Table, usual: Days | None = None) -> Self:
        if table.time is None:
            return cls()
        utc, tomorrow = table.time.utc, int(time.time() * SECOND) + DAY
        first, last = int(utc.min(initial=_LAST)), int(utc.max(initial=NO_TIME))
        if first == NO_TIME:
            first = int(utc.min(where=table.timed(), initial=_LAST))
        past = last if last < tomorrow else int(utc.max(where=utc < tomorrow, initial=NO_TIME))
        return cls(first, last, past, usual)

    def __or__(self, other: "Span") -> "Span":
        first, last = min(self.first, other.first), max(self.last, other.last)
        return Span(first, last, max(self.last_past, other.last_past), self.usual)

    @property
    def start(self) -> int:
        return 0 if self.first == _LAST else self.first

    @property
    def newest(self) -> int:
        """One row dated 2099 must not make a stale table look fresh."""
        return self.last if self.last_past == NO_TIME else self.last_past


def irregularities(table: Table) -> list[Remark]:
    """The codes among a table's numbers, and what is uneven in its times."""
    codes = [Remark(it.subject, len(it.rows), warning=it.warning) for it in table.codes]
    return codes + _uneven_times(table)


def _uneven_times(table: Table) -> list[Remark]:
    """Repeated times within a group, and gaps in the groups that keep a steady step."""
    if table.time is None:
        return []
    rows, offsets = table.in_order(table.timed())
    utc = pick(table.time.utc, rows)
    steps = np.diff(utc)
    borders = offsets[(offsets > 0) & (offsets < len(utc))] - 1
    steps[borders] = -1
    if not len(steps) or (steps[0] > 0 and (steps == steps[0]).sum() + len(borders) == len(steps)):
        return []
    forward = np.flatnonzero(steps > 0)
    edges = np.searchsorted(forward, offsets)
    groups = grouped.numbers(edges)
    lengths = steps[forward].astype(float)
    lengths /= grouped.medians(lengths, edges)[groups]
    steady = np.bincount(groups, np.abs(lengths - 1) < 0.12, len(edges) - 1) > 0.6 * np.diff(edges)
    kinds = {
        "Repeated times": np.flatnonzero(steps == 0),
        "Gaps in the series": forward[(lengths > 1.5) & steady[groups]],
    }
    return [
        Remark(subject, len(at), table.time.stamps(utc[at].min(keepdims=True))[0])
        for subject, at in kinds.items()
        if len(at)
    ]
