"""Decides which flags count: by the detectors' vote, and by what the user has accepted."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..config.dataset import Accept, Dataset
from ..io.cells import Cells, as_mask, comparable
from ..io.snapshot import Snapshot
from ..model.arrays import NO_TIME, Ints, Mask
from ..model.finding import Findings, among, indices
from ..model.table import Table
from ..model.terms import ACCEPTED
from .findings import cells_at
from .plan import subjects
from .trial import UntestedRows


def vote(found: Findings, untested: list[UntestedRows], dataset: Dataset) -> Mask:
    """Which findings win. A detector that could not test a value abstains on it."""
    won = np.ones(len(found), bool)
    if dataset.vote == "any" or not len(found):
        return won
    voters = voters_of(dataset)
    cast = among(found.detector, voters) & found.is_outlier
    for column, at in indices(found.column).items():
        at = at[cast[at]]
        rows, back, votes = np.unique(found.row[at], return_inverse=True, return_counts=True)
        won[at] = (votes >= votes_needed(rows, column, untested, dataset))[back]
    return won


def voters_of(dataset: Dataset) -> dict[str, set[str]]:
    """The detectors that vote, each with its columns."""
    return {
        name: {column for names in subjects(check, dataset) for column in names}
        for name, check in zip(dataset.detector_names, dataset.detectors, strict=True)
        if not check.is_rule
    }


def votes_needed(rows: Ints, column: str, untested: list[UntestedRows], dataset: Dataset) -> Ints:
    voters = voters_of(dataset)
    present = np.full(len(rows), sum(column in judged for judged in voters.values()))
    for skipped in untested:
        if skipped.detector in voters and column in skipped.columns:
            present -= np.isin(rows, skipped.rows)
    needed = {"any": 1, "majority": present // 2 + 1, "all": present}
    return np.broadcast_to(needed.get(str(dataset.vote), dataset.vote), len(rows))


def accept(findings: Findings, table: Table, snapshot: Snapshot, dataset: Dataset) -> Findings:
    """Makes events of the readings that an `accept` entry covers."""
    if not dataset.accept or not len(findings):
        return findings
    named = list(dict.fromkeys(name for rule in dataset.accept for name in rule.where))
    cells = cells_at(findings.row, named, table, snapshot) if named else {}
    for rule in dataset.accept:
        covered = findings.can_be_accepted & (findings.cause != "review")
        covered &= _within(findings.row, rule, table)
        for name, values in rule.where.items():
            covered &= holds(cells[name], values)
        if rule.columns is not None:
            covered &= among(findings.column, rule.columns)
        findings = accepted(findings, covered, [rule.note] * int(covered.sum()))
    return findings


def accepted(findings: Findings, which: Mask, notes: Iterable[str | None]) -> Findings:
    """Makes events of these findings, each with its note."""
    reason = [
        f"{told} (accepted: {note})" if note else told
        for told, note in zip(findings.reason[which], notes, strict=True)
    ]
    return findings.changed(which, grade="event", review="good", action=ACCEPTED, reason=reason)


def holds(cells: Cells, values: list[str]) -> Mask:
    """Whether each cell is one of the values, which a config gives as text."""
    wanted = comparable(pa.array(values, pa.string()), cells.type)
    return as_mask(pc.is_in(comparable(cells, cells.type), wanted))


def _within(rows: Ints, rule: Accept, table: Table) -> Mask:
    if table.time is None or not (rule.start or rule.to):
        return np.ones(len(rows), bool)
    time = table.time.utc[rows]
    within: Mask = time > NO_TIME
    if rule.start:
        within &= time >= table.time.moment(rule.start)
    if rule.to:
        within &= time <= table.time.moment(rule.to, earliest=False)
    return within
