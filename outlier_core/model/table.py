"""The columns in use, parsed. Everything else stays in the snapshot."""

from copy import copy
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from functools import cached_property
from itertools import compress, islice
from typing import Any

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

    @cached_property
    def is_known(self) -> Mask:
        return np.not_equal(self.utc, NO_TIME)

    def stamps(self, utc: Ints) -> pd.DatetimeIndex:
        """Any moments as pandas times in this zone."""
        stamps = pd.DatetimeIndex(utc.view("datetime64[us]"))
        return stamps.tz_localize("UTC").tz_convert(self.zone) if self.zone else stamps

    def from_local(self, local: Ints, *, earliest: bool = True) -> Ints:
        """Wall-clock times as moments. One that daylight saving skips moves to the next."""
        if self.zone is None:
            return local
        stamps = pd.DatetimeIndex(local.view("datetime64[us]"))
        summer = np.full(len(local), earliest)
        return np.asarray(stamps.tz_localize(self.zone, summer, "shift_forward").asi8)

    def moment(self, written: datetime, *, earliest: bool = True) -> int:
        """A time from a config, in this zone unless it names its own."""
        clock = written.replace(tzinfo=None)
        if self.zone and (offset := written.utcoffset()) is not None:
            return int(np.datetime64(clock - offset, "us").astype(int))
        local = np.array([clock], "datetime64[us]").view(np.int64)
        return int(self.from_local(local, earliest=earliest)[0])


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

    def only(self, kept: Mask) -> "Unreadable":
        return replace(self, rows=self.rows[kept], texts=list(compress(self.texts, kept)))


CODE_RULES = {
    "no reading": "read as missing",
    "trace": "read as 0, but not judged",
    "below": "read as half their limit, but not judged",
    "above": "read as their limit",
    "footnote": "read as their number",
}
"""How each kind of code is read, in every statistic and aggregate."""


@dataclass(frozen=True)
class Codes:
    """Cells of one column that hold one kind of mark or word. They are never changed."""

    column: str
    rule: str
    """A key of `CODE_RULES`."""
    rows: Ints
    read_as: dict[str, float]
    """Each spelling, and the number that the column holds for it."""
    is_most: bool = False
    """Whether they stand for no reading, and outnumber the readings."""

    @property
    def are_judged(self) -> bool:
        """Equal stand-ins for small values would pass for a stuck sensor."""
        return self.rule not in ("trace", "below")

    @property
    def subject(self) -> str:
        examples = " and ".join(f"'{text.strip()}'" for text in islice(self.read_as, 2))
        return f"Codes in '{self.column}' such as {examples}, kept and {CODE_RULES[self.rule]}"

    @property
    def warning(self) -> str | None:
        word = next(iter(self.read_as)).strip()
        text = f"'{self.column}' holds more words for no reading, such as '{word}', than numbers."
        return text if self.is_most else None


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
    codes: list[Codes] = field(default_factory=list)

    def numbered(self, rows: Ints) -> Ints:
        """The source's numbers for rows of this table."""
        return rows if self.source_rows is None else self.source_rows[rows]

    def with_values(self, values: dict[str, Floats]) -> "Table":
        """The table with other values in some columns. It need not be sorted again."""
        columns = {name: replace(self.columns[name], values=new) for name, new in values.items()}
        table = copy(self)
        object.__setattr__(table, "columns", self.columns | columns)
        return table

    def take(self, rows: Ints) -> "Table":
        """The parsed values of some rows, which rise. The groups keep their numbers."""
        columns = {
            name: replace(
                it, values=it.values[rows], filled=None if it.filled is None else it.filled[rows]
            )
            for name, it in self.columns.items()
        }
        time = self.time and Times(self.time.utc[rows], self.time.zone)
        groups = self.groups and Groups(self.groups.codes[rows], self.groups.keys)
        codes = [replace(it, rows=np.flatnonzero(np.isin(rows, it.rows))) for it in self.codes]
        return Table(len(rows), columns, time, groups, source_rows=self.numbered(rows), codes=codes)

    def in_order(self, wanted: Mask) -> tuple[Ints | None, Ints]:
        """The wanted rows by group and time (None: all, as they stand), and the groups' offsets."""
        if wanted.all():
            return self.order, self.offsets
        places = np.flatnonzero(wanted if self.order is None else wanted[self.order])
        rows = places if self.order is None else self.order[places]
        return rows, np.searchsorted(places, self.offsets)

    def group_of(self, rows: Ints) -> Ints:
        return self.groups.codes[rows].astype(int) if self.groups else np.zeros(len(rows), int)

    @cached_property
    def _ranks(self) -> Ints | None:
        if self.order is None:
            return None
        ranks = np.empty_like(self.order)
        ranks[self.order] = np.arange(self.size)
        return ranks

    def rank_of(self, rows: Ints) -> Ints:
        """Each row's place in `order`."""
        return rows if self._ranks is None else self._ranks[rows]

    @property
    def group_count(self) -> int:
        return len(self.groups.keys) if self.groups else 1

    @cached_property
    def offsets(self) -> Ints:
        """Where each group starts and ends in `order`."""
        if self.groups is None:
            return np.array([0, self.size])
        sizes = np.bincount(self.groups.codes, minlength=self.group_count)
        return np.append(0, sizes.cumsum())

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
        return np.zeros(self.size, bool) if self.time is None else self.time.is_known.copy()


def _stable_order(codes: NDArray[np.int32], count: int) -> Ints | None:
    if (codes[1:] >= codes[:-1]).all():
        return None
    # NumPy sorts 16-bit keys by radix, several times faster.
    return np.argsort(codes.astype(np.uint16) if count <= 2**16 else codes, kind="stable")


def pick(values: NDArray[Any], rows: Ints | None) -> NDArray[Any]:
    """`values[rows]`, where None stands for every row and costs no copy."""
    return values if rows is None else values[rows]


def join_cells(cells: pa.Table) -> pa.Array:
    """Each row's cells as one text."""
    texts = [column.cast(pa.string()).fill_null("").combine_chunks() for column in cells.columns]
    return pc.binary_join_element_wise(*texts, " / ")
