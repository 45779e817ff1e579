"""The columns in use, parsed. Everything else stays in the snapshot."""

from dataclasses import dataclass, field
from datetime import tzinfo
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .arrays import NO_TIME, Floats, Ints, Mask


@dataclass(frozen=True)
class Column:
    values: Floats
    """NaN where a cell is missing, holds a `missing` code or is invalid."""
    whole: bool = False
    """Whether the column holds integers, so that new values must be whole too."""
    filled: Mask | None = None
    """Values that resampling filled in. They are not readings."""


@dataclass(frozen=True)
class Times:
    utc: Ints
    """Microseconds since 1970, or NO_TIME. Times that name no zone count as UTC."""
    zone: tzinfo | None = None

    @cached_property
    def local(self) -> Ints:
        """The wall clock's microseconds."""
        if self.zone is None:
            return self.utc
        return np.asarray(self.stamps(self.utc).tz_localize(None).asi8)

    def stamps(self, utc: Ints) -> pd.DatetimeIndex:
        """Any moments as pandas times in this zone."""
        stamps = pd.DatetimeIndex(utc.view("datetime64[us]"))
        return stamps.tz_localize("UTC").tz_convert(self.zone) if self.zone else stamps


@dataclass(frozen=True)
class Groups:
    codes: NDArray[np.int32]
    """Each row's line in `keys`."""
    keys: pa.Table
    """The `group_by` cells of each group, as the source has them, sorted."""

    @cached_property
    def labels(self) -> pa.Array:
        return join_cells(self.keys)


@dataclass(frozen=True)
class Unreadable:
    """Cells of one column that hold no valid value, or whole rows that are ragged."""

    column: str
    """Empty for ragged rows."""
    rows: Ints
    texts: list[str]
    problem: str
    """Completes a sentence about the text: "is not a number"."""


@dataclass(frozen=True)
class Table:
    """Arrays in the source's row order."""

    size: int
    columns: dict[str, Column]
    """The measured columns and the coordinates."""
    time: Times | None = None
    groups: Groups | None = None
    unreadable: list[Unreadable] = field(default_factory=list)
    coded_missing: dict[str, Ints] = field(default_factory=dict)
    """For any column, the rows that hold a `missing` code."""
    source_rows: Ints | None = None
    """Each row's number in the source, if the table is a partition of it."""

    def numbered(self, rows: Ints) -> Ints:
        """The source's numbers for rows of this table."""
        return rows if self.source_rows is None else self.source_rows[rows]

    @property
    def group_count(self) -> int:
        return len(self.groups.keys) if self.groups else 1

    @cached_property
    def offsets(self) -> Ints:
        """Where each group starts and ends in `order`."""
        if self.groups is None:
            return np.array([0, self.size])
        sizes = np.bincount(self.groups.codes, minlength=self.group_count)
        return np.concatenate([[0], sizes.cumsum()])

    @cached_property
    def order(self) -> Ints | None:
        """The rows by group and then time, untimed ones first. None if they already are."""
        order = None if self.groups is None else _stable_order(self.groups.codes, self.group_count)
        if self.time is None:
            return order
        time = self.time.utc if order is None else self.time.utc[order]
        if np.isin(np.flatnonzero(time[1:] < time[:-1]) + 1, self.offsets).all():
            return order
        order = np.argsort(self.time.utc, kind="stable")
        if self.groups is None:
            return order
        by_group = _stable_order(self.groups.codes[order], self.group_count)
        return order if by_group is None else order[by_group]

    def timed(self) -> Mask:
        return np.zeros(self.size, bool) if self.time is None else self.time.utc != NO_TIME


def _stable_order(codes: NDArray[np.int32], count: int) -> Ints | None:
    if (codes[1:] >= codes[:-1]).all():
        return None
    # NumPy sorts 16-bit keys by radix, several times faster.
    return np.argsort(codes.astype(np.uint16) if count <= 2**16 else codes, kind="stable")


def join_cells(cells: pa.Table) -> pa.Array:
    """Each row's cells as one text."""
    texts = [column.cast(pa.string()).fill_null("").combine_chunks() for column in cells.columns]
    return pc.binary_join_element_wise(*texts, " / ")
