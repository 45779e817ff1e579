"""Applies reviews: corrections before detection, and verdicts to what is judged and found."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from ..config.dataset import Dataset
from ..inference.names import folded
from ..io.cells import value_type
from ..io.snapshot import Snapshot
from ..model import wording
from ..model.arrays import NO_TIME, Floats, Ints, Mask
from ..model.errors import ConfigError, Problem, choices
from ..model.finding import Findings, indices
from ..model.review import Review
from ..model.table import Table
from ..model.terms import CORRECTED
from .decide import accepted
from .findings import row_keys
from .plan import Plan

_CORRECTIONS = ("offset", "drift")


def with_reviews(plan: Plan, snapshot: Snapshot, reviews: Sequence[Review]) -> Plan:
    """Or a ConfigError with each line that the dataset cannot satisfy."""
    bound, problems = [], []
    for review in reviews:
        others = [] if plan.source.resample else snapshot.schema.names
        names = (
            plan.source.numbers
            if review.verdict in _CORRECTIONS
            else [*plan.checked.numbers, *others]
        )
        column = (
            review.column
            if review.column in names
            else {folded(it): it for it in names}.get(folded(review.column), "")
        )
        problem = None
        if review.column and not column:
            problem = f"'{review.column}' is no checked column. {choices(review.column, names)}"
        elif (review.start or review.to) and not plan.source.time:
            problem = "'from' and 'to' need the rows' time. Name its column under 'time'."
        elif review.group and not plan.source.group_by:
            problem = "'group' needs groups. Name their column under 'group_by'."
        if problem:
            problems.append(Problem(("reviews",), f"Line {review.line} of the reviews: {problem}"))
        bound.append(replace(review, column=column))
    if problems:
        raise ConfigError(*problems[:10])
    return replace(plan, reviews=bound)


@dataclass
class Reviewed:
    """A table under its reviews. A later line wins, but `good` leaves a correction in place."""

    table: Table
    snapshot: Snapshot
    dataset: Dataset
    reviews: Sequence[Review]

    def corrected(self) -> tuple[Table, Findings]:
        table, found = self.table, []
        for name, review, rows in self._winners(_CORRECTIONS, over=(*_CORRECTIONS, "bad")):
            column, added = table.columns[name], self._added(review, rows)
            new = column.values.copy()
            # Twelve digits leave out the noise of binary fractions.
            scale = 10.0 ** (
                11 - np.floor(np.log10(np.abs(new[rows]) + np.abs(added) + 1e-30)).clip(max=11)
            )
            is_integer = pa.types.is_integer(value_type(self.snapshot.schema.field(name).type))
            new[rows] = np.round((new[rows] + added) * (1 if is_integer else scale)) / (
                1 if is_integer else scale
            )
            reasons = wording.sentences(
                "A review adds {}{}.", wording.rounded(added, digits=6), [_note(review)] * len(rows)
            )
            found.append(
                self._findings(
                    name,
                    review,
                    rows,
                    grade="event",
                    action=CORRECTED,
                    new_value=new[rows],
                    severity=0,
                    reason=reasons,
                )
            )
            whole = column.whole and not (new[rows] % 1).any()
            table = replace(
                table, columns=table.columns | {name: replace(column, values=new, whole=whole)}
            )
        return table, Findings.joined(found)

    def without_bad(self) -> tuple[Table, Findings]:
        """No check learns from values that a person has called bad."""
        blanked: dict[str, Floats] = {}
        found = []
        for name, review, rows in self._winners(["bad"], over=(*_CORRECTIONS, "bad", "good")):
            found.append(
                self._findings(name, review, rows, reason=f"A review calls it bad{_note(review)}.")
            )
            if name in self.table.columns:
                blanked.setdefault(name, self.table.columns[name].values.copy())[rows] = np.nan
        return self.table.with_values(blanked), Findings.joined(found)

    def accept(self, findings: Findings) -> Findings:
        """Makes events of the findings that a person has called good."""
        if not any(review.verdict == "good" for review in self.reviews):
            return findings
        notes, by_column = np.full(len(findings), None, object), indices(findings.column)
        for review in self.reviews:
            is_named = (
                np.ones(len(findings), bool) if not review.column else np.zeros(len(findings), bool)
            )
            for name in self._columns(review) if review.column else ():
                is_named[by_column.get(name, [])] = True
            at = np.flatnonzero(
                is_named & self._covers(review, findings.time, findings.group, findings.key)
            )
            notes[at] = (
                review.note
                if review.verdict == "good"
                else None
                if review.verdict == "bad"
                else notes[at]
            )
        is_good = pd.notna(notes) & findings.can_be_accepted
        return accepted(findings, is_good, notes[is_good])

    def _winners(
        self, verdicts: Sequence[str], over: Sequence[str]
    ) -> Iterator[tuple[str, Review, Ints]]:
        """Each column's values whose last line among `over` has one of the `verdicts`."""
        if not any(review.verdict in verdicts for review in self.reviews):
            return
        lines: dict[str, Ints] = {}
        for at, review in enumerate(self.reviews):
            if review.verdict in over:
                rows = self._rows(review)
                for name in self._columns(review):
                    if name not in lines:
                        lines[name] = np.full(self.table.size, -1)
                    lines[name][rows] = at
        is_wanted = np.array([*(review.verdict in verdicts for review in self.reviews), False])
        for name, line in lines.items():
            column = self.table.columns.get(name)
            rows = np.flatnonzero(is_wanted[line] & (~np.isnan(column.values) if column else True))
            for codes in (it for it in self.table.codes if it.column == name):
                rows = np.setdiff1d(rows, codes.rows) if verdicts == _CORRECTIONS else rows
            for at, own in pd.Series(rows).groupby(line[rows]):
                yield name, self.reviews[at], own.to_numpy()

    def _columns(self, review: Review) -> Sequence[str]:
        if review.verdict in _CORRECTIONS:
            return [review.column] if review.column else self.dataset.columns or []
        points = [pair.columns for pair in self.dataset.geo if review.column in pair.columns]
        return points[0] if points else [review.column] if review.column else self.dataset.numbers

    def _rows(self, review: Review) -> Ints:
        table, rows = self.table, np.arange(self.table.size)
        if review.key:
            rows = np.asarray(self._keys.get_indexer_for([review.key]))
            rows = rows[rows >= 0]
        if review.start or review.to:
            assert table.time
            rows = rows[self._is_within(review, table.time.utc[rows])]
        if review.group and table.groups:
            is_named = np.asarray(table.groups.labels) == review.group
            rows = rows[is_named[table.groups.codes[rows]]]
        return rows

    def _covers(self, review: Review, time: Ints, group: np.ndarray, key: np.ndarray) -> Mask:
        covers = self._is_within(review, time)
        for wanted, cells in ((review.group, group), (review.key, key)):
            if wanted:
                covers[covers] = cells[covers] == wanted
        return covers

    def _is_within(self, review: Review, time: Ints) -> Mask:
        if not (review.start or review.to):
            return np.ones(len(time), bool)
        start, end = self._ends(review)
        return (time >= start) & (time <= end)

    def _ends(self, review: Review) -> tuple[int, int]:
        clock = self.table.time
        assert clock
        start = clock.moment(review.start) if review.start else NO_TIME + 1
        return start, clock.moment(review.to, earliest=False) if review.to else -1 - NO_TIME

    def _added(self, review: Review, rows: Ints) -> Floats:
        added = np.full(len(rows), review.value, float)
        if review.verdict == "drift" and self.table.time:
            start, end = self._ends(review)
            added *= (self.table.time.utc[rows] - start) / max(end - start, 1)
        return added

    def _findings(self, name: str, review: Review, rows: Ints, **given: object) -> Findings:
        column = self.table.columns.get(name)
        value = column.values[rows] if column else np.nan
        subject = ", ".join(
            next((it.columns for it in self.dataset.geo if name in it.columns), [name])
        )
        return Findings.of(
            rows,
            column=name,
            subject=subject,
            value=value,
            detector="review",
            cause="review",
            review=review.verdict,
            **given,
        )

    @cached_property
    def _keys(self) -> pd.Index:
        return pd.Index(
            row_keys(np.arange(self.table.size), self.table, self.snapshot, self.dataset), object
        )


def _note(review: Review) -> str:
    return f" ({review.note})" if review.note else ""
