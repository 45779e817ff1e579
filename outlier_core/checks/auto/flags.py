"""What each test hands on. Scores are multiples of a limit, so 1 is the normal cutoff."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from ...model.arrays import Floats, Ints, Mask, Texts
from ...stats import grouped
from ...stats.readings import Band
from ..base import Explanation

CUTOFFS: dict[float | str, float] = {"low": 1.5, "normal": 1.0, "high": 0.75}
LOWEST_CUTOFF = min(CUTOFFS.values())
CERTAIN = 10.0
"""The score of a fault that is plain at any sensitivity, but has no size."""
JUMP = 5
"""A step is a jump at so many times the size that one step in ten exceeds."""
LONGEST_BURST = 5
"""Up to so many readings in a row are spikes, and more are a stretch."""
HABIT = 5
"""So many stretches in one series could be a second state, such as a pump that runs."""


@dataclass(frozen=True)
class Flags:
    """The rows that some sensitivity would flag, rising."""

    rows: Ints
    score: Floats
    expected: Floats
    limit: Floats
    """How far from `expected` a value may lie at normal sensitivity. NaN if that did not decide."""
    cause: Texts
    grade: Texts
    reason: Texts

    @classmethod
    def of(cls, rows: Ints | None = None, **given: Any) -> Self:
        """Each field is one value for all, or one a row."""
        rows, arrays = np.empty(0, np.int64) if rows is None else rows, {}
        for field in fields(cls)[1:]:
            is_text = field.type is Texts
            arrays[field.name] = np.empty(len(rows), object if is_text else float)
            arrays[field.name][:] = given.get(field.name, "fault" if is_text else np.nan)
        return cls(rows, **arrays)

    @classmethod
    def of_stretches(cls, starts: Ints, sizes: Ints, **given: Any) -> Self:
        """Each field is one value for all, or one a stretch."""
        each = {
            name: it
            if np.isscalar(it)
            else np.repeat(np.array(it, object if isinstance(it, list) else None), sizes)
            for name, it in given.items()
        }
        return cls.of(grouped.ranges(starts, sizes), **each)

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        """A row keeps its first flag that passes the normal cutoff, or else its highest."""
        parts = [cls.of(), *parts]
        both = cls(*(np.concatenate([getattr(it, f.name) for it in parts]) for f in fields(cls)))
        order = np.lexsort((-np.minimum(np.abs(both.score), np.nextafter(1, 2)), both.rows))
        return both[order[np.diff(both.rows[order], prepend=-1) > 0]]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: Mask | Ints) -> Self:
        return type(self)(*(getattr(self, field.name)[which] for field in fields(self)))

    @property
    def passes(self) -> Mask:
        """Past the normal cutoff. Later tests leave these rows out, whatever the sensitivity."""
        return np.abs(self.score) > 1

    def band(self, rows: Ints, cutoff: float) -> Band:
        """NaN for a row that has no flag."""
        at = np.where(np.isin(rows, self.rows), np.searchsorted(self.rows, rows), -1)
        expected, reach = (
            np.append(self.expected, np.nan)[at],
            cutoff * np.append(self.limit, np.nan)[at],
        )
        return Band(expected, expected - reach, expected + reach)

    def explanation(self, rows: Ints) -> Explanation:
        own = self[np.searchsorted(self.rows, rows)]
        return Explanation(own.cause.tolist(), own.reason.tolist(), own.grade.tolist())

    def changed(self, which: Mask | Ints | slice, **given: Any) -> Self:
        arrays = {name: getattr(self, name).copy() for name in given}
        for name, values in given.items():
            arrays[name][which] = values
        return replace(self, **arrays)

    def regraded(self, which: Ints, grade: str, why: Any) -> Self:
        """`why` is a sentence, or one for each of those flags."""
        return self.changed(
            which, grade=grade, reason=self.reason[which] + " " + np.array(why, object)
        )


def runs_of(rows: Ints, offsets: Ints) -> Ints:
    """Where the runs of consecutive rows of one group start and end among these rows."""
    group = np.searchsorted(offsets, rows, "right")
    return np.append(np.flatnonzero(np.diff(rows + group, prepend=-2) > 1), len(rows))
