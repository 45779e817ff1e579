"""The contract between a detector and the rest of the pipeline."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from ..model.arrays import Floats, Ints, Mask
from ..model.fields import Model, Names
from ..stats import grouped

Cause = Literal[
    "extreme",
    "spike",
    "invalid",
    "sentinel",
    "unit_slip",
    "stuck",
    "out_of_range",
    "zero_zero",
    "swapped",
    "sign_flip",
    "isolated",
    "too_fast",
    "out_of_bounds",
]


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
    """The rows to learn from, where a reference supplies them. None: all."""
    time: Ints | None = None
    """Microseconds since 1970, never missing. None unless the detector `uses_time`."""
    local_time: Ints | None = None
    """The same moments on the wall clock, for daily and weekly phase."""
    period: float | None = None
    """The full turn of a circular column."""
    names: tuple[str, ...] = ()
    """The columns' names, for reasons."""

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

    def take(self, rows: Ints, offsets: Ints) -> "Readings":
        """Those rows, in groups of their own."""
        return replace(
            self,
            values=self.values[rows],
            offsets=offsets,
            learn=None if self.learn is None else self.learn[rows],
            time=None if self.time is None else self.time[rows],
            local_time=None if self.local_time is None else self.local_time[rows],
        )


class Band(NamedTuple):
    """What some rows should have held, each shaped like `values[rows]`. NaN where unknown."""

    expected: Floats
    lower: Floats
    upper: Floats


class Explanation(NamedTuple):
    causes: Sequence[Cause]
    reasons: Sequence[str]
    """A sentence a row."""


@dataclass(frozen=True)
class Verdict:
    """A detector's answer. Only flagged rows need detail, so it is worked out on request."""

    score: Floats
    """Signed, one a row. NaN where the row could not be tested."""
    flagged: Mask
    band: Callable[[Ints], Band]
    """For any rows: reports draw it around a flagged value."""
    explain: Callable[[Ints], Explanation]
    """For flagged rows."""
    cutoff: float | None = None
    """The size of score past which rows are flagged, where there is just one."""
    steps: Mapping[float | str, float] = field(default_factory=dict)
    """Values worth trying for the detector's `setting`, its own too, each with its cutoff."""
    untested: Mapping[str, int] = field(default_factory=dict)
    """Why scores are NaN, and for how many rows."""
    models: Mapping[str, Ints] = field(default_factory=dict)
    """What the detector picked from the data and why, as sentences, each with its groups."""

    def take(self, rows: Ints) -> "Verdict":
        """The verdict on these rows, numbered anew from 0."""
        return replace(
            self,
            score=self.score[rows],
            flagged=self.flagged[rows],
            band=lambda at: self.band(rows[at]),
            explain=lambda at: self.explain(rows[at]),
        )


class Detector(Model):
    """One method. Its fields are its config keys, and their docstrings its documentation.

    A group's verdict must not depend on other groups: a cluster judges them apart.
    """

    judges: ClassVar[frozenset[Literal["values", "rows", "points"]]] = frozenset({"values"})
    """Each measured column, those columns jointly, or each pair of coordinates."""
    is_rule: ClassVar[bool] = False
    """A rule's flags count whatever the vote."""
    uses_time: ClassVar[bool] = False
    """If the dataset has a time, the readings carry it, and rows without one are untested."""
    needs_time: ClassVar[bool] = False
    setting: ClassVar[str | None] = None
    """The field that makes it more or less strict."""

    method: str
    columns: Names | None = None
    """The columns to judge. Default: all that are checked."""

    @abstractmethod
    def judge(self, readings: Readings) -> Verdict: ...
