"""The values that a check judges, and the range that it expects of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..model.arrays import Floats, Ints, Mask, mask_of
from . import grouped


@dataclass(frozen=True)
class Readings:
    """All groups at once, sorted by group and then time. Every value is finite.

    The arrays may be views of the table: never write to them.
    """

    values: Floats
    """One number a row, or a column each for points (longitude, latitude) and joint detectors."""
    offsets: Ints
    """Group g is rows offsets[g] up to offsets[g + 1]. A group may be empty."""
    learn: Mask | None = None
    """Where a reference's rows are mixed in: the rows to learn from. None: all."""
    time: Ints | None = None
    """Microseconds since 1970, never missing. None unless the check `uses_time`."""
    local_time: Ints | None = None
    """The same moments on the wall clock, for daily and weekly phase."""
    period: float | None = None
    """The full turn of a circular column."""
    names: tuple[str, ...] = ()
    """The columns' names, for reasons."""
    is_reference: Mask | None = None
    """In readings to learn from: the groups whose rows are a reference's, not the judged ones."""
    consulted: Sequence["Consulted"] = ()
    """The other columns that the check asked for."""
    peers: "Peers | None" = None
    """For a check that reaches across groups."""
    labels: Sequence[str] = ()
    """Each group's name, for a check that asks for them."""

    def __len__(self) -> int:
        return len(self.values)

    def group_of(self, rows: Ints) -> Ints:
        return np.searchsorted(self.offsets, rows, side="right") - 1

    def learnt_sizes(self) -> Ints:
        """How many rows each group has to learn from."""
        if self.learn is None:
            return np.diff(self.offsets)
        return grouped.counts(self.learn, self.offsets)

    @property
    def moments(self) -> Ints:
        """The time, or for want of one each row's place in its group."""
        return grouped.places(self.offsets) if self.time is None else self.time

    @property
    def clock(self) -> Ints:
        """The moments by which cycles go."""
        return self.moments if self.local_time is None else self.local_time

    def without(self, gone: Ints) -> tuple["Readings", Ints]:
        """The other readings, and their rows among these."""
        rows, offsets = grouped.select(
            np.arange(len(self)), self.offsets, ~mask_of(gone, len(self))
        )
        return self.take(rows, offsets), rows

    def take(self, rows: Ints, offsets: Ints) -> "Readings":
        """Those rows, in groups of their own."""
        return replace(
            self,
            values=self.values[rows],
            offsets=offsets,
            learn=None if self.learn is None else self.learn[rows],
            time=None if self.time is None else self.time[rows],
            local_time=None if self.local_time is None else self.local_time[rows],
            consulted=[
                replace(it, rows=rows if it.rows is None else it.rows[rows])
                for it in self.consulted
            ],
        )

    def among(self, learnt: "Readings") -> tuple["Readings", Ints]:
        """These readings mixed in time with a reference's, and where these then are."""
        assert learnt.is_reference is not None
        kept = grouped.each(learnt.is_reference, learnt.offsets)
        own = grouped.numbers(self.offsets)
        groups = np.concatenate([grouped.numbers(learnt.offsets)[kept], own])
        # A group that the reference lacks can only learn from itself.
        learn = np.concatenate([kept[kept], ~learnt.is_reference[own]])
        names = ["values"] + (["time", "local_time"] if learnt.time is not None else [])
        both: dict[str, Any] = {
            n: np.concatenate([getattr(learnt, n)[kept], getattr(self, n)]) for n in names
        }
        order = np.lexsort((both.get("time", np.zeros(len(groups))), groups))
        both = {name: values[order] for name, values in both.items()}
        mixed = Readings(
            offsets=np.searchsorted(groups[order], np.arange(len(self.offsets))),
            learn=learn[order],
            period=self.period,
            names=self.names,
            peers=self.peers,
            consulted=[
                replace(it, column=np.append(np.full(kept.sum(), np.nan), it.at()), rows=order)
                for it in self.consulted
            ],
            **both,
        )
        return mixed, np.flatnonzero(order >= kept.sum())


@dataclass(frozen=True)
class Consulted:
    """Another column of the same table."""

    name: str
    correlation: float
    """Of its ranks with the judged column's, within groups."""
    column: Floats
    rows: Ints | None
    """Where the readings are in it. None if they are the same."""

    def at(self, rows: Ints | slice = slice(None)) -> Floats:
        """Its values beside these readings, NaN where it has none."""
        return self.column[rows if self.rows is None else self.rows[rows]]


@dataclass(frozen=True)
class Peers:
    """The same column in a fixed sample of all groups, whichever of them are being judged."""

    readings: Readings
    places: Ints
    """Each judged group's number in the sample, or -1."""


class Band(NamedTuple):
    """What some rows should have held, each shaped like `values[rows]`. NaN where unknown."""

    expected: Floats
    lower: Floats
    upper: Floats
