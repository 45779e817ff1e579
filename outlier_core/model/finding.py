"""A finding: one value that one check has something to say about."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from datetime import tzinfo
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .arrays import NO_TIME, Floats, Ints, Mask, Texts
from .table import Times
from .terms import ACCEPTED, CORRECTED, KEEPS_VALUE, NO_READING

NO_ROW = -1
"""The row of a raw value that resampling kept out of the checked table."""

FINDING_COLUMNS = (
    *("row", "key", "time", "group", "column", "value", "detector", "score"),
    *("expected", "lower", "upper", "cause", "reason", "action", "new_value"),
    *("grade", "id", "episode"),
)
"""The columns of findings.csv."""

Ids = NDArray[np.uint64]
_DEFAULTS: dict[object, tuple[Any, type]] = {
    Ints: (0, np.int64),
    Ids: (0, np.uint64),
    Floats: (np.nan, np.float64),
    Mask: (False, np.bool_),
    Texts: ("", object),
}


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """Any number of findings, stored by field. A point has one for each coordinate."""

    # Which value
    row: Ints
    """In the checked table, or NO_ROW."""
    column: Texts
    """Empty if the finding is about the whole row."""
    subject: Texts
    """What was judged: the column, or all columns of a point or of a joint check."""
    value: Floats
    text: Texts
    """The cell as written, where it is no number."""
    key: Texts
    time: Ints
    group: Texts
    id: Ids
    """Follows from the key and the column, so that it is the same in later runs."""

    # What is wrong, and the evidence
    detector: Texts
    cause: Texts
    grade: Texts
    reason: Texts
    score: Floats
    severity: Floats
    """How many times its cutoff the score is. Infinite where a rule decided."""
    expected: Floats
    expected_text: Texts
    lower: Floats
    upper: Floats

    # What it belongs to
    first: Ints
    last: Ints
    """The ends of its run of flags, as places in the table's order by group and time."""
    episode: Ids

    # What came of it
    review: Texts
    """A person's verdict, if any."""
    action: Texts
    new_value: Floats
    is_new: Mask
    """Whether no earlier run had it."""

    zone: tzinfo | None = None

    @classmethod
    def of(cls, rows: Ints | None = None, **given: Any) -> Self:
        """A finding for each row. Each field is one value for all, or one a row."""
        rows = np.empty(0, np.int64) if rows is None else rows
        given = {"time": NO_TIME, "grade": "fault", "action": "flag", "severity": np.inf} | given
        given = {"subject": given.get("column", "")} | given | {"row": rows}
        arrays: dict[str, Any] = {}
        for field in fields(cls)[:-1]:
            default, dtype = _DEFAULTS[field.type]
            arrays[field.name] = np.empty(len(rows), dtype)
            arrays[field.name][:] = given.pop(field.name, default)
        assert not given, given
        return cls(**arrays)

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        parts = list(parts) or [cls.of()]
        if len(filled := [part for part in parts if len(part)] or parts[-1:]) == 1:
            return filled[0]
        arrays = {n: np.concatenate([getattr(part, n) for part in filled]) for n in _ARRAYS}
        return cls(**arrays, zone=next((part.zone for part in parts if part.zone), None))

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, which: Mask | Ints | slice) -> Self:
        at = (
            np.flatnonzero(which)
            if isinstance(which, np.ndarray) and which.dtype == bool
            else which
        )
        if isinstance(at, np.ndarray) and len(at) == len(self) and (at == np.arange(len(at))).all():
            return self
        return replace(self, **{name: getattr(self, name)[at] for name in _ARRAYS})

    def changed(self, which: Mask | Ints, **given: Any) -> Self:
        """A copy in which some findings have other values."""
        arrays = {name: getattr(self, name).copy() for name in given}
        for name, values in given.items():
            arrays[name][which] = values
        return replace(self, **arrays)

    def by_row(self) -> Self:
        """Those with no row come last."""
        rows = self.row.view(np.uint64)
        return self if (rows[1:] >= rows[:-1]).all() else self[np.argsort(rows, kind="stable")]

    def worst_first(self) -> Self:
        return self[np.lexsort((-self.severity, self.grade != "fault", ~self.is_outlier))]

    @property
    def is_outlier(self) -> Mask:
        return np.asarray(self.grade != "event")

    @property
    def in_table(self) -> Mask:
        return np.not_equal(self.row, NO_ROW)

    @property
    def is_changed(self) -> Mask:
        """Whether the value is replaced, blanked or dropped with its row."""
        return ~among(self.action, KEEPS_VALUE)

    @property
    def is_reading(self) -> Mask:
        return ~among(self.cause, NO_READING)

    @property
    def can_be_accepted(self) -> Mask:
        """A person may call any outlier real, but for a cell with no reading or a broken rule."""
        return ~among(self.cause, [*NO_READING, "rule"]) & ~among(
            self.action, [ACCEPTED, CORRECTED]
        )

    @property
    def stamps(self) -> pd.DatetimeIndex:
        return Times(self.time, self.zone).stamps(self.time)

    def to_frame(self) -> pd.DataFrame:
        """As in findings.csv. `value` and `expected` hold text where a check judged text."""
        columns: dict[str, Any] = {name: getattr(self, name) for name in FINDING_COLUMNS}
        if not self.in_table.all():
            columns["row"] = pd.arrays.IntegerArray(self.row, ~self.in_table)
        of_text = (self.text != "") & (self.cause != "invalid") & np.isnan(self.value)
        if of_text.any():
            columns["value"] = np.where(of_text, self.text, self.value)
            columns["expected"] = np.where(
                self.expected_text != "", self.expected_text, self.expected
            )
        texts = {
            name: pd.array(columns[name], "str")
            for name in _ARRAYS & columns.keys()
            if _is_text(name)
        }
        ids = {"id": spell_ids(self.id, "v"), "episode": spell_ids(self.episode, "e")}
        return pd.DataFrame(columns | texts | ids | {"time": self.stamps})


_ARRAYS = {field.name for field in fields(Findings)[:-1]}


def _is_text(name: str) -> bool:
    return Findings.__annotations__[name] is Texts


def among(texts: Texts, wanted: Iterable[str]) -> Mask:
    return np.asarray(pd.Index(texts, object, copy=False).isin(list(wanted)))


def codes_of(*columns: NDArray[Any]) -> Ints:
    """A number for each distinct row of these columns, counting from the first to appear."""
    codes = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        own, values = pd.factorize(column, use_na_sentinel=False)
        codes = pd.factorize(codes * len(values) + own)[0]
    return codes


def firsts(*columns: NDArray[Any]) -> Ints:
    """Where each distinct row of these columns first appears."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes_of(*columns)), prepend=-1))


def turns(*columns: NDArray[Any]) -> Ints:
    """How many earlier rows of these columns equal each row."""
    return np.asarray(pd.Series(codes := codes_of(*columns)).groupby(codes).cumcount())


def indices(texts: Texts) -> dict[str, Ints]:
    """The places of each distinct text, in the order of their first appearance."""
    codes, values = pd.factorize(texts)
    parts = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
    return dict(zip(values.tolist(), parts, strict=False))


def value_ids(keys: Texts, columns: Texts) -> Ids:
    hashes = pd.util.hash_array(keys, categorize=False), pd.util.hash_array(columns)
    return np.asarray(hashes[0] * np.uint64(0x9E3779B97F4A7C15) + hashes[1])


def spell_ids(ids: Ids, prefix: Literal["v", "e", "#"]) -> Texts:
    """The prefix stops a spreadsheet from reading the digits as a number."""
    digits = ids.astype(">u8").tobytes().hex(" ", 8).replace(" ", f" {prefix}")
    return np.array(f"{prefix}{digits}".split()[: len(ids)], object)
